"""What git knows of a project: its commit, its releases' tags and the changes between them."""

import glob
import re
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from buildkit.errors import ConfigError, UsageError
from buildkit.model.project import Project
from buildkit.model.versions import Version
from buildkit.roots.host import sorts_below
from buildkit.system import git, process
from buildkit.system.inputs import CONFIG
from buildkit.workspace.stack import stack_above


class Tag(NamedTuple):
    name: str
    version: Version
    has_config: bool  # or else it predates buildkit

    @property
    def ref(self) -> str:
        return f"refs/tags/{self.name}"


class History:
    def __init__(self, folder: Path, project: Project) -> None:
        self._folder, self._project = folder, project
        self.prefix = project.releasing.tag_prefix
        if not (top := git.top(folder)) or not self.head():
            raise UsageError("the project has no git commit", "commit it first")
        if self.prefix == "v" and stack_above(folder, Path(top)):  # the members share their tags
            self.prefix = f"{project.name}-v"
        if not self._ask("check-ref-format", "--normalize", f"refs/tags/{self.prefix}1"):
            raise ConfigError("release.tag-prefix", "cannot start the name of a git tag")

    def _run(self, *arguments: str, input: str = "") -> str:
        return process.capture(["git", *arguments], cwd=self._folder, input=input).stdout

    def _ask(self, *arguments: str) -> str:
        """Empty where git has no answer."""
        done = process.capture(["git", *arguments], cwd=self._folder, check=False)
        return "" if done.returncode else done.stdout.strip()

    def head(self) -> str:
        return self.commit_of("HEAD")

    def commit_of(self, name: str) -> str:
        return self._ask("rev-parse", "--verify", "--quiet", f"{name}^{{commit}}")

    def uncommitted(self) -> str:
        everything = ("--untracked-files=normal", "--ignore-submodules=none")
        return self._run("status", "--porcelain", *everything, "--", ".")

    def differs_from(self, commit: str) -> bool:
        return bool(self._run("diff", "--name-only", commit, "HEAD", "--", "."))

    def missing_submodules(self) -> list[str]:
        return re.findall(r"^-\w+ (.*)", self._ask("submodule", "status", "--recursive"), re.M)

    def ignores(self, path: Path) -> bool:
        """True too for a path outside the project."""
        inside = path.resolve().is_relative_to(self._folder.resolve())
        return not inside or bool(self._ask("check-ignore", str(path.resolve())))

    def require_whole(self) -> None:
        if self._ask("rev-parse", "--is-shallow-repository") == "true":
            raise UsageError(
                "this clone is shallow, so the commits since the last release are not known",
                "run: git fetch --unshallow --tags",
            )

    def tag_name(self, version: Version) -> str:
        """git allows no ~ in a name."""
        revision = "" if version.revision == "1" else f"-r{version.revision}"
        return f"{self.prefix}{version.written}{revision}".replace("~", "_")

    def tagged_commit(self, version: Version) -> str:
        return self.commit_of(f"refs/tags/{self.tag_name(version)}")

    def last_release(self, *options: str) -> Tag | None:
        """The nearest tag of a release, at this commit or below it."""
        name = self._ask("describe", "--tags", "--abbrev=0", f"--match={self._pattern}", *options)
        return self._tag(name) if name else None

    def earlier_releases(self, version: Version) -> list[Tag]:
        """The last before `version` on this branch, and the highest on any.

        The tag of `version` itself counts if buildkit made it. One by hand asks for the release.
        """
        own = self.tag_name(version)
        last = self.last_release(f"--exclude={glob.escape(own)}")
        highest = None
        for name in {*self._ask("tag", "--list", self._pattern).split()} - {own}:
            if not highest or sorts_below(self._version(highest).full, self._version(name).full):
                highest = name
        others = [tag] if highest and (tag := self._tag(highest)).has_config else []
        kind = self._ask("tag", "--list", "--format=%(objecttype) %(subject)", glob.escape(own))
        if kind == f"tag {self._project.name} {version.written}":
            others.append(self._tag(own))
        return list(dict.fromkeys(filter(None, [last, *others])))

    @property
    def _pattern(self) -> str:
        return f"{glob.escape(self.prefix)}[0-9]*"

    def _tag(self, name: str) -> Tag:
        config = self._ask("rev-parse", "--verify", "--quiet", f"refs/tags/{name}:./{CONFIG}")
        return Tag(name, self._version(name), bool(config))

    def _version(self, tag: str) -> Version:
        parted = re.sub(r"-r(?=\d)", " ", tag.removeprefix(self.prefix))
        written, _, revision = parted.partition(" ")
        written = re.sub(r"_(?=\d)", ".", written).replace("_", "~")
        return Version(written, revision.replace("_", "~") or "1")

    def export(self, tag: Tag, clone: Path) -> Path:
        """Checks the tag out in a clone, and returns the project's folder there."""
        self._run(
            "clone", "--quiet", "--shared", "--no-checkout", git.top(self._folder), str(clone)
        )
        self._run("-C", str(clone), "checkout", "--quiet", self.commit_of(tag.ref))
        return clone / self._ask("rev-parse", "--show-prefix")

    def count_since(self, *starts: str) -> int:
        return int(self._run("rev-list", "--count", "HEAD", "--not", *starts, "--"))

    def subjects_since(self, *starts: str) -> list[str]:
        """Of the commits that touch the project, oldest first."""
        plain = ("--no-merges", "--no-show-signature", "--encoding=UTF-8", "--format=%s", "-z")
        log = self._run("log", "--reverse", *plain, "HEAD", "--not", *starts, "--", ".")
        return log.split("\0")

    def commit_that_added(self, text: str, path: str) -> str:
        search = ("--no-show-signature", "--format=%H", f"-S{text}")
        return self._ask("log", "-1", *search, "--", path)

    def remote(self) -> str:
        remotes = self._ask("remote").split()
        return "origin" if "origin" in remotes or not remotes else remotes[0]

    def prepare_tag(self, version: Version, commit: str, sign: Callable[[str], str]) -> str:
        """A tag object that no name refers to yet, so that signing cannot fail after publishing."""
        project = self._project
        tagger = self._ask("var", "GIT_COMMITTER_IDENT")
        tagger = tagger or f"{project.maintainer} {int(time.time())} +0000"
        text = f"object {commit}\ntype commit\ntag {self.tag_name(version)}\ntagger {tagger}\n\n"
        text += f"{project.name} {version.written}\n"
        return self._run("mktag", input=text + sign(text)).strip()

    def name_tag(self, version: Version, tag_object: str) -> None:
        self._run("update-ref", f"refs/tags/{self.tag_name(version)}", tag_object, "")

    def remove_tag(self, version: Version, tag_object: str) -> None:
        self._run("update-ref", "-d", f"refs/tags/{self.tag_name(version)}", tag_object)
