"""A build tree that is kept between runs, and the one rule for when it is stale.

A step is skipped only if all that it read is known and unchanged. That is known of a compiler,
which lists it. So an edit to files that compilers read rebuilds their objects, and runs the
generators again. An edit to a file that nothing opened does nothing. After any other change the
tree is configured afresh, and ccache supplies the objects.
"""

import contextlib
import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from buildkit.buildsystems.base import BuildSystem
from buildkit.buildsystems.ninja import Graph, Ninja
from buildkit.cache import ccache, files
from buildkit.cache.outside import Outside
from buildkit.errors import DiskFull, Failure
from buildkit.roots.shell import Environment, Shell
from buildkit.system import process
from buildkit.system.files import digest, file_digest
from buildkit.system.hashes import changed_names
from buildkit.system.reads import folders_of, observing
from buildkit.system.records import save_record, take_record
from buildkit.workspace.sources import Sources
from buildkit.workspace.staging import stage

# A script can ask for a file's size without opening it.
_ASKS_FOR_SIZES = re.compile(
    rb"\.size\(\s*[^\s)]|\bfile\(SIZE|\bgetsize\(|\bst_size\b|\bstat +-|\bdu +-"
)
_COMPILERS_BYPRODUCTS = re.compile(r"\.(gcno|dwo|su|pyc)$")


class Place(NamedTuple):
    record: Path
    source: Path  # the checkout, or where its copy is staged
    build: Path
    owned: Sequence[Path]  # the folders that hold nothing but what a run puts there


class Built(NamedTuple):
    """Sources are by their paths in the project."""

    setup: str
    sources: Mapping[str, str]
    graph: Graph
    environment: Mapping[str, str]  # what the format's tool adds to ninja's
    salt: str
    include_path: Mapping[str, str]
    decisive: frozenset[str]  # the sources that were opened by anything but a compiler's include
    files: files.States  # as the build left them
    rewritten: frozenset[str] = frozenset()  # the staged sources that the build changed
    readers: Mapping[str, Sequence[str]] = {}  # each compiled source, with its objects
    assembled: frozenset[str] = frozenset()  # the objects whose assembler includes files
    has_byproducts: bool = False  # whether a generator may have written more than it declares
    outside: Mapping[str, str] = {}


class BuildTree:
    def __init__(
        self, place: Place, sources: Sources, system: BuildSystem, shell: Shell, outside: Outside
    ) -> None:
        self.place, self.sources, self.system, self.shell = place, sources, system, shell
        self._outside, self._is_staged = outside, place.source != sources.folder
        self._staged: files.States = {}
        self._must_generate = False
        self.built: Built | None = None  # None until it is configured

    @contextlib.contextmanager
    def opened(self, setup: str, afresh: bool) -> Iterator[None]:
        """Brings the sources up to date, and removes all that is stale or that a test has left.

        `setup` stands for all that the build depends on besides its sources.
        """
        self._setup = digest(f"{setup} {self.place}")
        if not (old := take_record(self.place.record, Built)):
            process.end_leftovers(self.shell.owner)
        self._restore(old if old and old.setup == self._setup and not afresh else None)
        try:
            yield
        except DiskFull:
            raise
        except Failure:
            self._save()
            raise
        self._save()

    @contextlib.contextmanager
    def configuring(
        self, env: Environment, include_path: Iterable[str]
    ) -> Iterator[dict[str, str]]:
        """Whoever configures puts what ninja's environment has beyond `env` into the dictionary."""
        added: dict[str, str] = {}
        with observing(self.place.source, self.sources.entries) as opened:
            yield added
        graph = self.system.backend(self.shell, self.place.build, env).graph()
        folders = self._outside.include_path([*graph.include_folders, *include_path])
        configured = files.scan(self.place.owned)
        names = [*self.sources.entries, *graph.generated, *self._public_names(configured)]
        salt = ccache.direct_mode(names, self._in_project(graph.units.values()), folders)
        decisive = self._decisive(opened)
        entries = self.sources.entries
        self.built = Built(self._setup, entries, graph, added, salt, folders, decisive, configured)

    def environment(self, env: Environment) -> dict[str, str]:
        assert self.built
        return ccache.salted({**env, **self.built.environment}, self.built.salt)

    def compile(self, env: Environment, jobs: int, with_tests: bool) -> bool:
        assert self.built
        ninja = self.system.backend(self.shell, self.place.build, self.environment(env))
        built, self.built = self.built, None  # if this is cut short, nothing is known of the tree
        targets = self.system.test_targets(built.graph.targets) if with_tests else []
        goals, before = ["all", *targets], built.files
        with observing(self.place.source, self.sources.entries) as opened:
            succeeded = self._generate(ninja, built, jobs) and ninja.run(goals, jobs, {})
            after = files.scan(self.place.owned)
            if succeeded and built.readers and not self._changed(before, after):
                self.built = built._replace(files=after)
                return True
            inputs = ninja.inputs(built.graph)
            remade = {o: inputs[o] for o in inputs if self._is_new(o, before, after)}
            if assembled := _assembling(remade):
                files.remove_all({self._in_build(target) for target in assembled})
                succeeded = ninja.run(goals, jobs, ccache.OFF)
                inputs, after = ninja.inputs(built.graph), files.scan(self.place.owned)
        mentioned = ninja.mentioned_files(self.system.descriptions(self.place.build))
        self.built = self._with_evidence(built, inputs, mentioned, opened, after)._replace(
            assembled=built.assembled - remade.keys() | assembled
        )
        return succeeded

    def missing_objects(self) -> int:
        assert self.built
        return sum(
            self._in_build(target) not in self.built.files for target in self.built.graph.units
        )

    def tidy(self) -> bool:
        """Removes what was added since the build. Returns whether all else is as it left it."""
        assert self.built
        found = files.scan(self.place.owned, self.built.files)
        files.remove_all(found.keys() - self.built.files.keys())
        return not self._changed(self.built.files, found) & self.built.files.keys()

    def names(self) -> list[str]:
        """All files of the built tree, from the top of its sources."""
        assert self.built
        start = f"{self.place.source}/"
        return [path.removeprefix(start) for path in self.built.files if path.startswith(start)]

    def hashes(self, names: Iterable[str]) -> dict[str, str]:
        paths = (path for path in map(self._in_source, names) if not self._is_private(path))
        return {path: self._outside.hashes.of(path) for path in paths}

    def _restore(self, old: Built | None) -> None:
        known = old.files if old else {}
        found = files.scan(self.place.owned, known)
        lost = {path for path in self._changed(known, found) if path in known}
        edited = {*changed_names(old.sources, self.sources.entries)} if old else set()
        if old and self._can_resume(old, edited, self._in_project(lost), lost):
            objects = {*old.assembled, *(o for path in edited for o in old.readers.get(path, ()))}
            stale = {*lost, *map(self._in_build, objects), *map(self._in_source, edited)}
            kept = known.keys() - stale
            self._must_generate = any(path in old.readers for path in edited)
            self.built = old._replace(sources=self.sources.entries)
        else:
            same = old.sources.keys() - edited - old.rewritten if old else set()
            kept = {*map(self._in_source, same | folders_of(self.sources.entries))} - lost
            kept &= known.keys()
        files.remove_all(found.keys() - kept)
        found = {path: state for path, state in found.items() if path in kept}
        if self._is_staged:
            skipped = self.built.rewritten if self.built else frozenset()
            wanted = (path for path in self.sources.entries if path not in skipped)
            missing = [path for path in wanted if self._in_source(path) not in found]
            stage(self.sources, self.place.source, missing)
            found |= files.scan(map(Path, map(self._in_source, missing)))
        self._staged = found
        if self.built:
            self.built = self.built._replace(files=found)

    def _can_resume(
        self, old: Built, edited: set[str], disturbed: set[str], lost: set[str]
    ) -> bool:
        """`lost` has changed in the tree since the build, and `disturbed` holds its sources."""
        for path in edited:
            kinds = {old.sources.get(path, "-")[0], self.sources.entries.get(path, "-")[0]}
            if kinds not in ({"f"}, {"x"}):  # a step may have only looked for it
                return False
        if (edited | disturbed) & (old.decisive | old.rewritten):
            return False
        if old.has_byproducts and edited & old.readers.keys():
            return False
        remade = {*old.graph.units, *old.graph.linked, *old.graph.generated} - {"build.ninja"}
        if lost - {*map(self._in_source, disturbed), *map(self._in_build, remade)}:
            return False
        hashes = self._outside.hashes
        return not hashes.first_change({**old.include_path, **old.outside})

    def _generate(self, ninja: Ninja, built: Built, jobs: int) -> bool:
        """An output that comes out the same keeps its time, so that it rebuilds nothing."""
        paths = {target: self._in_build(target) for target in sorted(built.graph.generated)}
        paths = {target: path for target, path in paths.items() if os.path.lexists(path)}
        if not self._must_generate or not paths:
            return True
        before = {p: (file_digest(p), os.stat(p)) for p in filter(os.path.isfile, paths.values())}
        files.remove_all({*paths.values()})
        succeeded = ninja.run(paths, jobs, {})
        for path, (sha, status) in before.items():
            if os.path.isfile(path) and file_digest(path) == sha and not os.path.islink(path):
                os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
        return succeeded

    def _with_evidence(
        self,
        built: Built,
        inputs: Mapping[str, Sequence[str]],
        mentioned: set[str],
        opened: set[str],
        after: files.States,
    ) -> Built:
        compiled = {file for each in inputs.values() for file in each}
        own = {file for file in compiled if not self._outside.holds(file)}
        names = {file: self._in_project([file, os.path.realpath(file)]) for file in own}
        readers = {path: list[str]() for path in built.readers}
        for target, each in inputs.items():
            for path in {path for file in each for path in names.get(file, ())}:
                readers.setdefault(path, []).append(target)
        outside = self._outside.inputs(compiled, mentioned, built.graph.include_folders)
        if not self._is_staged:  # files that git ignores
            beside = {*own, *mentioned, *map(self._in_source, opened)}
            others = (p for p in beside if self._is_ignored(p) and os.path.isfile(p))
            outside |= {path: self._outside.hashes.of(path) for path in others}
        touched = self._in_project(self._changed(self._staged, after)) if self._is_staged else set()
        return built._replace(
            files=after,
            decisive=built.decisive | self._decisive(opened - readers.keys()),
            rewritten=built.rewritten | touched,
            readers=readers,
            has_byproducts=built.has_byproducts or self._has_byproducts(built, after),
            outside=outside,
        )

    def _has_byproducts(self, built: Built, after: files.States) -> bool:
        if not any(self._in_build(target) in after for target in built.graph.generated):
            return False
        new = after.keys() - built.files.keys() - {*map(self._in_build, built.graph.targets)}
        others = (
            path for path in new if not (self._is_private(path) or files.is_folder(after[path]))
        )
        return not all(map(_COMPILERS_BYPRODUCTS.search, others))

    def _decisive(self, opened: set[str]) -> frozenset[str]:
        paths = opened & self.sources.entries.keys()
        scripts = (Path(self._in_source(path)) for path in paths)
        texts = (f.read_bytes() for f in scripts if f.is_file() and f.stat().st_size < 1_000_000)
        return frozenset(self.sources.entries if any(map(_ASKS_FOR_SIZES.search, texts)) else paths)

    def _save(self) -> None:
        if self.built:
            save_record(self.place.record, self.built)

    def _changed(self, before: files.States, after: files.States) -> set[str]:
        return {path for path in changed_names(before, after) if not self._is_private(path)}

    def _is_new(self, target: str, before: files.States, after: files.States) -> bool:
        return after.get(path := self._in_build(target)) not in (None, before.get(path))

    def _is_private(self, path: str) -> bool:
        start = f"{self.place.build}/"
        return path.startswith(start) and bool(self.system.private_files.match(path, len(start)))

    def _is_ignored(self, path: str) -> bool:
        is_owned = path.startswith(tuple(f"{folder}/" for folder in self.place.owned))
        return not (is_owned or self._outside.holds(path) or self._in_project([path]))

    def _public_names(self, paths: Collection[str]) -> list[str]:
        """What configuring made, where an include could find it."""
        start, own = f"{self.place.build}/", self.system.name.lower()
        made = (path.removeprefix(start) for path in paths if path.startswith(start))
        return [path for path in made if not path.lower().startswith(own) and path[-2:] != ".p"]

    def _in_project(self, paths: Iterable[str]) -> set[str]:
        start = f"{self.place.source}/"
        return {p[len(start) :] for p in paths if p.startswith(start)} & self.sources.entries.keys()

    def _in_source(self, path: str) -> str:
        return f"{self.place.source}/{path}" if path else str(self.place.source)

    def _in_build(self, target: str) -> str:
        return os.path.normpath(os.path.join(self.place.build, target))


def _assembling(inputs: Mapping[str, Sequence[str]]) -> frozenset[str]:
    """Those objects that ccache may have served stale."""
    including = ccache.assembler_includes({file for each in inputs.values() for file in each})
    return frozenset(target for target, each in inputs.items() if including.keys() & each)
