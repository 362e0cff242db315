"""What a deb's maintainer scripts do besides the config's own scripts."""

import posixpath

from buildkit.formats import accounts
from buildkit.model.paths import InstallPath, Layout
from buildkit.model.project import Package

# For each script: its key in the config, and when it runs.
SCRIPTS = {
    "preinst": ("pre-install", '[ "$1" = install ] || [ "$1" = upgrade ]'),
    "postinst": ("post-install", '[ "$1" = configure ]'),
    "prerm": ("pre-remove", '[ "$1" = remove ]'),
    "postrm": ("post-remove", '[ "$1" = remove ]'),
}
GIVE_TO = "give_to"
_PACKAGE = '"$DPKG_MAINTSCRIPT_PACKAGE:$DPKG_MAINTSCRIPT_ARCH"'
_GIVE_TO = f"""\
# Unless the administrator has chosen otherwise. chown takes away setuid and setgid.
{GIVE_TO}() {{
    owner=$1
    shift
    for path; do
        [ -e "$path" ] && [ ! -L "$path" ] || continue
        dpkg-query --listfiles {_PACKAGE} | grep -qxF "$path" || continue
        if dpkg-statoverride --list "$path" >/dev/null; then continue; fi
        mode=$(stat -c %a "$path")
        chown -h "$owner" "$path"
        chmod "$mode" "$path"
    done
}}"""


def steps(package: Package, name: str, layout: Layout) -> dict[str, list[str]]:
    """By script. They come before the config's, which may need the users."""
    configure = accounts.shipped_users(package)
    if package.owners:
        configure.append(_GIVE_TO)
        for path, owner in package.owners:
            configure.append(f"{GIVE_TO} {owner} {path.widened.on(layout)}")
    if package.has_python:
        configure.append(_if_there("py3compile", name))
    return {
        "preinst": _when("preinst", accounts.own_users(package)),
        "postinst": _when("postinst", configure),
        "prerm": [_if_there("py3clean", name)] if package.has_python else [],
        "postrm": [],
    }


def _if_there(program: str, name: str) -> str:
    return f"if command -v {program} >/dev/null; then {program} -p {name}; fi"


def _when(script: str, commands: list[str]) -> list[str]:
    lines = [f"    {line}" for command in commands for line in command.split("\n")]
    return [f"if {SCRIPTS[script][1]}; then", *lines, "fi"] if lines else []


def maintscript(package: Package, layout: Layout) -> list[str]:
    """For dpkg-maintscript-helper. Without a version, each upgrade looks whether it is needed."""
    past = package.past

    def target(link: InstallPath, to: InstallPath) -> str:
        ends = link.on(layout), to.on(layout)
        is_near = posixpath.commonpath(ends) != "/"  # as dh_link spells it
        return posixpath.relpath(ends[1], posixpath.dirname(ends[0])) if is_near else ends[1]

    return [
        *(f"rm_conffile {path.on(layout)}" for path in past.removed_conffiles),
        *(f"mv_conffile {old.on(layout)} {new.on(layout)}" for old, new in past.moved_conffiles),
        *(f"dir_to_symlink {path.on(layout)} {target(path, to)}" for path, to in past.folders),
        *(f"symlink_to_dir {path.on(layout)} {target(path, to)}" for path, to in past.links),
    ]
