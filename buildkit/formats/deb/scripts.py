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
_IS_OURS = f"""\
# Whether this package has the path, and the administrator has not chosen for it.
is_ours() {{
    [ -e "$1" ] && [ ! -L "$1" ] &&
        dpkg-query --listfiles {_PACKAGE} | grep -qxF "$1" &&
        ! dpkg-statoverride --list "$1" >/dev/null
}}"""
_GIVE_TO = f"""\
# chown takes away setuid and setgid.
{GIVE_TO}() {{
    owner=$1
    shift
    for path; do
        is_ours "$path" || continue
        mode=$(stat -c %a "$path")
        chown -h "$owner" "$path"
        chmod "$mode" "$path"
    done
}}"""
_SET_MODE = """\
# An upgrade leaves a folder or a config file with the mode that it had.
set_mode() {
    mode=$1
    shift
    for path; do
        if is_ours "$path"; then chmod "$mode" "$path"; fi
    done
}"""


def steps(package: Package, name: str, layout: Layout) -> dict[str, list[str]]:
    """By script. They come before the config's, which may need the users."""
    configure = accounts.shipped_users(package)
    if package.owners or package.modes:
        configure.append(_IS_OURS)
    if package.modes:
        configure.append(_SET_MODE)
        for path, mode in package.modes:
            configure.append(f"set_mode {mode.zfill(5)} {path.widened.on(layout)}")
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
