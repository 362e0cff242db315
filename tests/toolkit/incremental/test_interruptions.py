"""Ctrl-C, kill -9, a full disk and a second run leave nothing that misleads the next run."""

import contextlib
import os
import signal
from pathlib import Path

import pytest
from harness import BUILDKIT, Project, run

pytestmark = pytest.mark.slow


def working_in(folder):
    """The processes whose current folder is below this one."""
    found = []
    for link in Path("/proc").glob("[0-9]*/cwd"):
        with contextlib.suppress(OSError):
            found += [link.parent.name] * link.readlink().is_relative_to(folder)
    return found


def edit(project):
    project.edit("src/tiny.c", "return TINY_CHECKS;", "return TINY_CHECKS + 1;")


@pytest.fixture(scope="module")
def right(tmp_path_factory):
    """The edited project's packages, from a run that nothing disturbed."""
    project = dated(Project(tmp_path_factory.mktemp("right") / "tiny", "tiny"))
    edit(project)
    project.buildkit("package")
    return project.dist()


def dated(project):
    project.buildkit("render", env={"SOURCE_DATE_EPOCH": "1700000000"})
    return project


def test_ctrl_c_leaves_no_process_and_no_package(tiny):
    # The test says when it runs, through the pipe, and then takes for ever.
    os.mkfifo(pipe := tiny.folder.parent / "pipe")
    tiny.append(
        "meson.build", f"test('slow', find_program('sh'), args: ['-c', ': >{pipe}; sleep 900'])"
    )
    child = tiny.start("package")
    pipe.read_bytes()
    child.send_signal(signal.SIGINT)
    said = child.communicate(timeout=60)[1]
    assert child.returncode == 130 and "interrupted" in said and "Traceback" not in said
    assert not working_in(tiny.folder) and not tiny.dist()


@pytest.mark.parametrize(
    ("warm", "words"),
    [
        (False, "] configure"),
        (False, "] [2/"),
        (False, "override_dh_strip"),
        (True, "] compile"),
        (True, "dh_install "),
        (True, "building package"),
    ],
)
def test_after_kill_9_the_next_run_gives_the_right_packages(tiny, right, warm, words):
    dated(tiny)
    if warm:
        tiny.buildkit("package")
    edit(tiny)
    child = tiny.start("package", "-v")
    assert any(words in line for line in child.stderr)
    child.kill()
    child.wait()
    assert tiny.dist().items() <= right.items()
    tiny.buildkit("package")
    assert tiny.dist() == right and not working_in(tiny.folder)


def test_two_runs_at_once_do_not_disturb_each_other(tiny, right):
    edit(dated(tiny))
    runs = [tiny.start(*words) for words in (["package"], ["package"], ["test", "-p", "ci"])]
    said = [child.communicate() for child in runs]
    assert [child.returncode for child in runs] == [0, 0, 0], said
    assert tiny.dist() == right


@pytest.mark.parametrize("room", ["100k", "600k", "1200k"])
def test_after_a_full_disk_the_next_run_gives_the_right_packages(tiny, right, tmp_path, room):
    edit(dated(tiny))
    (tmp_path / "disk").mkdir()
    script = """
        mount -t tmpfs -o size=50m none disk
        cp -a tiny disk && cd disk/tiny
        fallocate --length $(($(df -k --output=avail . | tail -1) - ${0%k}))K ../ballast
        "$@" package && exit 9
        rm ../ballast
        "$@" package
        cp -a dist ../../tiny
    """
    env = {"BUILDKIT_CACHE_DIR": str(tmp_path / "disk/cache")}
    inside = ("unshare", "--map-root-user", "--mount", "sh", "-ec", script, room, *BUILDKIT)
    said = run(*inside, cwd=tmp_path, env=env).stderr
    assert "Traceback" not in said and "the disk is full" in said
    assert tiny.dist() == right
