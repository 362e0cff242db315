"""What a repository's own index says that it holds."""

from typing import NamedTuple, Protocol


class Indexed(NamedTuple):
    place: str
    sha256: str
    project: str
    version: str  # the project's, without what a series adds


class IndexFiles(Protocol):
    """The files of a repository, each checked before it is handed over."""

    def signed(self, place: str, signature: str) -> bytes: ...

    def hashed(self, place: str, sha256: str) -> bytes: ...
