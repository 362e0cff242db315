"""ninja, which compiles for every build system, and what it knows of a build's steps."""

import json
import os
import re
import shlex
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from buildkit.roots.shell import Environment, Shell

_REST = r"""(?:\$ |[^\s'"|:=,;$])+"""
_PATH = re.compile(rf"(?:(?<![\w.-])|(?<=-T))(?:\.\./|/){_REST}")
_LIBRARY_FOLDER = re.compile(rf"(?<![\w-])-L ?({_REST})")
_LIBRARY = re.compile(rf"(?<![\w-])-l({_REST})")
_INCLUDE_OPTION = re.compile(r"(?:-Wa,)?(?:-I|-isystem|-iquote|-idirafter)(.*)", re.DOTALL)


class Graph(NamedTuple):
    """Targets are as ninja names them. Paths are the host's, without what only a root has."""

    targets: frozenset[str]
    units: dict[str, str]  # each object, with its source file
    linked: frozenset[str]
    generated: frozenset[str]  # by steps whose inputs are not known
    include_folders: frozenset[str]


class Ninja(NamedTuple):
    shell: Shell
    build: Path
    env: Environment
    compile_rules: re.Pattern[str]
    link_rules: re.Pattern[str]
    plain_link: re.Pattern[str]

    def run(self, targets: Iterable[str], jobs: int, env: Environment) -> bool:
        return self.shell.run(
            ["ninja", "-v", f"-j{jobs}", *targets], self.build, {**self.env, **env}
        )

    def graph(self) -> Graph:
        lines = self._tool("targets", "all").splitlines()
        rules = {target: rule for target, _, rule in (line.rpartition(": ") for line in lines)}
        objects = {target for target, rule in rules.items() if self.compile_rules.match(rule)}
        linked = {target for target, rule in rules.items() if self.link_rules.match(rule)}
        made = {target for target, rule in rules.items() if rule != "phony"}
        # Not compile_commands.json, in which CMake names the objects only from 3.26 on.
        steps = json.loads(self._tool("compdb"))
        commands = [one for one in steps if one["output"] in objects]
        linked -= {one["output"] for one in steps if not self.plain_link.match(one["command"])}
        units = {one["output"]: one["file"] for one in commands}
        # The objects of one target share their flags.
        distinct = {
            os.path.dirname(one["output"]) + Path(one["file"]).suffix: one for one in commands
        }
        folders = {name for one in distinct.values() for name in _include_folders(one["command"])}
        return Graph(
            frozenset(rules),
            {target: self._on_host(file) for target, file in units.items()},
            frozenset(linked),
            frozenset(made - linked - units.keys()),
            frozenset(filter(None, map(self._on_host, folders))),
        )

    def inputs(self, graph: Graph) -> dict[str, list[str]]:
        """Each object, with the files that its compiler read."""
        inputs = {target: [source] for target, source in graph.units.items()}
        paths: dict[str, str] = {}
        for block in self._tool("deps").split("\n\n"):
            title, *lines = block.split("\n")
            if files := inputs.get(title.rpartition(": #deps")[0]):
                paths |= {line: self._on_host(line[4:]) for line in lines if line not in paths}
                files += filter(None, map(paths.get, lines))
        return inputs

    def mentioned_files(self, descriptions: Sequence[Path]) -> set[str]:
        """Every path in these files: libraries, generators, scripts."""
        text = "\n".join(os.fsdecode(file.read_bytes()) for file in descriptions)
        found = {*_PATH.findall(text)}
        folders, names = {*_LIBRARY_FOLDER.findall(text)}, {*_LIBRARY.findall(text)}
        found |= {f"{f}/lib{name}.{end}" for f in folders for name in names for end in ("so", "a")}
        paths = {self._on_host(path.replace("$ ", " ")) for path in found}
        return paths - {""}

    def _tool(self, *arguments: str) -> str:
        return self.shell.ask(["ninja", "-t", *arguments], self.build, self.env)

    def _on_host(self, path: str) -> str:
        root = self.shell.root
        return root.host_path(os.path.normpath(os.path.join(root.path(self.build), path)))


def _include_folders(command: str) -> list[str]:
    words = shlex.split(command)
    options = zip(map(_INCLUDE_OPTION.fullmatch, words), [*words[1:], ""], strict=True)
    return [found[1] or following for found, following in options if found]


def recorder(build: Path, record: Path) -> str:
    """A script in ninja's place. Asked to build, it only writes its environment to `record`."""
    return f"""\
case " $* " in *" -t "* | *" --version "*) exec "$real" "$@" ;; esac
[ -e {shlex.quote(str(build))}/build.ninja ] || exec "$real" "$@"
env -0 >{shlex.quote(str(record))}
"""
