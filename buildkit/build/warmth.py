"""Keeps a package's tree between runs, but only where the result equals a build from nothing.

ninja is trusted with one kind of change: an edit to a file that a compiler read. After any other,
the build folder is configured afresh, and ccache makes that cheap.
"""

import os
import posixpath
import re
from collections.abc import Mapping
from pathlib import PurePosixPath
from typing import Any

from buildkit.build import mesondir, testlog
from buildkit.build.diagnosis import DISK_FULL
from buildkit.build.fingerprint import changed_names
from buildkit.build.packager import Packager
from buildkit.build.state import save_state, take_state
from buildkit.system import process
from buildkit.system.files import remove, walk
from buildkit.workspace.staging import Snapshot, stage

_COMMON = r"buildkit\.(toml|lock)|\.github/.*|packaging/(run-tests|[^/]*\.manifest)"
# Files that only the steps after compiling read, or only the other format.
_READ_LATER = {
    "deb": re.compile(rf"{_COMMON}|debian/(?!rules$|patches/|changelog$).*|packaging/[^/]*\.spec"),
    "rpm": re.compile(rf"{_COMMON}|debian/(?!changelog$).*"),
}
# What rpm and Python leave in the tree.
_LEFT_BY_TOOLS = re.compile(r"(debug\w+|elfbins)\.list|(.*/)?__pycache__")
_BOOKKEEPING = ("meson-logs", "meson-private", "meson-info", ".ninja_")


class WarmTree:
    def __init__(self, packager: Packager, setup: str) -> None:
        """`setup` stands for all that a build depends on besides its sources."""
        self.packager, self.job, self.setup = packager, packager.job, setup
        self._file = packager.folder / "state"
        self._state: dict[str, Any] = {}
        self.packed: dict[str, Any] = {}  # what `shortcut` needs, if only compiled files changed

    def refresh(self, wanted: Snapshot) -> bool:
        """Stages `wanted`. True if the set-up is the same as in the last run."""
        packager = self.packager
        old = take_state(self._file)
        if not old:
            process.end_leftovers(self.job.owner)
        if not self.job.request.cache or old.get("setup") != self.setup:
            old = {}
        for child in packager.folder.iterdir():
            if child not in (packager.tree, packager.output) or not old:
                remove(child)
        keep = f"{packager.build.name}|debian/.*"
        staged, strays = stage(wanted, packager.tree, old.get("staged"), keep)
        if old and self._ninja_can_cope(old, wanted, strays):
            self._remove_test_output()
            if {*changed_names(old["sources"], wanted.entries)} <= {*old["compiled"]}:
                self.packed = old["packed"]
        else:
            remove(packager.build)
        self._state = {"setup": self.setup, "staged": staged, "sources": wanted.entries}
        return bool(old)

    def forget_packing(self) -> None:
        """Removes all that the packaging steps left. debhelper's stamp would skip the tests."""
        self.packed, packager = {}, self.packager
        sources = [path for path in self._state["sources"] if path.startswith("debian/")]
        ours = {str(part) for path in sources for part in (path, *PurePosixPath(path).parents)}
        for folder in ours - {".", *sources}:
            for path in (packager.tree / folder).iterdir():
                if f"{folder}/{path.name}" not in ours:
                    remove(path)
        for file in packager.packages():
            file.unlink()

    def remember(self, env: Mapping[str, str]) -> dict[str, str]:
        """For after the tools have ended. Returns the host's files that the build read."""
        job, build = self.job, self.packager.build
        if not mesondir.is_configured(build) or DISK_FULL in job.log_text():
            return {}
        tree, folder = (f"{job.root.path(p)}/" for p in (self.packager.tree, self.packager.folder))
        compiled = mesondir.compiled_files(job, build, env)
        read = set() if job.root.isolated else compiled | mesondir.mentioned_files(job, build)
        outside = (p for p in read if not p.startswith((folder, "/dev/", "/proc/")))
        externals = {path: job.run.hashes.of(path) for path in outside if os.path.isfile(path)}
        own = [path.removeprefix(tree) for path in compiled if path.startswith(tree)]
        found = {"compiled": own, "externals": externals, "packed": self.packed}
        save_state(self._file, self._state | found)
        return externals

    def _ninja_can_cope(self, old: Mapping[str, Any], wanted: Snapshot, strays: list[str]) -> bool:
        job, build = self.job, self.packager.build
        if not mesondir.is_configured(build):
            return False
        if any(job.run.hashes.of(path) != sha for path, sha in old["externals"].items()):
            return False
        if not all(_LEFT_BY_TOOLS.fullmatch(path) for path in strays):
            return False  # perhaps meson wrote it into the sources, and it is gone now
        compiled, read_later = set(old["compiled"]), _READ_LATER[job.variant.target.format]
        log = build / "meson-logs/meson-log.txt"
        configured_from = str(mesondir.introspect(build, "buildsystem_files"))
        configured_from += log.read_text(errors="replace") if log.exists() else ""
        return all(
            (read_later.fullmatch(path) or (path in compiled and _is_edit(path, old, wanted)))
            and not re.search(
                rf"(?<![\w.-]){re.escape(posixpath.basename(path))}\b", configured_from
            )
            for path in changed_names(old["sources"], wanted.entries)
        )

    def _remove_test_output(self) -> None:
        """A test must not pass because of a file that an earlier run of the tests left."""
        build = self.packager.build
        entries = [*testlog.log_entries(build), *testlog.runner_record(build).get("commands", ())]
        testlog.forget_results(build)
        if not entries:
            return
        # File times lag the clock by up to a tick, so go by the last thing that ninja did.
        built = os.stat(build / ".ninja_log").st_mtime if (build / ".ninja_log").exists() else 0
        since = max(built, min(entry["starttime"] for entry in entries) - 0.05)
        for path, entry in reversed(list(walk(build))):
            if path.startswith(_BOOKKEEPING) or entry.stat(follow_symlinks=False).st_ctime <= since:
                continue
            if not entry.is_dir(follow_symlinks=False):
                os.unlink(entry.path)
            elif not os.listdir(entry.path):
                os.rmdir(entry.path)


def _is_edit(path: str, old: Mapping[str, Any], wanted: Snapshot) -> bool:
    kinds = {old["sources"].get(path, "-")[0], wanted.entries.get(path, "-")[0]}
    return kinds in ({"f"}, {"x"})
