"""Licence files and holders, for the project and for what it bundles."""

import posixpath
import re
from collections.abc import Iterable, Iterator

from buildkit.config import schema
from buildkit.errors import ConfigError
from buildkit.model.licenses import Bundled, notices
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


def resolve_bundled(config: schema.Config, inputs: Inputs) -> Iterator[Bundled]:
    taken: dict[str, str] = {}
    for index, written in enumerate(config.bundled):
        key, paths = f"bundled[{index}]", tuple(written.path)
        for path in paths:
            if path == ".":
                raise ConfigError(f"{key}.path", "is the whole project", "set project.license")
            if (other := taken.setdefault(path, key)) != key:
                raise ConfigError(f"{key}.path", f"names {path}, as {other} does")
        # What is only downloaded for a build is a folder.
        folders = tuple(p for p in paths if inputs.exists(f"{p}/") or not inputs.exists(p))
        file = license_file(written.license_file, key, folders, inputs)
        text, name = license_text(file, inputs), written.name or posixpath.basename(paths[0])
        copyright = holders(written.copyright, text, name)
        yield Bundled(paths, written.license, copyright, file, text, name, written.version, folders)
