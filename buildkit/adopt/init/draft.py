"""Puts the config together, and checks that it renders."""

import posixpath
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from buildkit.adopt.document import Document
from buildkit.adopt.init.identity import identity
from buildkit.adopt.init.requirements import Requirements
from buildkit.adopt.init.splitting import Split, Table
from buildkit.adopt.init.trial import Trial, find_source, tried
from buildkit.errors import Failure, UsageError
from buildkit.facts.arches import ARCHES
from buildkit.render.escape import toml
from buildkit.roots.host import host_arch
from buildkit.system.inputs import CONFIG
from buildkit.workspace.sync import plan
from buildkit.workspace.workspace import as_if_written

_USUAL_ARCHES = [ARCHES[name] for name in ("x86_64", "aarch64", "armv7l")]
_OFF = (False, "disabled")
_PROJECT = ("project",)
_HEADER = (
    "debian/ and packaging/ are rendered from this file. `buildkit package` builds, tests and",
    "packages; `buildkit show` prints every value with its origin.",
    "A role (runtime, dev, tools, plugin, data, doc) gives names, files and dependencies.",
)
_ON_BUILD_DEPS = (
    "All that meson found where this was written. Drop what the packages should not use."
)


class Draft(NamedTuple):
    text: str
    doubts: list[str]  # what init could not tell


def draft(folder: Path, source: str, defines: Sequence[str]) -> Draft:
    source = posixpath.normpath(source or find_source(folder))
    if source.startswith(("/", "..")) or not (folder / source / "meson.build").is_file():
        raise UsageError(f"{source} is not a folder below this one that has a meson.build")
    with tried(folder, source, defines) as trial:
        text, doubts = _write(folder, source, trial, defines)
    return Draft(text, doubts + _obstacles(folder, text))


def _write(folder: Path, source: str, trial: Trial, defines: Sequence[str]) -> Draft:
    declared = (trial.unconfigured("projectinfo") or {}) | trial.topic("projectinfo")
    project, requirements = identity(folder, trial, declared), Requirements(trial)
    options = {option["name"]: option for option in trial.topic("buildoptions")}
    own = {name: o["value"] for name, o in options.items() if o["section"] == "user"}
    unsure = {key: value.doubt for key, value in project.items() if value.doubt}

    document = Document()
    document.set(_PROJECT, {key: value.text for key, value in project.items()})
    for key, doubt in unsure.items():
        document.comment(_PROJECT, (key,), f"TODO: {doubt}")
    document.set(_PROJECT, {"source": source * (source != ".")})
    if found := requirements.to_build():
        document.set(_PROJECT, {"build-deps": found})
        document.comment(_PROJECT, ("build-deps",), _ON_BUILD_DEPS)
    minimum = re.fullmatch(r"\s*>=?\s*\d[\d.]*\s*", declared.get("meson_version") or "")
    given = {name: _given(options.get(name), text) for name, text in _pairs(defines)}
    if minimum or given:
        document.set(("meson",), {"version": minimum and minimum[0].strip(), "options": given})
    arches = [arch.name for arch in dict.fromkeys([*_USUAL_ARCHES, host_arch()])]
    document.set(("targets", "ubuntu"), {"release": "24.04", "arch": arches})
    document.set(("targets", "tizen"), {"arch": arches})
    for key, table in _packages(project["name"].text, trial, requirements).items():
        document.set(("packages", key), table)

    doubts = [f"{key}: {doubt}" for key, doubt in unsure.items()]
    doubts += [*dict.fromkeys(requirements.doubts), *_about_tests(trial, own)]
    return Draft(document.text(_HEADER, _sample_profile(own)), doubts)


def _packages(project: str, trial: Trial, requirements: Requirements) -> dict[str, Table]:
    if not (installed := trial.installed()):
        raise Failure("the project installs no file", "give its targets install: true")
    packages = Split(project, installed).tables()
    if "dev" in packages and (needed := requirements.to_compile_against()):
        packages["dev"]["depends"] = packages["dev"].get("depends", []) + needed
    return packages


def _sample_profile(options: dict[str, object]) -> list[str]:
    switch = next((n for n, value in options.items() if value is False and "debug" in n), "werror")
    return [
        "`release` is the default profile. Another one is checked against the project's options:",
        "[profiles.ci]",
        f"options = {toml({switch: True})}",
        'switch = "unit_test"  # unit_test=1 selects it too',
    ]


def _pairs(defines: Sequence[str]) -> list[tuple[str, str]]:
    return [(name, text) for name, _, text in (define.partition("=") for define in defines)]


def _given(option: dict[str, Any] | None, text: str) -> object:
    """With the type that meson gave it."""
    return option["value"] if option else text


def _about_tests(trial: Trial, options: dict[str, object]) -> list[str]:
    if trial.topic("tests"):
        return []
    switches = [name for name, value in options.items() if "test" in name and value in _OFF]
    hint = f"; to have them, turn on {' or '.join(switches)} in meson.options" * bool(switches)
    return [f"meson declares no test, so the packages will be untested{hint}"]


def _obstacles(folder: Path, text: str) -> list[str]:
    changes = plan(as_if_written(folder, {CONFIG: text}))
    if theirs := [change.path for change in changes if change.loses_work]:
        return [
            f"the project has its own {', '.join(theirs)}: `buildkit render --force` replaces "
            "that and keeps a backup; `buildkit import` would carry it over instead"
        ]
    return []
