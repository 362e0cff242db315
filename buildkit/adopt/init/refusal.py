"""Says what to do when a project cannot be configured."""

import os
import shlex
from collections.abc import Mapping

from buildkit.adopt.init.archive import providers
from buildkit.adopt.init.trial import Unconfigurable
from buildkit.errors import BuildkitError, Failure, MissingTool


def worded(system: str, refusal: Unconfigurable, defines: Mapping[str, str]) -> BuildkitError:
    if not (missing := refusal.missing):
        hint = "fix that, or turn off what needs it: buildkit init -D<option>=<value>"
        return Failure(f"{system} cannot configure the project", hint, refusal.detail)
    wanted = [missing, *refusal.also_missing]
    packages = providers(wanted)
    apt = "apt-get" if os.geteuid() == 0 else "sudo apt-get"
    install = f"run: {apt} install {' '.join(dict.fromkeys(filter(None, packages)))}"
    needed = f"{missing.name} {missing.minimum} or later" if missing.minimum else missing.name
    problem = f"the project needs {needed}"
    if packages[0]:
        problem += f", from the Debian package {packages[0]}"
    if others := [lookup.name for lookup in refusal.also_missing]:
        problem += f"; it also needs {', '.join(others)}"

    hints = [install] if any(packages) else []
    if missing.found:
        hints = [
            f"this machine's is too old: run init on a newer release, or upgrade {missing.name}"
        ]
    elif unknown := [one.name for one, name in zip(wanted, packages, strict=True) if not name]:
        hints.append(f"apt's sources name no package with {', '.join(unknown)}: install it by hand")
    given = [f"-D{name}={value}" for name, value in defines.items()]
    for setting in refusal.off:
        hints.append(f"or go without it: buildkit init {shlex.join([*given, f'-D{setting}'])}")
    if refusal.download:
        hints.append(f"or bundle it: {refusal.download}")
    return MissingTool(problem, "\n".join(hints), refusal.detail)
