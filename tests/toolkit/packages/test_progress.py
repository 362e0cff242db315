"""A terminal gets live rows, and a log gets plain lines."""

import contextlib
import os
import pty
import re
import subprocess

from harness import DEB


def on_a_terminal(project, *arguments):
    ours, theirs = pty.openpty()
    env = {**os.environ, **project.env, "TERM": "xterm", "COLUMNS": "100"}
    command = [*project.command, *arguments]
    with subprocess.Popen(
        command, cwd=project.folder, env=env, stdout=theirs, stderr=theirs
    ) as run:
        os.close(theirs)
        shown = b""
        with contextlib.suppress(OSError):  # how a terminal says that its program has ended
            while chunk := os.read(ours, 65536):
                shown += chunk
    os.close(ours)
    assert run.returncode == 0, shown.decode()
    return shown.decode()


def test_a_terminal_shows_a_live_row_and_a_closing_table(tiny):
    shown = on_a_terminal(tiny, "test")
    text = re.sub(r"\x1b\[[\d;?]*[A-Za-z]", "", shown)
    assert "\x1b[2K" in shown and re.search(rf"{DEB} +configure .*0:00:", text)
    assert re.search(rf"{DEB} +ok .* 1 passed", text)


def test_a_log_gets_one_plain_line_for_each_stage(tiny):
    tiny.buildkit("render")
    lines = tiny.buildkit("test").stderr.splitlines()
    assert lines == [f"[{DEB}] {stage}" for stage in ("configure", "compile", "test", "done")]
