"""A trial with meson."""

import json
import os
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from buildkit.adopt.init.trial import Declared, Lookup, Scratch, Trial, Unconfigurable
from buildkit.buildsystems.meson.options import OWN_MESON
from buildkit.buildsystems.meson.system import Meson, introspect
from buildkit.model.project import OptionValue
from buildkit.pipeline.diagnosis import missing_dependency
from buildkit.roots.host import host_arch
from buildkit.system import process, ui

_LOOKUP = re.compile(
    r"^(Program|Library|Run-time dependency|Build-time dependency) (.+?) found: (YES|NO)"
    r"(?:.* \((/\S+).*\))?",
    re.MULTILINE,
)
_KINDS: dict[str, Literal["program", "library"]] = {"Program": "program", "Library": "library"}


class MesonTrial(Trial):
    def __init__(self, scratch: Scratch) -> None:
        self._scratch, self._build, self._env = scratch, scratch.build, {**scratch.env}
        self._meson: Sequence[str] = ["meson"]
        if not all(shutil.which(name, path=self._env["PATH"]) for name in ("meson", "ninja")):
            import ninja

            self._meson, self._env["PATH"] = OWN_MESON, f"{self._env['PATH']}:{ninja.BIN_DIR}"
        command = [*self._meson, "setup", str(self._build), str(scratch.source)]
        command += ["--wrap-mode=nodownload", "--buildtype=plain", "--prefix=/usr"]
        command += [f"--libdir=lib/{host_arch().multiarch}", "--sysconfdir=/etc"]
        command += ["--localstatedir=/var", *(f"-D{n}={v}" for n, v in scratch.defines.items())]
        done = process.capture(command, env=self._env, check=False)
        # The only record of the programs and libraries that meson looked for.
        self._output = done.stdout + done.stderr
        if done.returncode:
            lines = self._output.partition("\nA full log")[0].strip().splitlines()
            name = missing_dependency(Meson(), self._output)
            missing = Lookup("module", name, found=False) if name else None
            raise Unconfigurable("\n".join(lines[-6:]), missing)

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
