"""Puts the config together, and checks that it renders."""

import posixpath
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import jinja2

from buildkit.adopt.init.identity import identity
from buildkit.adopt.init.requirements import Requirements
from buildkit.adopt.init.splitting import Split
from buildkit.adopt.init.survey import Survey, find_source, surveyed
from buildkit.errors import Failure, UsageError
from buildkit.facts.arches import ARCHES
from buildkit.render import TEMPLATES, escape
from buildkit.roots.host import host_arch
from buildkit.system.inputs import CONFIG, Inputs
from buildkit.workspace.sync import plan
from buildkit.workspace.workspace import compile_workspace

_USUAL_ARCHES = [ARCHES[name] for name in ("x86_64", "aarch64", "armv7l")]
_OFF = (False, "disabled")


class Draft(NamedTuple):
    text: str
    doubts: list[str]  # what init could not tell


def draft(folder: Path, source: str, defines: Sequence[str]) -> Draft:
    source = posixpath.normpath(source or find_source(folder))
    if source.startswith(("/", "..")) or not (folder / source / "meson.build").is_file():
        raise UsageError(f"{source} is not a folder below this one that has a meson.build")
    with surveyed(folder, source, defines) as survey:
        values = _values(folder, survey, defines)
    template = (TEMPLATES / "init/config.toml").read_text(encoding="utf-8")
    jinja = jinja2.Environment(undefined=jinja2.StrictUndefined, trim_blocks=True)
    jinja.filters["toml"] = escape.toml
    text = jinja.from_string(template).render(values, source=source) + "\n"
    unsure = [f"{key}: {value.doubt}" for key, value in values["project"].items() if value.doubt]
    return Draft(text, unsure + values["doubts"] + _obstacles(folder, text))


def _values(folder: Path, survey: Survey, defines: Sequence[str]) -> dict[str, Any]:
    declared = (survey.unconfigured("projectinfo") or {}) | survey.topic("projectinfo")
    project = identity(folder, survey, declared)
    if not (installed := survey.installed()):
        raise Failure("the project installs no file", "give its targets install: true")
    packages = Split(project["name"].text, installed).tables()
    requirements = Requirements(survey)
    if "dev" in packages and (needed := requirements.to_compile_against()):
        packages["dev"]["depends"] = packages["dev"].get("depends", []) + needed
    options = {option["name"]: option for option in survey.topic("buildoptions")}
    own = {name: o["value"] for name, o in options.items() if o["section"] == "user"}
    minimum = re.fullmatch(r"\s*>=?\s*\d[\d.]*\s*", declared.get("meson_version") or "")
    return {
        "project": project,
        "build_deps": requirements.to_build(),
        "meson_version": minimum[0].strip() if minimum else "",
        "options": {name: _given(options.get(name), text) for name, text in _pairs(defines)},
        "switch": next((n for n, v in own.items() if v is False and "debug" in n), "werror"),
        "packages": packages,
        "arches": [arch.name for arch in dict.fromkeys([*_USUAL_ARCHES, host_arch()])],
        "doubts": [*dict.fromkeys(requirements.doubts), *_about_tests(survey, own)],
    }


def _pairs(defines: Sequence[str]) -> list[tuple[str, str]]:
    return [(name, text) for name, _, text in (define.partition("=") for define in defines)]


def _given(option: dict[str, Any] | None, text: str) -> object:
    """With the type that meson gave it."""
    return option["value"] if option else text


def _about_tests(survey: Survey, options: dict[str, object]) -> list[str]:
    if survey.topic("tests"):
        return []
    switches = [name for name, value in options.items() if "test" in name and value in _OFF]
    hint = f"; to have them, turn on {' or '.join(switches)} in meson.options" * bool(switches)
    return [f"meson declares no test, so the packages will be untested{hint}"]


def _obstacles(folder: Path, text: str) -> list[str]:
    inputs = Inputs(folder)
    inputs.texts[CONFIG] = text
    changes = plan(compile_workspace(inputs))
    if theirs := [change.path for change in changes if change.loses_work]:
        return [
            f"the project has its own {', '.join(theirs)}: `buildkit render --force` replaces "
            "that and keeps a backup; `buildkit import` would carry it over instead"
        ]
    return []
