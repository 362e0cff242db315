"""Nothing is published whose licence is not known."""

from buildkit.errors import ConfigError
from buildkit.model.licenses import is_unknown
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
