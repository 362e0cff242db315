"""The tutorial's commands run as they stand, and print what it shows."""

import os
import re
import sys
from pathlib import Path

import pytest
from harness import ARCH, REPOSITORY, run

from buildkit.model.conditions import Variant
from buildkit.roots.bootstrap import ensure_root
from buildkit.roots.choice import root_recipe
from buildkit.roots.host import host_release
from buildkit.roots.overlay import Overlay
from buildkit.workspace.workspace import open_workspace

pytestmark = [
    pytest.mark.slow,
    pytest.mark.roots,
    pytest.mark.skipif(
        (host_release(), ARCH.name) != (("debian", "12"), "x86_64"),
        reason="the tutorial is for Debian 12 on x86-64",
    ),
]


def without_times(text):
    return re.sub(r" +", " ", re.sub(r"\d+\.\d s", "TIME", text))


class Reader:
    """What the tutorial does as root happens in a throw-away root instead."""

    def __init__(self, home):
        self.home, self.folder, self.root = home, home / "greet", None
        path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
        self.env = {"PATH": path, "DEBEMAIL": "", "DEBFULLNAME": ""}

    def types(self, command):
        if command.startswith("sudo "):
            workspace = open_workspace(self.folder)
            variant = Variant(workspace.project.targets["debian"], ARCH, "release")
            recipe = root_recipe(workspace.project, self.folder, variant, clean=True)
            ensure_root(recipe, lambda: None, lambda line: None)
            (self.home / "root").mkdir()
            self.root = Overlay(recipe, self.home / "root")
            run("cp", "-r", self.folder / "dist", self.home / "root/shared")
        if command.startswith(("sudo ", "greet")):
            as_root = command.replace("sudo apt-get", "apt-get -oAPT::Sandbox::User=root")
            done = self.root.run(["sh", "-c", f"{as_root} 2>/dev/null"])
            assert done.returncode == 0, done.stdout
            return done.stdout
        return run("sh", "-c", command, cwd=self.folder, env=self.env).stdout


def test_the_tutorial_prints_what_it_shows(tmp_path, root_cache, monkeypatch):
    monkeypatch.setenv("BUILDKIT_CACHE_DIR", str(root_cache))
    page, reader = (REPOSITORY / "docs/tutorial.md").read_text(), Reader(tmp_path)
    (start,) = re.findall(r"```sh\n(.*?)```", page, re.DOTALL)
    run("sh", "-ec", start, cwd=tmp_path)
    (reader.folder / "README").write_text(str(tmp_path))  # new to the lasting cache
    sessions = "".join(re.findall(r"```console\n(.*?)```", page, re.DOTALL))
    commands = re.findall(r"^\$ (.*)\n", sessions, re.MULTILINE)
    printed = "".join(f"$ {command}\n{reader.types(command)}" for command in commands)
    (tmp_path / "printed").write_text(printed)
    assert without_times(printed) == without_times(sessions)
