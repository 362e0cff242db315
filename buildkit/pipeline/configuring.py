"""The stage `configure`: it has no network, and what it made of the config is checked."""

import contextlib
import re
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

from buildkit.buildsystems.base import Attempt
from buildkit.buildsystems.offline import offline
from buildkit.errors import Failure
from buildkit.formats.driver import BuildArea
from buildkit.model.pins import Pin
from buildkit.pipeline.plan import Plan
from buildkit.render.escape import toml
from buildkit.roots.shell import Environment, Shell

RECORD = "configure-record"
_PROOFS = {"sha256": r"\w{64}", "commit": r"[0-9a-f]{40}"}


@contextlib.contextmanager
def watched(area: BuildArea) -> Iterator[None]:
    """Whenever the format's tool calls the build system to configure."""
    system, root = area.system, area.root
    start = shlex.join(offline(root))
    watching = shlex.join(system.watching_arguments(root.path(area.folder / RECORD)))
    script = f"""\
case "$1" in {" | ".join(system.other_verbs)}) exec "$real" "$@" ;; esac
exec {start} "$real" "$@" {watching}
"""
    with area.in_place_of(system.name, script):
        yield


def check_configured(
    plan: Plan, shell: Shell, top: Path, build: Path, record: Path, env: Environment
) -> None:
    """Also after a failure, whose cause may be a download."""
    attempt = Attempt(
        shell.root, env, top, plan.project.source, build, record, shell.journal.text()
    )
    if wanted := plan.system.wanted_downloads(attempt):
        raise _refusal(wanted)
    if plan.system.is_configured(build):
        settings = plan.project.options_for(plan.variant).items()
        origins = {name: item.origin for name, item in settings}
        origins |= {re.split("[:=]", define)[0]: "" for define in plan.request.defines}
        plan.system.check_options(attempt, origins)


def _refusal(wanted: Sequence[Pin]) -> Failure:
    origins = ", ".join(dict.fromkeys(pin.origin for pin in wanted))
    lines = ["package builds have no network: turn off what needs it, or add to buildkit.toml:"]
    lines += map(_entry, dict.fromkeys(wanted))
    if not all(pin.name or pin.option for pin in wanted):
        lines.append("# set path to where the project looks for it, or name the option for that")
    return Failure(f"the project downloads {origins} while it configures", "\n".join(lines))


def _entry(pin: Pin) -> str:
    keys = ("path", *(("url", "sha256") if pin.url else ("git", "commit")), "name", "option")
    lines = ["[[sources]]"]
    for key in keys:
        value = getattr(pin, key)
        if key in _PROOFS and not re.fullmatch(_PROOFS[key], value):
            what = "the file's sha256sum" if pin.url else f"the commit of {value or 'HEAD'}"
            lines.append(f'{key} = ""  # {what}')
        elif value:
            lines.append(f"{key} = {toml(value)}")
    return "\n".join(lines)
