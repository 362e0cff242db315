"""A trial with meson."""

import json
import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from subprocess import CompletedProcess
from typing import Any

from buildkit.adopt.init import meson_failure
from buildkit.adopt.init.trial import Declared, Kind, Lookup, Scratch, Trial, Unconfigurable
from buildkit.buildsystems.meson.options import OWN_MESON
from buildkit.buildsystems.meson.system import Meson, introspect
from buildkit.model.project import OptionValue
from buildkit.roots.host import host_arch
from buildkit.system import process, ui
from buildkit.system.inputs import Inputs

_LOOKUP = re.compile(
    r"^(Program|Library|Run-time dependency|Build-time dependency) (.+?) found: (YES|NO)"
    r"(?:.* \((/\S+).*\))?",
    re.MULTILINE,
)
_KINDS: dict[str, Kind] = {"Program": "program", "Library": "library"}
# meson finds these without pkg-config. The last is its word for a name that is computed.
_BUILT_IN = {"threads", "openmp", "dl", "intl", "iconv", "atomic", "boost", "curses", "", "unknown"}
_MOST_TRIES = 5  # of options that might do without a missing dependency


class MesonTrial(Trial):
    def __init__(self, scratch: Scratch) -> None:
        self._scratch, self._build, self._env = scratch, scratch.build, {**scratch.env}
        self._meson: Sequence[str] = ["meson"]
        if not all(shutil.which(name, path=self._env["PATH"]) for name in ("meson", "ninja")):
            import ninja

            self._meson, self._env["PATH"] = OWN_MESON, f"{self._env['PATH']}:{ninja.BIN_DIR}"
        done = self._set_up(self._build)
        # The only record of the programs and libraries that meson looked for.
        self._output = done.stdout
        if done.returncode:
            raise self._refusal(done.stdout + done.stderr)

    def declared(self) -> Declared:
        said = (self._unconfigured("projectinfo") or {}) | introspect(self._build, "projectinfo")
        minimum = re.fullmatch(r"\s*(>=?\s*\d[\d.]*)\s*", said.get("meson_version") or "")
        return Declared(
            said["descriptive_name"],
            said["version"],
            [name for name in said.get("license") or () if name != "unknown"],
            system_version=minimum[1] if minimum else "",
        )

    def options(self) -> Mapping[str, OptionValue]:
        found = introspect(self._build, "buildoptions")
        return {one["name"]: _typed(one["value"]) for one in found if one["section"] == "user"}

    def settings(self) -> Mapping[str, OptionValue]:
        taken = {one["name"]: one["value"] for one in introspect(self._build, "buildoptions")}
        return {name: _typed(taken.get(name, text)) for name, text in self._scratch.defines.items()}

    def lookups(self) -> Sequence[Lookup]:
        return [*self._dependencies(), *self._logged()]

    def has_tests(self) -> bool:
        return bool(introspect(self._build, "tests"))

    def install(self, destdir: Path) -> None:
        """By a real install: meson's list lacks what scripts add, and a file's second place."""
        command = [*self._meson, "install", "-C", str(self._build), f"--destdir={destdir}"]
        if b"ExecutableSer" in (self._build / "meson-private/install.dat").read_bytes():
            ui.note("Building the project once, to see what its install scripts add")
        else:
            command.append("--no-rebuild")  # empty files can stand for all that would be built
            for origin in map(Path, introspect(self._build, "installed")):
                if origin.is_relative_to(self._build):
                    origin.parent.mkdir(parents=True, exist_ok=True)
                    origin.touch()
        process.capture(command, env=self._env)

    def _set_up(self, build: Path, *more: str) -> "CompletedProcess[str]":
        settings = [*(f"{name}={value}" for name, value in self._scratch.defines.items()), *more]
        command = [*self._meson, "setup", str(build), "--wrap-mode=nodownload"]
        command += ["--buildtype=plain", "--prefix=/usr", f"--libdir=lib/{host_arch().multiarch}"]
        command += ["--sysconfdir=/etc", "--localstatedir=/var", *(f"-D{one}" for one in settings)]
        return process.capture(command, cwd=self._scratch.source, env=self._env, check=False)

    def _refusal(self, output: str) -> Unconfigurable:
        detail = "\n".join(output.partition("\nA full log")[0].strip().splitlines()[-6:])
        if not (missing := meson_failure.lacking(output)):
            return Unconfigurable(detail)
        source = self._scratch.source
        options = Meson().declared_options(Inputs(source), ".").values()
        likely = meson_failure.likely_switches(output, missing.name, options, source)
        off = next(([one] for one in likely[:_MOST_TRIES] if self._does_without(missing, one)), [])
        others = [Lookup("module", name, False) for name in self._lacked() if name != missing.name]
        download = "meson subprojects download" if meson_failure.NO_DOWNLOAD in output else ""
        return Unconfigurable(detail, missing, off, others, download)

    def _does_without(self, missing: Lookup, setting: str) -> bool:
        with tempfile.TemporaryDirectory(dir=self._scratch.tree) as build:
            done = self._set_up(Path(build), setting)
        next_missing = meson_failure.lacking(done.stdout + done.stderr)
        return not done.returncode or next_missing not in (None, missing)

    def _lacked(self) -> list[str]:
        """The pkg-config modules that the project always requires, and this machine lacks."""
        scanned = self._unconfigured("scan-dependencies") or ()
        needed = (one for one in scanned if one["required"] is True and not one["conditional"])
        names = dict.fromkeys(one["name"] for one in needed if not one["has_fallback"])
        return [name for name in names if name not in _BUILT_IN and not self._has_module(name)]

    def _has_module(self, name: str) -> bool:
        command = ["pkg-config", "--exists", "--", name]
        return not process.capture(command, env=self._env, check=False).returncode

    def _dependencies(self) -> Iterator[Lookup]:
        scanned = self._unconfigured("scan-dependencies") or ()
        ranges = {one["name"]: str(one["version"]) for one in scanned}
        for one in introspect(self._build, "dependencies"):
            minimum = re.search(r">=? *(\d[\d.]*)", ranges.get(one["name"], ""))
            files = [word for word in one["link_args"] if os.path.isabs(word)]
            yield Lookup("module", one["name"], True, files, minimum[1] if minimum else "")

    def _logged(self) -> Iterator[Lookup]:
        for kind, name, answer, path in dict.fromkeys(_LOOKUP.findall(self._output)):
            yield Lookup(_KINDS.get(kind, "module"), name, answer == "YES", [path] if path else [])

    def _unconfigured(self, topic: str) -> Any:
        """What only the meson that came with buildkit reads from the sources; None if it cannot."""
        command = [*OWN_MESON, "introspect", f"--{topic}", "meson.build"]
        done = process.capture(command, cwd=self._scratch.source, check=False)
        return None if done.returncode else json.loads(done.stdout)


def _typed(value: OptionValue | list[str]) -> OptionValue:
    return tuple(value) if isinstance(value, list) else value
