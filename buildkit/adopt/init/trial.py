"""Configures a project as a package build would, and asks meson about it."""

import contextlib
import json
import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from buildkit.buildsystems.meson.options import OWN_MESON
from buildkit.buildsystems.meson.system import Meson, introspect
from buildkit.errors import Failure, MissingTool, UsageError
from buildkit.model.paths import InstallPath, Layout
from buildkit.pipeline.diagnosis import missing_dependency
from buildkit.roots.host import distro_path, host_arch, require_tools
from buildkit.system import process, ui
from buildkit.system.files import walk
from buildkit.system.hashes import Hashes
from buildkit.workspace.sources import list_folder
from buildkit.workspace.staging import stage


class Trial(NamedTuple):
    tree: Path
    source: Path
    build: Path
    meson: Sequence[str]
    env: dict[str, str]
    output: str  # of meson setup, the only record of the programs and libraries that it looked for

    def topic(self, name: str) -> Any:
        return introspect(self.build, name)

    def unconfigured(self, topic: str) -> Any:
        """What only the meson that came with buildkit reads from the sources; None if it cannot."""
        command = [*OWN_MESON, "introspect", f"--{topic}", "meson.build"]
        done = process.capture(command, cwd=self.source, check=False)
        return None if done.returncode else json.loads(done.stdout)

    def installed(self) -> list[InstallPath]:
        """By a real install: meson's list lacks what scripts add, and a file's second place."""
        command = [*self.meson, "install", "-C", str(self.build), "--destdir=destdir"]
        if b"ExecutableSer" in (self.build / "meson-private/install.dat").read_bytes():
            ui.note("Building the project once, to see what its install scripts add")
        else:
            command.append("--no-rebuild")  # empty files can stand for all that would be built
            for origin in map(Path, self.topic("installed")):
                if origin.is_relative_to(self.build):
                    origin.parent.mkdir(parents=True, exist_ok=True)
                    origin.touch()
        (self.build / "destdir").mkdir()
        process.capture(command, env=self.env)
        layout = Layout(f"lib/{host_arch().multiarch}", "usr/lib")
        return sorted(
            layout.typed(re.sub("^/lib/(?=systemd/)", "/usr/lib/", path))
            for path, entry in walk(self.build / "destdir", "/")
            if not entry.is_dir(follow_symlinks=False)
        )

    def own_pc_files(self) -> list[Path]:
        files = (Path(origin) for origin in self.topic("installed") if origin.endswith(".pc"))
        return [file for file in files if file.is_file()]


def find_source(folder: Path) -> str:
    """The project's folder itself, or the only one in it that holds a meson project."""
    if (folder / "meson.build").is_file():
        return "."
    found = sorted(file.parent.name for file in folder.glob("*/meson.build"))
    if len(found) == 1:
        return found[0]
    hint = f"choose one of {', '.join(found)} with --source" if found else "run it in the project"
    raise UsageError("there is no meson.build in this folder", hint)


@contextlib.contextmanager
def tried(folder: Path, source: str, defines: Sequence[str]) -> Iterator[Trial]:
    """On a copy, since a meson.build may run commands that write into its sources."""
    require_tools("build")
    env = {**os.environ, "PATH": distro_path(), "LC_ALL": "C.UTF-8"}
    meson: Sequence[str] = ["meson"]
    if not all(shutil.which(name, path=env["PATH"]) for name in ("meson", "ninja")):
        import ninja

        meson, env["PATH"] = OWN_MESON, f"{env['PATH']}:{ninja.BIN_DIR}"
    with tempfile.TemporaryDirectory() as temporary:
        tree, build = Path(temporary, "tree"), Path(temporary, "tree", "obj-init")
        build_file = os.path.normpath(f"{source}/meson.build")
        stage(list_folder(folder, build_file, Hashes(Path(temporary, "hashes"))), tree)
        command = [*meson, "setup", str(build), str(tree / source), "--wrap-mode=nodownload"]
        command += ["--buildtype=plain", "--prefix=/usr", f"--libdir=lib/{host_arch().multiarch}"]
        command += ["--sysconfdir=/etc", "--localstatedir=/var", *(f"-D{d}" for d in defines)]
        done = process.capture(command, env=env, check=False)
        if done.returncode:
            raise _refusal(done.stdout + done.stderr)
        yield Trial(tree, tree / source, build, meson, env, done.stdout)


def _refusal(output: str) -> Failure | MissingTool:
    detail = "\n".join(output.partition("\nA full log")[0].strip().splitlines()[-6:])
    options = "or turn off what needs it: buildkit init -D<option>=<value>"
    if name := missing_dependency(Meson(), output):
        return MissingTool(f"the project needs {name}", f"install it, {options}", detail)
    return Failure("meson cannot configure the project", f"fix that, {options}", detail)
