"""What `verify` compares with: the previous release as it was published, or else built again."""

from collections.abc import Sequence
from pathlib import Path

from buildkit.errors import Failure, UsageError
from buildkit.model.project import Releasing
from buildkit.model.selection import like
from buildkit.pipeline.matrix import run_matrix
from buildkit.pipeline.package import package
from buildkit.pipeline.plan import Plan
from buildkit.release.archive import Archive
from buildkit.release.history import History, Tag
from buildkit.release.served import Unreachable
from buildkit.release.signing import trusted_keys
from buildkit.system import git, ui
from buildkit.system.files import locked, remove
from buildkit.workspace.workspace import DIST, Workspace, open_workspace

REBUILT = "previous"  # in the work folder
_WITHOUT = "give --against DIR, set release.url, or go without: --skip abi,upgrade,changes"


def lacking_release(archive: Archive, workspace: Workspace, settings: Releasing) -> Tag | None:
    """The last release, if its packages are neither here nor served."""
    folder, project = workspace.folder, workspace.project
    if not git.top(folder) or not git.ask(folder, "rev-list", "--max-count=1", "--all"):
        return None
    tag = History(folder, project).last_release()
    if settings.url and not (
        archive.holds(project.name, tag.version) if tag else archive.versions(project.name)
    ):
        try:
            archive.consult(settings.url, trusted_keys(settings, project.maintainer))
        except (Unreachable, UsageError) as error:
            ui.warning(error.message)
    return tag if tag and not archive.holds(project.name, tag.version) else None


def rebuilt(tag: Tag, plans: Sequence[Plan], jobs: int) -> Path | None:
    """The tag's packages, built as `plans` are. They come from the cache the next time."""
    workspace = plans[0].workspace
    if not tag.has_config:
        ui.warning(f"{tag.name} predates buildkit; to compare with its packages, give --against")
        return None
    ui.note(f"The packages of {tag.name} are not at hand, so it is built again to compare with.")
    with locked(Path(f"{workspace.work() / REBUILT}.lock")):
        remove(clone := workspace.work() / REBUILT)
        old = open_workspace(History(workspace.folder, workspace.project).export(tag, clone))
        targets, again = old.project.targets, list[Plan]()
        for plan in plans:
            if target := targets.get(plan.variant.target.name):
                variant = like(plan.variant, old.project, target)
                again.append(Plan(old, variant, plan.request._replace(tests=False)))
        for outcome in run_matrix(again, package, jobs) if again else ():
            if outcome.error:
                problem = f"{tag.name} cannot be built again: {outcome.error.message}"
                raise Failure(problem, _WITHOUT, outcome.error.detail)
    return old.folder / DIST if again else None
