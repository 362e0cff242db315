"""A stack on disk: a buildkit.toml with [stack], and the members that it names."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from buildkit.errors import BuildkitError, ConfigError
from buildkit.model.project import Releasing
from buildkit.model.stack import Order
from buildkit.system.files import cache_folder, digest
from buildkit.system.inputs import CONFIG, Inputs
from buildkit.system.records import read_record, save_record
from buildkit.workspace.workspace import Workspace, open_workspace, project_folder, toolkit_digest


class Settings(NamedTuple):
    name: str
    members: tuple[str, ...]
    releasing: Releasing


class Stack(NamedTuple):
    folder: Path
    settings: Settings
    members: dict[str, Workspace]  # by their projects' names

    @property
    def name(self) -> str:
        return self.settings.name or "stack"

    def order(self) -> Order:
        return Order(workspace.project for workspace in self.members.values())


def open_stack() -> Stack | None:
    """None unless the nearest config is a stack's."""
    if not (folder := project_folder()) or not (settings := _settings(folder)):
        return None
    members: dict[str, Workspace] = {}
    for index, path in enumerate(settings.members):
        key, place = f"stack.members[{index}]", (folder / path).resolve()
        if not (place / CONFIG).is_file() or _settings(place):
            raise ConfigError(key, f"names {path}, which has no {CONFIG} of a project")
        with blaming(path):
            workspace = open_workspace(place)
        if members.setdefault(workspace.project.name, workspace) is not workspace:
            raise ConfigError(key, f"names a second project called {workspace.project.name}")
    return Stack(folder, settings, members)


def stack_above(member: Path, top: Path) -> Path | None:
    """The folder of a stack that has this member, at or below `top`."""
    for folder in member.resolve().parents:
        settings = _settings(folder) if folder.is_relative_to(top.resolve()) else None
        if settings and member.resolve() in ((folder / p).resolve() for p in settings.members):
            return folder
    return None


@contextlib.contextmanager
def blaming(member: str) -> Iterator[None]:
    """Names the member in an error."""
    try:
        yield
    except BuildkitError as error:
        error.message = f"{member}: {error.message}"
        raise


def _settings(folder: Path) -> Settings | None:
    """They are remembered, as a project's compiled config is."""
    if "stack" not in (text := Inputs(folder).text(CONFIG) or ""):
        return None
    file = cache_folder() / "configs" / digest(f"{toolkit_digest()} stack {text}")
    if (memo := read_record(file, list[Settings])) is None:
        from buildkit.config.load import parse_stack
        from buildkit.resolve.project import releasing

        memo = []
        if config := parse_stack(text):
            table = config.stack
            memo = [Settings(table.name, tuple(table.members), releasing(config.release))]
        with contextlib.suppress(OSError):
            save_record(file, memo)
    return memo[0] if memo else None
