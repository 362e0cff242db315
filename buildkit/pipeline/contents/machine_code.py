"""What the build linked must run on every machine of its architecture, and link anywhere."""

import posixpath
import re
from collections.abc import Sequence

from buildkit.errors import Failure
from buildkit.facts import cpus
from buildkit.pipeline.contents.install import Install
from buildkit.system.archives import is_only_for_lto

_LIBRARY = re.compile(r"\.(a|so(\.[\w.]+)?)$")


def check_machine_code(install: Install, distro_flags: Sequence[str]) -> None:
    """Judges by the compile commands, since instructions do not show what is chosen at run time."""
    arch, links = install.variant.arch, install.links
    family, cpu = arch.cpu_family, install.project.cpus.get(arch.name, "")
    allowed = cpus.demands(family, distro_flags) | cpus.stated(family, cpu)
    for path, target in install.linked():
        flags = (flag for one in links.machine_flags(target, with_archives=True) for flag in one)
        if native := next(filter(cpus.THIS_MACHINE.fullmatch, flags), ""):
            raise Failure(
                f"{path} is compiled with {native}, so it may run on this machine only",
                "turn off the option that adds it; if the packages need more than the "
                "baseline, name a level in its place and state that in project.cpu",
            )
        if path.endswith(".a") and is_only_for_lto(install.file(path)):
            raise Failure(
                f"{path} holds LTO bytecode and no machine code, so a plain cc cannot link it",
                "compile it with -ffat-lto-objects or without LTO, or list it in not-installed",
            )
        if _is_loaded_on_demand(install, path):
            continue
        objects = links.machine_flags(target, with_archives=False)
        needs = [cpus.demands(family, one) for one in objects]
        if needs and all(one - allowed for one in needs):
            level = cpus.statement(family, frozenset.intersection(*needs) or needs[0])
            raise Failure(
                f"every object of {path} needs {level}, which is more than "
                + (f"{cpu}, as project.cpu has it" if cpu else f"the baseline of {arch.name}"),
                f'turn off the option that asks for it, or set cpu = {{ {arch.name} = "{level}" }} '
                "under [project]",
            )


def _is_loaded_on_demand(install: Install, path: str) -> bool:
    if not _LIBRARY.search(path):
        return False
    if posixpath.dirname(path) not in (install.layout.folder("libdir"), "/usr/lib"):
        return True
    return install.links.is_module(install.links.target_of(install.file(path)))
