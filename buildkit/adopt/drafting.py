"""What the first config of a project needs, whichever verb drafts it."""

import re

from buildkit.model.licenses import UNKNOWN

# For required keys that nothing in the project answers.
NO_VERSION, NO_LICENSE, NO_ADDRESS = "0.1.0", UNKNOWN, "nobody@example.org"


def package_name(written: str) -> str:
    """As both formats take it."""
    name = re.sub(r"[^a-z0-9+.]+", "-", written.lower()).strip("-+.")
    return name if len(name) > 1 else f"lib{name or 'project'}"
