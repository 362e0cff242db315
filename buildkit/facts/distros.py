"""Distros and their releases."""

from typing import Literal, NamedTuple

Format = Literal["deb", "rpm"]
DistroName = Literal["ubuntu", "debian", "tizen"]
FORMATS: tuple[Format, ...] = ("deb", "rpm")


class Distro(NamedTuple):
    name: str
    format: Format
    default_release: str
    codenames: dict[str, str]
    clean_root: Literal["mmdebstrap", "gbs"] = "mmdebstrap"
    multiarch: bool = True  # whether libraries are in lib/<triplet>, or else in lib or lib64
    os: str = "linux"  # in the names of skip lists
    mirror: str = ""
    ports_mirror: str = ""  # for everything but x86, where the distro keeps those apart
    security_mirror: str = ""  # where the distro keeps that pocket apart
    components: str = ""
    keyring_package: str = ""
    compat_13_since: str = "0"
    merged_usr_since: str = "0"  # from here on, systemd units go below /usr

    @property
    def is_bootstrapped(self) -> bool:
        """Whether its clean root is one that we can enter, and install into."""
        return self.clean_root == "mmdebstrap"

    @property
    def keyring(self) -> str:
        return f"/usr/share/keyrings/{self.name}-archive-keyring.gpg"


DISTROS = {
    "ubuntu": Distro(
        "ubuntu",
        "deb",
        default_release="24.04",
        codenames={
            "20.04": "focal",
            "22.04": "jammy",
            "24.04": "noble",
            "24.10": "oracular",
            "25.04": "plucky",
            "25.10": "questing",
            "26.04": "resolute",
        },
        mirror="http://archive.ubuntu.com/ubuntu",
        ports_mirror="http://ports.ubuntu.com/ubuntu-ports",
        components="main universe",
        keyring_package="ubuntu-keyring",
        compat_13_since="22.04",
        merged_usr_since="24.04",
    ),
    "debian": Distro(
        "debian",
        "deb",
        default_release="12",
        codenames={"11": "bullseye", "12": "bookworm", "13": "trixie", "14": "forky"},
        mirror="http://deb.debian.org/debian",
        security_mirror="http://deb.debian.org/debian-security",
        components="main",
        keyring_package="debian-archive-keyring",
        merged_usr_since="13",
    ),
    "tizen": Distro(
        "tizen",
        "rpm",
        default_release="9.0",
        codenames={},
        clean_root="gbs",
        multiarch=False,
        os="tizen",
    ),
}


def release_number(release: str) -> int:
    """6.5 as 605 and 24.04 as 2404, which sort rightly and which rpm's %if can compare."""
    major, _, minor = release.partition(".")
    return int(major) * 100 + int(minor or 0)
