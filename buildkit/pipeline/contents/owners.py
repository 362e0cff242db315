"""An install without root drops owners, so the config must state those that the build asks for."""

import grp
import os
import pwd
from collections.abc import Mapping

from buildkit.errors import Failure
from buildkit.model.binaries import ROOT
from buildkit.pipeline.contents.install import Install
from buildkit.render import escape
from buildkit.system.reads import folders_of


def check_owners(install: Install, asked: Mapping[str, str]) -> None:
    """`asked` is from `BuildSystem.owners`."""
    lines, first, builder = [], "", install.destdir.stat()
    for name, package in install.packages.items():
        for key, table in (("modes", package.modes), ("owners", package.owners)):
            for glob, value in table:
                if not install.settings(name, ((glob, value),)):
                    raise Failure(f"packages.{package.key}.{key}: {glob} is not in that package")
        declared = install.settings(name, package.owners)
        lacking = {}
        paths = {*install.split[name], *folders_of(install.split[name])} - {""}
        for path in sorted(paths - declared.keys()):
            owner = _asked_of(install, asked, path)
            if owner == ROOT:  # as root, an install script can set one too
                owner = _owner_of(install.file(path).lstat(), builder)
            if owner != ROOT:
                lacking[str(install.layout.typed(path))] = owner
                first = first or f"the build gives {path} to {owner}"
        if lacking:
            known = {str(glob): owner for glob, owner in package.owners}
            lines += [f"[packages.{package.key}]", f"owners = {escape.toml(known | lacking)}"]
    if lines:
        hint = "\n".join(["add to buildkit.toml, with `users` or `groups` for new ones:", *lines])
        raise Failure(f"{first}, but the package's owners do not", hint)


def _asked_of(install: Install, asked: Mapping[str, str], path: str) -> str:
    if path in asked:
        return asked[path]
    folder = path
    while folder := folder.rpartition("/")[0]:
        if f"{folder}/" in asked:
            file = install.file(path)
            return asked[f"{folder}/"] if file.is_file() and not file.is_symlink() else ROOT
    return ROOT


def _owner_of(status: os.stat_result, builder: os.stat_result) -> str:
    user = group = "root"
    if status.st_uid != builder.st_uid:
        names = (one.pw_name for one in pwd.getpwall() if one.pw_uid == status.st_uid)
        user = next(names, str(status.st_uid))
    if status.st_gid not in (builder.st_gid, os.getegid()):
        names = (one.gr_name for one in grp.getgrall() if one.gr_gid == status.st_gid)
        group = next(names, str(status.st_gid))
    return f"{user}:{group}"
