"""Licence files and holders, for the project and for what it bundles."""

import posixpath
import re
from collections.abc import Iterable

from buildkit.errors import ConfigError
from buildkit.model.licenses import notices
from buildkit.resolve.packages import paragraphs
from buildkit.system.inputs import Inputs

_LICENSE_FILE = re.compile(r"(LICEN[CS]E|COPYING)([.-][\w.-]+)?", re.IGNORECASE | re.ASCII)


def license_file(named: str, key: str, folders: Iterable[str], inputs: Inputs) -> str:
    """The one that the config names, or else the first in these folders.

    Never a link, which rpm would ship without its text.
    """
    if named:
        if inputs.text(named) is None:
            hint = "if it is in a download or a submodule, fetch that first"
            raise ConfigError(f"{key}.license-file", f"names {named}, which does not exist", hint)
        return inputs.behind(named)
    for folder in (one for one in folders if re.fullmatch(r"[\w./-]+", one, re.ASCII)):
        for path in inputs.glob(posixpath.normpath(f"{folder}/[LlCc][IiOo][CcPp]*")):
            if _LICENSE_FILE.fullmatch(posixpath.basename(path)) and inputs.text(path):
                return inputs.behind(path)
    return ""


def license_text(file: str, inputs: Inputs) -> str:
    return paragraphs(inputs.text(file) or "") if file else ""


def holders(written: str, text: str, name: str) -> str:
    """Whoever packages a project does not thereby hold its copyright."""
    return paragraphs(written) or "\n".join(notices(text)) or f"The authors of {name}"
