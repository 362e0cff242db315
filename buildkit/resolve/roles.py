"""What each role gives a package."""

from collections.abc import Sequence
from typing import NamedTuple

from buildkit.facts.distros import Format
from buildkit.model.project import Role


class RoleDefaults(NamedTuple):
    deb: str
    rpm: str
    label: str
    section: str = ""
    needs: tuple[Role, ...] = ()  # it depends on the packages of the first role that exists
    arch_independent: bool = False


# fmt: off
ROLES: dict[Role | None, RoleDefaults] = {
    "runtime": RoleDefaults("{soname}", "{name}", "shared library", "libs"),
    "dev": RoleDefaults("{lib}-dev", "{name}-devel", "development files", "libdevel", ("runtime",)),
    "tools": RoleDefaults("{name}-tools", "{name}-tools", "programs", "utils", ("runtime",)),
    "static": RoleDefaults("{lib}-static-dev", "{name}-devel-static", "static library", "libdevel",
                           ("dev",)),
    "plugin": RoleDefaults("{name}-{key}", "{name}-{key}", "plugins", "libs", ("runtime",)),
    "data": RoleDefaults("{name}-data", "{name}-data", "data files", "misc", (), True),
    "doc": RoleDefaults("{name}-doc", "{name}-doc", "documentation", "doc", (), True),
    "python": RoleDefaults("python3-{name}", "python3-{name}", "Python module", "python",
                           ("runtime",)),
    "meta": RoleDefaults("{name}-{key}", "{name}-{key}", "metapackage", "metapackages"),
    None: RoleDefaults("{name}-{key}", "{name}-{key}", "{key} files"),
}
# fmt: on


def default_names(project: str, key: str, role: Role | None, soversion: str) -> dict[Format, str]:
    """A second package of one role takes its key into its name."""
    defaults = ROLES[role]
    stem = key.replace("_", "-").removesuffix(f"-{role}")
    name = project if key == role or "{key}" in defaults.deb else f"{project}-{stem}"
    lib = name if name.startswith("lib") else f"lib{name}"
    soname = debian_library_name(lib, soversion)
    words = {"name": name, "lib": lib, "key": key.replace("_", "-"), "soname": soname}
    return {"deb": defaults.deb.format(**words), "rpm": defaults.rpm.format(**words)}


def debian_library_name(library: str, soversion: str) -> str:
    """Debian policy puts a hyphen between a name that ends in a digit and the soversion."""
    return f"{library}-{soversion}" if soversion and library[-1].isdigit() else library + soversion


def default_files(
    role: Role | None, versioned: bool, has_static: bool, for_dev: Sequence[str] = ()
) -> list[list[str]]:
    """Rules, each with globs of which one must match. `versioned`: the library has a soversion."""
    if role == "runtime":
        return [["{libdir}/lib*.so.*" if versioned else "{libdir}/lib*.so"]]
    if role == "dev":
        linking = [*([] if has_static else ["{libdir}/lib*.a"]), "{libdir}/pkgconfig/*.pc"]
        linking += for_dev
        if versioned:
            return [["{includedir}/*"], ["{libdir}/lib*.so", *linking]]
        return [["{includedir}/*", *linking, "{datadir}/pkgconfig/*.pc"]]
    return {
        "tools": [["{bindir}/*", "{mandir}/man1/*"]],
        "static": [["{libdir}/lib*.a"]],
        "data": [["{datadir}/{name}"]],
        "doc": [["{docdir}/{name}"]],
        "python": [["{pythondir}/*"]],
    }.get(role or "", [])
