"""The version of a build between two releases."""

from buildkit.release.history import History
from buildkit.system.inputs import Inputs
from buildkit.workspace.workspace import Workspace, compile_workspace


def as_snapshot(workspace: Workspace) -> Workspace:
    """Above the last release, whatever the next will be called; before the first, below that."""
    history = History(workspace.folder, workspace.project)
    history.require_whole()
    if last := history.last_release():
        start = f"{last.version.upstream}+git{history.count_since(last.ref)}"
    else:
        start = f"{workspace.project.version.upstream}~git{history.count_since()}"
    dirty = ".dirty" if history.uncommitted() else ""
    return compile_workspace(Inputs(workspace.folder), f"{start}.{history.head()[:7]}{dirty}")
