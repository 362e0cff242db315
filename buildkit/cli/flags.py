"""The flags that several verbs share."""

import contextlib
import os
from collections.abc import Callable
from enum import Enum
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import typer

from buildkit.errors import BuildkitError
from buildkit.facts.arches import ARCH_BY_ANY_NAME

if TYPE_CHECKING:
    from buildkit.model.conditions import Variant
    from buildkit.model.project import Project


class RootKind(str, Enum):
    host = "host"
    clean = "clean"

    @property
    def is_clean(self) -> bool:
        return self is RootKind.clean


def _names_in_config(table: str) -> Callable[[str], list[str]]:
    def complete(incomplete: str) -> list[str]:
        from buildkit.workspace.workspace import open_workspace

        with contextlib.suppress(BuildkitError):
            return [n for n in getattr(open_workspace().project, table) if n.startswith(incomplete)]
        return []

    return complete


def _names(*flags: str, help: str, complete: Callable[..., list[str]]) -> Any:
    return typer.Option(*flags, metavar="NAME", help=help, autocompletion=complete)


Names = list[str] | None
Profiles = Annotated[
    Names,
    _names("-p", "--profile", help="Default: release.", complete=_names_in_config("profiles")),
]
Targets = Annotated[
    Names,
    _names("-t", "--target", help="A target of the config.", complete=_names_in_config("targets")),
]
Arches = Annotated[
    Names, _names("--arch", help="Default: this machine's.", complete=lambda: [*ARCH_BY_ANY_NAME])
]
With = Annotated[
    Names, _names("--with", help="Switch a feature on.", complete=_names_in_config("features"))
]
Without = Annotated[
    Names, _names("--without", help="Switch a feature off.", complete=_names_in_config("features"))
]
All = Annotated[
    bool, typer.Option("--all", help="Every target, architecture and profile that is not named.")
]
Root = Annotated[
    RootKind, typer.Option("--root", help="Build on the host, or in the target's own clean root.")
]
RefreshRoot = Annotated[
    bool, typer.Option("--refresh-root", help="Bring the root up to date with its repositories.")
]
ExtraPackages = Annotated[
    Names,
    typer.Option("--extra-packages", metavar="DIR", help="Built packages for the build-deps."),
]
Jobs = Annotated[
    int | None,
    typer.Option("-j", "--jobs", min=1, metavar="N", help="For all variants. Default: the cores."),
]
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Say what would be done.")]
Frozen = Annotated[bool, typer.Option("--frozen", help="Stale rendered files are an error.")]
Force = Annotated[
    bool, typer.Option("--force", help="Overwrite edited and foreign files, keeping a backup.")
]
NoCache = Annotated[bool, typer.Option("--no-cache", help="Build from nothing, without ccache.")]
Snapshot = Annotated[
    bool, typer.Option("--snapshot", help="Take a version from git that sorts between releases.")
]
Verbose = Annotated[bool, typer.Option("-v", "--verbose", help="Show the tools' output.")]
Report = Annotated[
    str, typer.Option("--report", metavar="DIR", help="Write report.html and junit.xml there.")
]


def cores() -> int:
    return len(os.sched_getaffinity(0))


class Choice(NamedTuple):
    """The flags that choose variants."""

    targets: Names = None
    arches: Names = None
    profiles: Names = None
    on: Names = None
    off: Names = None
    everything: bool = False

    def variants(self, project: "Project") -> "list[Variant]":
        from buildkit.model.selection import Selection, select
        from buildkit.roots.host import host_arch

        targets, arches, profiles, on, off = (names or () for names in self[:5])
        selection = Selection(targets, arches, profiles, on, off, self.everything)
        return select(project, selection, host_arch(), os.environ)
