"""What a build linked, and from which objects. Read from its files: gbs's root cannot be asked."""

import json
import os
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

_LINK = re.compile(
    r"^build ((?:\$.|[^:$\n])+): ([A-Za-z_]*LINKER\S*) ?(.*)((?:\n +.*)*)", re.MULTILINE
)
# CMake has a rule for modules, and meson lets them have undefined symbols.
_MODULE = re.compile(r"MODULE_LIBRARY_LINKER|--allow-shlib-undefined")
_WORD = re.compile(r"(?:\$.|[^ $])+")
_MACHINE_FLAG = re.compile(r"""(?<= )['"]?(-m[^\s'"]+|-xHost)""")


def _names(text: str) -> list[str]:
    return [re.sub(r"\$(.)", r"\1", word) for word in _WORD.findall(text)]


class Links:
    def __init__(self, build: Path) -> None:
        self._build = build
        graph = build / "build.ninja"
        text = os.fsdecode(graph.read_bytes()) if graph.exists() else ""
        steps = {_names(outputs)[0]: rest for outputs, *rest in _LINK.findall(text)}
        self._inputs = {target: inputs for target, (_, inputs, _) in steps.items()}
        self._commands = {target: rule + flags for target, (rule, _, flags) in steps.items()}
        files = {target: build / target for target in self._inputs}
        self._targets = {
            (file.name, file.stat().st_size): target
            for target, file in files.items()
            if file.is_file()
        }

    def target_of(self, installed: Path) -> str:
        """Empty for a file that was not linked here. An install may edit an rpath, in place."""
        return self._targets.get((installed.name, installed.lstat().st_size), "")

    def is_module(self, target: str) -> bool:
        """Whether it was linked to be loaded with dlopen."""
        return bool(_MODULE.search(self._commands[target]))

    def machine_flags(self, target: str, with_archives: bool) -> Iterator[list[str]]:
        """For each object, the flags that choose instructions."""
        inputs = dict.fromkeys(_names(self._inputs[target].partition(" || ")[0]))
        objects = [self._flags[name] for name in inputs if name in self._flags]
        yield from objects
        for name in inputs if with_archives or not objects else ():
            if name.endswith(".a") and name in self._inputs:
                yield from self.machine_flags(name, with_archives)

    @cached_property
    def _flags(self) -> dict[str, list[str]]:
        database = self._build / "compile_commands.json"
        commands = json.loads(os.fsdecode(database.read_bytes())) if database.exists() else []
        return {_output(one): _MACHINE_FLAG.findall(one["command"]) for one in commands}


def _output(entry: dict[str, str]) -> str:
    """Older CMake leaves it to the command."""
    return entry.get("output") or entry["command"].rpartition(" -o ")[2].partition(" ")[0]
