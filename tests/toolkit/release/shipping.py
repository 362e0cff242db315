"""What the tests of verify and release share."""

import os
import shutil
from pathlib import Path

from harness import ARCH, FIXTURES, Project

DEBIAN = f"debian-{ARCH.name}-release"
FOLDER = "Zoé's [tiny] project"
WITH_GBS = {"PATH": f"{FIXTURES / 'gbs'}:{os.environ['PATH']}"}  # its stand-in
PASSPHRASE = "correct-horse-battery"
# The quickest release there is: one source package, tested by a host build.
QUICK = ("release", "-t", "tizen", "--source-only", "tizen", "--skip", "install,upgrade,rpmlint")


def library(parent, cache=None):
    """The tiny fixture with a config file, for Debian 12, whose root can be made anywhere."""
    project = Project(parent / FOLDER, "tiny", cache)
    arch = f'arch = ["{ARCH.name}"]'
    project.edit("buildkit.toml", "[targets.ubuntu]", f"[targets.debian]\n{arch}")
    project.edit("buildkit.toml", "[targets.tizen]", f"[targets.tizen]\n{arch}")
    tools = '[packages.tools]\nextra-files = ["{sysconfdir}/tiny.conf"]'
    project.edit("buildkit.toml", "[packages.tools]", tools)
    project.write("tiny.conf", "answer = 42\n")
    project.append(
        "meson.build", "install_data('tiny.conf', install_dir: get_option('sysconfdir'))"
    )
    return project


def set_version(project, version):
    for file in ("buildkit.toml", "meson.build"):
        project.edit(file, "1.0.0", version)


def commit_rendered(project, message="Start"):
    project.buildkit("render")
    project.commit(message)


def findings(report, variant):
    """The places of the findings that stand, by their code."""
    found = {}
    for check in (check for check in report["checks"] if check["variant"] == variant):
        for finding in (finding for finding in check["findings"] if not finding["accepted"]):
            found.setdefault(finding["code"], []).append(finding["place"])
    return found


def statuses(report, variant):
    return {c["check"]: c["status"] for c in report["checks"] if c["variant"] == variant}


def path_with(folder, name, script):
    """An environment in which `script` runs in place of a tool, which it can call as $real."""
    folder.mkdir(exist_ok=True)
    (folder / name).write_text(f"#!/bin/sh\nreal={shutil.which(name)}\n{script}\n")
    (folder / name).chmod(0o755)
    return {"PATH": f"{folder}:{os.environ['PATH']}"}


def path_without(folder, name):
    folder.mkdir()
    for program in Path("/usr/bin").iterdir():
        if program.name != name:
            (folder / program.name).symlink_to(program)
    return {"PATH": str(folder)}


def tree(folder):
    """Every file that a reader of the releases would find, with its bytes."""
    files = (file for file in folder.rglob("*") if file.is_file())
    found = {str(file.relative_to(folder)): file.read_bytes() for file in files}
    return {path: content for path, content in found.items() if not path.startswith(".")}
