"""An rpm's scriptlets. $1 counts the versions that will be installed: 0 is a removal."""

from collections.abc import Callable

from buildkit.formats import accounts
from buildkit.model.paths import InstallPath
from buildkit.model.project import Package
from buildkit.render import escape

LDCONFIG = "/sbin/ldconfig"
_FIRST, _REMOVAL, _UPGRADE = '[ "$1" -eq 1 ]', '[ "$1" -eq 0 ]', '[ "$1" -ge 1 ]'
Spelling = Callable[[InstallPath], str]


def scriptlets(package: Package, spell: Spelling) -> dict[str, str]:
    def own(name: str, test: str = "") -> list[str]:
        if name not in package.scripts:
            return []
        body = f"(\nset -e\n{escape.spec(escape.script(package.scripts[name]))}\n)"
        return [f"if {test}; then {body} fi" if test else body]

    def systemctl(test: str, verb: str) -> list[str]:
        command = f"systemctl {verb} {' '.join(package.units)} >/dev/null 2>&1 || :"
        return [f"if {test}; then\n    {command}\nfi"] if package.units else []

    ldconfig = [LDCONFIG] if package.libraries else []
    reload = ["systemctl daemon-reload >/dev/null 2>&1 || :"] if package.units else []
    folders = []
    if package.below("tmpfiles.d"):
        names = accounts.named_files(package, "tmpfiles.d")
        folders.append(f"systemd-tmpfiles --create{names} >/dev/null 2>&1 || :")
    users = [f"{command} || exit" for command in accounts.own_users(package)]
    pre = users + own("pre-install")
    if needs_users_early(package):  # more lines follow, and would hide a failure
        pre = users + [f"{script}\n[ $? -eq 0 ] || exit" for script in own("pre-install")] or [":"]
    sections = {
        "pretrans": _make_way(package, spell),
        "pre": pre,
        "post": ldconfig
        + accounts.shipped_users(package)
        + folders
        + systemctl(_FIRST, "enable")
        + own("post-install"),
        "preun": systemctl(_REMOVAL, "disable --now") + own("pre-remove", _REMOVAL),
        "postun": ldconfig
        + reload
        + systemctl(_UPGRADE, "try-restart")
        + own("post-remove", _REMOVAL),
        "posttrans": _carry_over(package, spell),
    }
    return {name: "\n".join(parts) for name, parts in sections.items() if parts}


def needs_users_early(package: Package) -> bool:
    """Whether its files may belong to a user that one of its files declares."""
    return bool(package.owners and package.below("sysusers.d"))


def _make_way(package: Package, spell: Spelling) -> list[str]:
    """In Lua. rpm cannot turn a folder into a link, or the reverse."""
    steps = [
        f'path, target = "{spell(path)}", "{spell(to)}"\n'
        'if posix.stat(path, "type") == "directory" then\n'
        "    if os.rename(path, target) then posix.symlink(target, path)\n"
        '    else os.rename(path, path .. ".rpmmoved") end\n'
        "end"
        for path, to in package.past.folders
    ]
    return steps + [
        f'path = "{spell(path)}"\nif posix.stat(path, "type") == "link" then os.remove(path) end'
        for path, _ in package.past.links
    ]


def _carry_over(package: Package, spell: Spelling) -> list[str]:
    """An edited config file follows its move. Of a former folder, what has no copy is kept."""
    commands = []
    for old, new in ((spell(old), spell(new)) for old, new in package.past.moved_conffiles):
        commands.append(
            f"if [ -f {old}.rpmsave ] && [ ! -e {new}.rpmnew ]; then\n"
            f"    mv {new} {new}.rpmnew && mv {old}.rpmsave {new}\nfi"
        )
    for path in (spell(path) for path, _ in package.past.folders):
        commands.append(
            f"if cd {path}.rpmmoved 2>/dev/null; then\n"
            f"    find . -type f -exec cmp -s {{}} {path}/{{}} \\; -delete\n"
            f"    find {path}.rpmmoved -type d -empty -delete\nfi"
        )
    return commands
