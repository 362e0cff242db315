"""How a user's build finds an installed library."""

from collections.abc import Callable, Sequence
from typing import NamedTuple


class Way(NamedTuple):
    """Both functions give shell code for a source file."""

    tool: str
    files: Sequence[str]  # the names of the installed files that it reads
    compilation: Callable[[str], str]  # that lists the headers, as with -H
    script: Callable[[str], str]  # that builds it and runs it
    packages: Sequence[str] = ()  # those that a root must have for it
