"""A stack's release: the members that changed, built against the released packages of the rest."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from buildkit.errors import UsageError
from buildkit.model.stack import Step
from buildkit.pipeline.stack import Lineup
from buildkit.release.archive import Archive
from buildkit.release.cut import Release
from buildkit.release.history import History
from buildkit.release.store import Store
from buildkit.system import git
from buildkit.verify.subject import previous_packages
from buildkit.workspace.stack import Stack
from buildkit.workspace.workspace import Workspace


def store_of(stack: Stack, folder: Path) -> Store:
    """What a member has released by itself is carried over too."""
    if "repository" in stack.members:
        raise UsageError(f"a member's releases would go to {folder / 'repository'}", "rename it")
    shelves = {
        name: [folder / name, member.folder / member.project.releasing.folder]
        for name, member in stack.members.items()
    }
    return Store(folder, stack.name, shelves)


def has_changed(workspace: Workspace) -> bool:
    """Since the tag of its present version, if there is one."""
    history = History(workspace.folder, workspace.project)
    commit = history.tagged_commit(workspace.project.version)
    return not commit or history.differs_from(commit) or bool(history.uncommitted())


def members_to_cut(stack: Stack, archive: Archive) -> list[str]:
    names, owners = [], dict[tuple[str, str], str]()
    for name, workspace in stack.members.items():
        history, version = History(workspace.folder, workspace.project), workspace.project.version
        if (other := owners.setdefault((git.top(workspace.folder), history.prefix), name)) != name:
            problem = f"{other} and {name} share a git repository, and would share their tags"
            raise UsageError(problem, "give each its own release.tag-prefix")
        if not (history.tagged_commit(version) and archive.holds(name, version)):
            names.append(name)
        elif has_changed(workspace):
            hint = f"in {name}, commit and run: buildkit bump patch (or minor, major, revision)"
            raise UsageError(f"{name} has changed since its release {version.full}", hint)
    return names


def line_up(
    stack: Stack, archive: Archive, releases: Sequence[Release], dry_run: bool
) -> tuple[Lineup, Mapping[str, Path]]:
    """Also returns the releases of the other members, which stand in for their builds."""
    order, built = stack.order(), {release.name for release in releases}
    binaries = [Step(one.name, variant) for one in releases for variant in one.shipment.binaries]
    released: dict[Step, Sequence[Path]] = {}
    folders: dict[str, Path] = {}
    for name in (name for name in stack.members if name not in built):
        found = (order.counterpart(name, step.variant) for step in binaries)
        variants = list(dict.fromkeys(filter(None, found)))
        if folder := archive.previous(stack.members[name], variants):
            folders[name] = folder
            for variant in variants:
                if packages := previous_packages(folder, variant):
                    released[Step(name, variant)] = [package.file for package in packages]
    plans = [plan for release in releases for plan in release.plans(dry_run)]
    for step in binaries:
        for below in order.below(step):
            if below not in released and below not in binaries:
                raise UsageError(
                    f"{step.member} needs {below.member}, whose release lacks {below.variant.id}",
                    f"in {below.member}, run `buildkit bump revision`, and release both",
                )
    return Lineup(stack, plans, released), folders
