"""The one list of system packages: each job's tools, and the Debian package that has each."""

from typing import NamedTuple


class Tool(NamedTuple):
    program: str  # a name on the PATH, or an absolute path
    package: str


def _tools(*pairs: str) -> tuple[Tool, ...]:
    """`program=package`, or one word where both have the same name."""
    return tuple(Tool(pair.partition("=")[0], pair.rpartition("=")[2]) for pair in pairs)


_DISTRO_MESON = ("meson", "ninja=ninja-build")

TOOLS = {
    "build": _tools("cc=build-essential", "c++=build-essential", "pkg-config"),
    "deb": _tools(
        *_DISTRO_MESON, "dpkg-buildpackage=dpkg-dev", "dh=debhelper", "make=build-essential"
    ),
    "rpm": _tools(
        *_DISTRO_MESON, "rpmbuild=rpm", "eu-strip=elfutils", "cpio", "file", "gzip", "tar"
    ),
    "speed": _tools("ccache", "git"),
    "coverage": _tools("gcovr"),
    "roots": _tools("mmdebstrap", "bwrap=bubblewrap", "newuidmap=uidmap"),
    "audit": _tools(
        "bwrap=bubblewrap", "make=build-essential", "dpkg-architecture=dpkg-dev", "rpmspec=rpm"
    ),
    "lintian": _tools("lintian"),
    "rpmlint": _tools("rpmlint"),
    "elf": _tools("readelf=binutils"),
    "abi": _tools("abidiff=abigail-tools", "readelf=binutils"),
    "install": _tools("unshare=util-linux", "mount", "bwrap=bubblewrap"),
    "reproducible": _tools("faketime"),
    "signing": _tools("gpg=gnupg"),
    "deb-repository": _tools("apt-ftparchive=apt-utils"),
    "rpm-repository": _tools("createrepo_c=createrepo-c", "rpmsign=rpm"),
    "cross": _tools("qemu-aarch64-static=qemu-user-static"),
}

# What `doctor` asks for without --all.
EVERYDAY_JOBS = ("build", "deb", "rpm", "speed")
