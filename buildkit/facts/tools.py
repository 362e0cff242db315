"""The one list of system packages: the tools for each purpose, with their Debian packages."""

from typing import NamedTuple


class Tool(NamedTuple):
    program: str  # a name on the PATH, or an absolute path
    package: str


def _tools(*pairs: str) -> tuple[Tool, ...]:
    """`program=package`, or one word where both have the same name."""
    return tuple(Tool(pair.partition("=")[0], pair.rpartition("=")[2]) for pair in pairs)


TOOLS = {
    "build": _tools("cc=build-essential", "c++=build-essential", "pkg-config", "patch"),
    "meson": _tools("meson", "ninja=ninja-build"),
    "cmake": _tools("cmake", "ctest=cmake", "ninja=ninja-build", "python3"),
    "deb": _tools("dpkg-buildpackage=dpkg-dev", "dh=debhelper", "make=build-essential"),
    "rpm": _tools("rpmbuild=rpm", "eu-strip=elfutils", "cpio", "file", "gzip", "tar"),
    "speed": _tools("ccache", "git"),
    "licenses": _tools("licensecheck"),
    "coverage": _tools("gcovr"),
    "roots": _tools("mmdebstrap", "bwrap=bubblewrap", "newuidmap=uidmap"),
    "audit": _tools(
        "bwrap=bubblewrap", "make=build-essential", "dpkg-architecture=dpkg-dev", "rpmspec=rpm"
    ),
    "lintian": _tools("lintian"),
    "rpmlint": _tools("rpmlint"),
    "abi": _tools("abidiff=abigail-tools"),
    "install": _tools("unshare=util-linux", "mount", "bwrap=bubblewrap"),
    "reproducible": _tools("faketime"),
    "signing": _tools("gpg=gnupg", "gpgv"),
    "deb-repository": _tools("apt-ftparchive=apt-utils"),
    "rpm-repository": _tools("createrepo_c=createrepo-c", "rpmsign=rpm"),
    "cross": (Tool("qemu-aarch64-static", "qemu-user (>= 1:9.1) | qemu-user-static"),),
}

# The build dependencies that a build system's own package does not bring, in each format.
COMPANIONS = {
    "cmake": ({"deb": "ninja-build", "rpm": "ninja"}, {"deb": "python3:any", "rpm": "python3"}),
}

# What `doctor` asks for without --all.
EVERYDAY_PURPOSES = ("build", "meson", "deb", "rpm", "speed", "licenses")
