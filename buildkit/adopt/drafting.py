"""What the first config of a project needs, whichever verb drafts it."""

import re
from collections.abc import Mapping
from pathlib import Path

from buildkit.system.inputs import Inputs
from buildkit.workspace.workspace import Workspace, compile_workspace

# For required keys that nothing in the project answers.
NO_VERSION, NO_LICENSE, NO_ADDRESS = "0.1.0", "LicenseRef-unknown", "nobody@example.org"


def package_name(written: str) -> str:
    """As both formats take it."""
    name = re.sub(r"[^a-z0-9+.]+", "-", written.lower()).strip("-+.")
    return name if len(name) > 1 else f"lib{name or 'project'}"


def as_if_written(folder: Path, files: Mapping[str, str]) -> Workspace:
    """The project as it would render with these files, none of which is written."""
    inputs = Inputs(folder)
    inputs.texts |= files
    return compile_workspace(inputs)
