"""Runs packaging code on a throwaway copy, without network and with nothing else to write to."""

import contextlib
import os
import posixpath
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from buildkit.errors import Failure, MissingTool, UsageError
from buildkit.facts.distros import DISTROS
from buildkit.roots.bubblewrap import DEVICES, confined, empty, read_only
from buildkit.roots.host import SYSTEM_PATH
from buildkit.system import process

COPY = "/tmp/project"
OWN = "/buildkit"
TIME_LIMIT = 20
# All that a recipe can start by name: tools that work on text, and none that builds.
_HARMLESS = """awk basename bash cat cp cut date dirname dpkg dpkg-architecture dpkg-buildflags
    dpkg-parsechangelog dpkg-query dpkg-vendor echo egrep expr false find getconf grep head install
    ln ls mkdir mv nproc perl pkg-config printf pwd readlink realpath rm sed seq sh sort tail test
    tr true uname uniq wc which xargs"""
_VENDORS = {"debian": "Vendor: Debian\n", "ubuntu": "Vendor: Ubuntu\nParent: Debian\n"}
_ENVIRONMENT = {
    "PATH": f"{OWN}/bin",
    "HOME": "/tmp",
    "LC_ALL": "C.UTF-8",
    "DPKG_ORIGINS_DIR": f"{OWN}/origins",
}


class Call(NamedTuple):
    folder: str
    tool: str
    words: list[str]


class Ran(NamedTuple):
    failed: bool
    output: str
    errors: str
    calls: list[Call]


class Sandbox:
    def __init__(self, project: Path, own: Path) -> None:
        folders = ("/usr", "/etc", "/bin", "/sbin", "/lib", "/lib64", "/var/lib/dpkg")
        self._mounts = [read_only(folder, folder) for folder in filter(os.path.exists, folders)]
        self._mounts += [DEVICES, empty("/tmp"), read_only(project, "/source"), read_only(own, OWN)]
        self._own = own

    def run(
        self,
        script: str,
        *arguments: str,
        env: Mapping[str, str] | None = None,
        input: str = "",
        codename: str = "",
    ) -> Ran:
        """Runs a bash script in a fresh copy. Its stand-ins are there for each bash below it.

        With a `codename`, the system claims to be that release of Debian or Ubuntu.
        """
        whole = f"""/bin/cp -RP {OWN}/project /tmp && cd {COPY} && : >/tmp/calls || exit
            export BASH_ENV={OWN}/stand_ins.sh
            ({script}); code=$?; printf '\\0%s' "$(</tmp/calls)"; exit $code"""
        mounts = list(self._mounts)
        if codename:
            identity = self._own / "releases" / codename
            mounts.append(read_only(identity, os.path.realpath("/etc/os-release")))
        command = confined(["/bin/bash", "-c", whole, "packaging", *arguments], mounts, "/tmp")
        env = {**_ENVIRONMENT, **(env or {})}
        try:
            done = process.capture(command, env=env, input=input, check=False, timeout=TIME_LIMIT)
        except Failure:
            hint = "look for a loop that waits for a file or for the network"
            raise UsageError(f"the packaging's code ran for over {TIME_LIMIT} s", hint) from None
        output, started, calls = done.stdout.rpartition("\0")
        if not started:
            hint = "it needs user namespaces; a container or AppArmor may forbid them"
            raise MissingTool("bubblewrap cannot make a sandbox here", hint, done.stderr)
        records = (record.split("\x1f") for record in calls.split("\x1e")[:-1])
        found = [Call(folder, tool, words) for folder, tool, *words in records]
        return Ran(done.returncode != 0, output, done.stderr, found)


@contextlib.contextmanager
def sandbox_of(project: Path, texts: Mapping[str, str]) -> Iterator[Sandbox]:
    """The copy holds `texts`. For all other files it has links to a read-only view."""
    with tempfile.TemporaryDirectory() as temporary:
        own = Path(temporary)
        files = {f"project/{path}": text for path, text in texts.items()}
        files |= {f"origins/{name}": text for name, text in _VENDORS.items()}
        for distro in DISTROS.values():
            for release, codename in distro.codenames.items():
                files[f"releases/{codename}"] = (
                    f'NAME="{distro.name.title()}"\nID={distro.name}\n'
                    f'VERSION_ID="{release}"\nVERSION_CODENAME={codename}\n'
                )
        for name in ("stand_ins.sh", "control.pl"):
            files[name] = Path(__file__).with_name(name).read_text(encoding="utf-8")
        for path, text in files.items():
            (own / path).parent.mkdir(parents=True, exist_ok=True)
            (own / path).write_text(text, encoding="utf-8")
        for folder in {".", *(str(parent) for path in texts for parent in Path(path).parents)}:
            for name in os.listdir(project / folder):
                if not (link := own / "project" / folder / name).exists():
                    link.symlink_to(posixpath.normpath(f"/source/{folder}/{name}"))
        (own / "bin").mkdir()
        for name in _HARMLESS.split():
            if program := shutil.which(name, path=SYSTEM_PATH):
                (own / "bin" / name).symlink_to(program)
        yield Sandbox(project, own)
