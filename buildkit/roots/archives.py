"""The apt archives that a root is made from, and what they hold now."""

import re
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from buildkit.errors import ConfigError, Failure
from buildkit.facts.arches import Arch
from buildkit.model.conditions import Target
from buildkit.roots import apt
from buildkit.roots.host import host_arch
from buildkit.system import process, ui
from buildkit.system.files import digest, file_digest

_LINE = re.compile(r"deb\s+(?:\[[^]]*\]\s+)?(\S+)\s+(\S+).*")
# A flat repository may have no Release file.
_INDEXES = ("InRelease", "Release", "Packages.xz", "Packages.gz", "Packages")
_NOT_THERE = re.compile(r"  404  |No such file or directory")


class Archives(NamedTuple):
    lines: Sequence[str]  # for sources.list
    state: str  # changes whenever a package in them does


def look_up(target: Target, arch: Arch) -> Archives:
    """A pocket that the mirror lacks is left out, with a warning."""
    found: dict[str, str] = {}
    for one in dict.fromkeys((host_arch(), arch)):
        start, mirror = f"deb [arch={one.deb}]", _mirror(target, one)
        line = f"{start} {mirror} {target.codename} {target.distro.components}"
        found[line] = _state(line, target)
        for url, pocket in ((mirror, "updates"), (_security_mirror(target, mirror), "security")):
            line = f"{start} {url} {target.codename}-{pocket} {target.distro.components}"
            if state := _state(line, target):
                found[line] = state
            else:
                ui.warning(f"{url} has no {target.codename}-{pocket}, so the root goes without")
    for repository in target.repositories:
        line = _line(repository, target)
        found[line] = _state(line, target)
    return Archives(list(found), digest(repr(found)))


def _mirror(target: Target, arch: Arch) -> str:
    distro = target.distro
    on_ports, host_on_ports = (
        bool(distro.ports_mirror) and a.deb not in ("amd64", "i386") for a in (arch, host_arch())
    )
    nearby = apt.host_mirror(distro.name) if on_ports == host_on_ports else ""
    if on_ports:
        return target.ports_mirror or nearby or distro.ports_mirror
    return target.mirror or nearby or distro.mirror


def _security_mirror(target: Target, mirror: str) -> str:
    distro = target.distro
    if not distro.security_mirror:
        return mirror
    if target.mirror:  # whoever names a mirror may reach no other host
        return f"{mirror.rstrip('/')}-security"
    return apt.host_mirror(distro.name, "-security") or distro.security_mirror


def _line(repository: str, target: Target) -> str:
    if ppa := re.fullmatch(r"ppa:([\w.+-]+)/([\w.+-]+)", repository):
        url = f"https://ppa.launchpadcontent.net/{ppa[1]}/{ppa[2]}/ubuntu"
        return f"deb {url} {target.codename} main"
    if not _LINE.fullmatch(repository):
        problem = f"has {repository!r}, which is neither ppa:owner/name nor a 'deb ...' line"
        raise ConfigError(f"targets.{target.name}.repositories", problem)
    return repository


def _state(line: str, target: Target) -> str:
    """The hash of the archive's top index. Empty if it has none."""
    parts = _LINE.fullmatch(line)
    assert parts
    url, suite = re.sub("^file:", "copy:", parts[1]).rstrip("/"), parts[2]
    folder = f"{url}/{suite}" if suite.endswith("/") else f"{url}/dists/{suite}/"
    # apt's own downloader knows this machine's proxies and passwords.
    download = ["/usr/lib/apt/apt-helper", "-oAPT::Sandbox::User=root", "download-file"]
    download += ["-oAcquire::http::No-Cache=true"]
    with tempfile.TemporaryDirectory() as scratch:
        for name in _INDEXES if suite.endswith("/") else _INDEXES[:2]:
            command = ["env", "LC_ALL=C", *download, folder + name, f"{scratch}/{name}"]
            if not (done := process.capture(command, check=False)).returncode:
                return file_digest(Path(scratch, name))
            if not _NOT_THERE.search(done.stderr):
                raise no_root(target, done.stderr)
    return ""


def no_root(target: Target, detail: str) -> Failure:
    return Failure(
        f"the {target.distro_name} {target.codename} root could not be made",
        "check the mirror, and that it has each build dependency",
        detail,
    )
