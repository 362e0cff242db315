"""The one runner of child processes."""

import contextlib
import os
import shlex
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from buildkit.errors import Failure, Interrupted, MissingTool

Command = Sequence[str | Path]

# Every descendant inherits this variable, so it finds those that ninja and meson move to process
# groups of their own, and those that outlived a killed run.
_OWNER = "BUILDKIT_OWNER"
_THIS_RUN = f"{os.getpid()}-{time.time_ns()}"
_LONGEST_LINE = 1 << 20
_cancelled = threading.Event()
_running: set["subprocess.Popen[Any]"] = set()


def capture(
    command: Command,
    *,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    input: str = "",
    check: bool = True,
    timeout: float | None = None,
) -> "subprocess.CompletedProcess[str]":
    """Runs a command for its output. With `check`, any exit code but 0 is a Failure."""
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with _started(command, cwd, env, "", **pipes) as child:
        try:
            raw = child.communicate(input.encode(errors="surrogateescape"), timeout)
        except subprocess.TimeoutExpired:
            raise Failure(f"{quote(command)} did not finish in {timeout} s") from None
    stdout, stderr = (output.decode(errors="surrogateescape") for output in raw)
    if check and child.returncode:
        detail = "\n".join((stderr or stdout).splitlines()[-20:])
        raise Failure(f"{quote(command)} failed", detail=detail)
    return subprocess.CompletedProcess(child.args, child.returncode, stdout, stderr)


def stream(
    command: Command,
    on_line: Callable[[str], None],
    *,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    owner: str = "",
) -> int:
    """Hands over each line of a command's output as it comes, and returns the exit code."""
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with _started(command, cwd, env, owner, **pipes) as child:
        assert child.stdout
        while line := child.stdout.readline(_LONGEST_LINE):
            on_line(line.decode(errors="replace"))
        return child.wait()


def interact(command: Command) -> int:
    """Runs a command that may ask on the terminal, such as sudo. Its output counts as progress."""
    return subprocess.run(command, stdout=2, check=False).returncode


def quote(command: Command) -> str:
    return shlex.join(str(word) for word in command)


def pause(seconds: float) -> None:
    if _cancelled.wait(seconds):
        raise Interrupted


def cancel() -> None:
    """Ends every process of this run, and makes the threads that wait for one raise Interrupted."""
    _cancelled.set()
    for child in list(_running):
        _signal_group(child, signal.SIGTERM)
    # A moment's grace lets mmdebstrap unmount and compilers remove their temporary files.
    deadline = time.monotonic() + 3
    while _running and time.monotonic() < deadline:
        time.sleep(0.02)
    _kill_marked(f"{_OWNER}={_THIS_RUN} ")


def end_leftovers(owner: str) -> None:
    """Ends what a killed run left working for `owner`. The caller holds that owner's lock."""
    _kill_marked(f" buildkit:{owner}\0")


@contextlib.contextmanager
def _started(
    command: Command, cwd: Path | None, env: Mapping[str, str] | None, owner: str, **pipes: Any
) -> Iterator["subprocess.Popen[bytes]"]:
    pause(0)
    marked = {**(os.environ if env is None else env), _OWNER: f"{_THIS_RUN} buildkit:{owner}"}
    try:
        child = subprocess.Popen(
            command, cwd=cwd, env=marked, start_new_session=True, umask=0o022, **pipes
        )
    except FileNotFoundError as error:
        if error.filename != os.fspath(command[0]):
            raise
        hint = "run: buildkit doctor --install --all"
        raise MissingTool(f"{command[0]} is not installed", hint) from None
    _running.add(child)
    try:
        with child:
            try:
                pause(0)
                yield child
            except BaseException:
                _signal_group(child, signal.SIGKILL)
                raise
    finally:
        _running.discard(child)
    pause(0)


def _signal_group(child: "subprocess.Popen[bytes]", number: int) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(child.pid, number)


def _kill_marked(mark: str) -> None:
    wanted = os.fsencode(mark)
    for _ in range(100):  # a process may fork while we look
        found = False
        for pid in filter(str.isdigit, os.listdir("/proc")):
            with contextlib.suppress(OSError):
                if wanted in Path("/proc", pid, "environ").read_bytes():
                    os.kill(int(pid), signal.SIGKILL)
                    found = True
        if not found:
            return
        time.sleep(0.01)
