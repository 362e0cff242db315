"""The host's apt: what it lacks, how to install that, and which mirror it uses."""

import os
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from buildkit.errors import Failure, MissingTool
from buildkit.system import process


def unmet(clauses: Sequence[str]) -> list[str]:
    """The Debian dependencies that this machine does not satisfy."""
    if not clauses or not shutil.which("dpkg-checkbuilddeps"):
        return list(clauses)
    with tempfile.TemporaryDirectory() as folder:
        control = Path(folder, "control")
        control.write_text("Source: check\n\nPackage: check\nArchitecture: any\n")
        command = ["dpkg-checkbuilddeps", "-I", "-d", ", ".join(clauses), str(control)]
        done = process.capture(command, check=False, env={**os.environ, "LC_ALL": "C"})
    named = {*done.stderr.split()}
    return [clause for clause in clauses if done.returncode and clause.split()[0] in named]


def install_commands(clauses: Sequence[str]) -> list[list[str]]:
    if not shutil.which("apt-get"):
        raise MissingTool("apt-get is not installed", f"install by hand: {', '.join(clauses)}")
    as_root = [] if os.geteuid() == 0 else ["sudo"]
    apt = [*as_root, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]
    satisfy = ["satisfy", "--yes", "--no-install-recommends", "--no-remove", ", ".join(clauses)]
    return [[*apt, "update"], [*apt, *satisfy]]


def install(clauses: Sequence[str]) -> None:
    update, satisfy = install_commands(clauses)
    if not shutil.which(update[0]):
        raise MissingTool(
            "installing needs root or sudo", f"as root, run: {process.quote(satisfy[1:])}"
        )
    process.interact(update)  # one dead source makes it fail, though the others may be enough
    if process.interact(satisfy):
        raise Failure(f"apt could not install: {', '.join(clauses)}", "its reason is above")


def host_mirror(distro: str) -> str:
    """The mirror from which this machine gets that distro's packages, if it does."""
    fields = "$(ORIGIN) $(LABEL) $(REPO_URI)"
    command = ["apt-get", "indextargets", "--format", fields, "Component: main"]
    lines = (
        process.capture(command, check=False).stdout.splitlines() if shutil.which("apt-get") else []
    )
    for line in lines:
        names, _, uri = line.rpartition(" ")
        if names.lower() == f"{distro} {distro}" and uri.startswith("http"):
            return uri.rstrip("/")
    return ""
