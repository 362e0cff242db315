"""The rendered workflow, and ccache's remote storage and distcc against real servers."""

import contextlib
import shutil
import socket
import subprocess
import time

import pytest
from harness import REPOSITORY, Project, run


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@contextlib.contextmanager
def serving(port, log, *command):
    with log.open("wb") as output:
        server = subprocess.Popen(command, stdout=output, stderr=output)
    try:
        while server.poll() is None:
            with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                break
            time.sleep(0.05)
        assert server.poll() is None
        yield
    finally:
        server.terminate()
        server.wait()


def machines(home, count):
    """The same checkout, each with caches of its own."""
    projects = [Project(home / str(number) / "tiny", "tiny") for number in range(count)]
    for project in projects:
        project.buildkit("render", env={"SOURCE_DATE_EPOCH": "1700000000"})
    return projects


def ccache_count(project, name):
    env = {"CCACHE_DIR": f"{project.env['BUILDKIT_CACHE_DIR']}/ccache"}
    counts = run("ccache", "--print-stats", env=env).stdout.splitlines()
    return int(dict(line.split() for line in counts)[name])


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not installed")
def test_workflows_pass_actionlint(tiny):
    tiny.append("buildkit.toml", '[github]\ninstall = "it\'s \\"${{ secrets.X }}\\" $(id)"')
    tiny.buildkit("render")
    workflows = [folder / ".github/workflows/buildkit.yml" for folder in (tiny, REPOSITORY)]
    run(shutil.which("actionlint"), *workflows)
    assert workflows[0].read_text().count("- {target:") == 12


@pytest.mark.slow
def test_a_second_machine_takes_objects_from_redis(tmp_path):
    port = free_port()
    env = {"CCACHE_REMOTE_STORAGE": f"redis://127.0.0.1:{port}"}
    first, second, third = machines(tmp_path, 3)
    redis = ("redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", "")
    with serving(port, tmp_path / "redis.log", *redis):
        first.buildkit("package", "-t", "ubuntu", env=env)
        second.buildkit("package", "-t", "ubuntu", env=env)
    assert ccache_count(second, "remote_storage_hit") >= 3
    third.buildkit("package", "-t", "ubuntu", env=env)
    assert ccache_count(third, "remote_storage_error") > 0
    assert first.dist() == second.dist() == third.dist()


@pytest.mark.slow
def test_distcc_compiles_on_a_worker_and_without_one(tmp_path):
    port, log = free_port(), tmp_path / "worker.log"
    env = {"CCACHE_PREFIX": "distcc", "DISTCC_HOSTS": f"127.0.0.1:{port}"}
    env["HOME"] = str(tmp_path)
    helped, alone = machines(tmp_path, 2)
    worker = ["distccd", "--daemon", "--no-detach", "--log-stderr", "--port", str(port)]
    with serving(port, log, *worker, "--listen", "127.0.0.1", "--allow", "127.0.0.1"):
        helped.buildkit("package", "-t", "ubuntu", env=env)
    assert log.read_text().count("COMPILE_OK") >= 3
    alone.buildkit("package", "-t", "ubuntu", env=env)
    # What the worker compiled must not reach a build that was made without distcc.
    helped.buildkit("package", "-t", "ubuntu")
    alone.buildkit("package", "-t", "ubuntu", "--no-cache")
    assert helped.dist() == alone.dist()
