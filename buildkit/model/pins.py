"""A download that is fixed by a checksum or a commit."""

from typing import NamedTuple


class Handover(NamedTuple):
    """What a build system needs in the sources, besides the pin, to find it."""

    folder: str = ""  # where it looks
    overlay: str = ""  # a folder of the project whose files go on top


class Pin(NamedTuple):
    path: str  # its place in the staged sources
    url: str = ""
    sha256: str = ""
    git: str = ""
    commit: str = ""
    name: str = ""  # FetchContent's or the wrap's
    option: str = ""  # one that is given its place
    license: str = ""
    handover: Handover = Handover()

    @staticmethod
    def of_address(address: str, is_git: bool) -> "Pin":
        """As far as the address alone tells."""
        path = f"third_party/{address.partition('?')[0].rstrip('/').rpartition('/')[2]}"
        return Pin(path.removesuffix(".git"), git=address) if is_git else Pin(path, url=address)

    @property
    def origin(self) -> str:
        return self.url or self.git
