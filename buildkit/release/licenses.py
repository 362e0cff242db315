"""Nothing is published whose licence is not known."""

from buildkit.errors import ConfigError
from buildkit.model.licenses import is_unknown
from buildkit.render.escape import toml
from buildkit.workspace.sources import list_sources
from buildkit.workspace.workspace import Workspace

_FIND = "`buildkit init --dry-run` prints what the sources say"


def require_known_licenses(workspace: Workspace) -> None:
    project = workspace.project
    stated = {"project.license": project.license}
    stated |= {f"bundled[{i}].license": one.license for i, one in enumerate(project.bundled)}
    stated |= {f"sources: the license of {pin.path}": pin.license for pin in project.all_pins}
    for key, license in stated.items():
        if is_unknown(license):
            problem = f"is {license}, and a release needs a known licence"
            raise ConfigError(key, problem, f"write its SPDX expression; {_FIND}")
    places = [path for one in project.bundled for path in one.paths]
    # A pinned download states its licence in its own entry.
    places += [place for pin in project.all_pins for place in (pin.path, pin.handover.folder)]
    covered = tuple(f"{place}/" for place in places)
    sources = list_sources(workspace, workspace.hashes(), public=True)
    for folder in workspace.system.subprojects(sources.entries):
        if not f"{folder}/".startswith(covered):
            lines = f'[[bundled]]\npath = {toml(folder)}\nlicense = "..."'
            problem = f"lacks the subproject {folder}, so its licence is unknown"
            raise ConfigError("bundled", problem, f"add these lines; {_FIND}\n{lines}")
