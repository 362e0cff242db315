"""Puts the config together, and checks that it renders."""

import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from buildkit.adopt.document import Document
from buildkit.adopt.init.identity import identity
from buildkit.adopt.init.inspection import Inspection, inspected
from buildkit.adopt.init.licensing import Licensing
from buildkit.adopt.init.requirements import Entry, Requirements
from buildkit.adopt.init.splitting import Part, Split
from buildkit.adopt.init.unwanted import sort_out
from buildkit.errors import Failure
from buildkit.facts.arches import ARCHES
from buildkit.model.licenses import Bundled
from buildkit.render.escape import toml
from buildkit.roots.host import host_arch
from buildkit.system.inputs import CONFIG
from buildkit.workspace.sync import plan
from buildkit.workspace.workspace import as_if_written

_USUAL_ARCHES = [ARCHES[name] for name in ("x86_64", "aarch64", "armv7l")]
_GIR_SEQUENCE = "dh-sequence-gir"  # works out what a typelib depends on
_OFF = (False, "disabled")
_PROJECT = ("project",)
_HEADER = (
    "debian/ and packaging/ are rendered from this file. `buildkit package` builds, tests and",
    "packages; `buildkit show` prints every value with its origin.",
    "A role (runtime, dev, tools, plugin, data, doc) gives names, files and dependencies.",
)
_ON_BUILD_DEPS = "All that {} found where this was written. Drop what the packages should not use."


class Draft(NamedTuple):
    text: str
    doubts: list[str]  # what init could not tell


def draft(folder: Path, source: str, defines: Sequence[str]) -> Draft:
    with inspected(folder, source, defines) as inspection:
        text, doubts = _write(folder, inspection)
    return Draft(text, doubts + _obstacles(folder, text))


def _write(folder: Path, inspection: Inspection) -> Draft:
    unwanted = sort_out(inspection.installed, inspection.trial.only_for_tests())
    if not unwanted.rest:
        raise Failure("the project installs no file", "have its build install its targets")
    licensing = Licensing(inspection)
    project, requirements = identity(folder, inspection, licensing.own), Requirements(inspection)
    system, trial = inspection.system.name, inspection.trial
    unsure = {key: value.doubt for key, value in project._asdict().items() if value.doubt}

    document = Document()
    document.set(
        _PROJECT, {key.replace("_", "-"): one.text for key, one in project._asdict().items()}
    )
    for key, doubt in unsure.items():
        document.comment(_PROJECT, (key,), f"TODO: {doubt}")
    if inspection.source != ".":
        document.set(_PROJECT, {"source": inspection.source})
    split = Split(project.name.text, unwanted.rest, inspection.installed)
    parts = split.parts()
    found = requirements.to_build()
    if any(part.section == "introspection" for part in parts):
        found.append(Entry(_GIR_SEQUENCE))
    if found:
        document.set(_PROJECT, {"build-deps": _dependencies(found)})
        document.comment(_PROJECT, ("build-deps",), _ON_BUILD_DEPS.format(system))
    document.set(_PROJECT, {"not-installed": [*map(str, unwanted.rules)]})
    minimum, settings = trial.declared().system_version, {**trial.settings()}
    if minimum or settings:
        document.set((system,), {"version": minimum, "options": settings})
    for pin in trial.pins():
        document.append(("sources",), {k: v for k, v in pin._asdict().items() if k != "handover"})
    for program in trial.test_programs():
        command = f'cd "$BUILD_DIR" && $EXE_WRAPPER {shlex.quote(f"./{program}")}'
        env = {"LD_LIBRARY_PATH": str("{builddir}" / Path(program).parent)}  # for what it dlopens
        table = {"name": Path(program).name, "run": command, "env": env}
        document.append(("tests", "command"), table)
    arches = [arch.name for arch in dict.fromkeys([*_USUAL_ARCHES, host_arch()])]
    document.set(("targets", "ubuntu"), {"release": "24.04", "arch": arches})
    document.set(("targets", "tizen"), {"arch": arches})
    for part in parts:
        needed = requirements.to_compile_against() if part.key == "dev" else []
        if part.key not in ("doc", "python"):  # examples need nothing; the role brings Python
            needed += requirements.to_run(
                inspection.installed[p] for p in sorted(split.files[part.key])
            )
        _add_package(document, part, needed)
    for bundled in licensing.bundled:
        _add_bundled(document, bundled)

    doubts = [f"{key}: {doubt}" for key, doubt in unsure.items()]
    doubts += [
        f"{path} is left out, in not-installed: {why}" for path, why in unwanted.rules.items()
    ]
    doubts += licensing.doubts
    doubts += [*dict.fromkeys(requirements.doubts), *_about_tests(inspection)]
    return Draft(document.text(_HEADER, _sample_profile(inspection)), doubts)


def _add_package(document: Document, part: Part, needed: Sequence[Entry]) -> None:
    table = {
        "role": part.role,
        "soversion": int(part.soversion) if part.soversion.isdigit() else part.soversion,
        "name": {"deb": part.deb_name} if part.deb_name else part.name,
        "section": part.section,
        "files": [*part.files],
        "extra-files": [*part.extra_files],
        "links": {**part.links},
        "depends": [*(f"@{key}" for key in part.siblings), *_dependencies(needed)],
    }
    document.set(("packages", part.key), table)


def _add_bundled(document: Document, bundled: Bundled) -> None:
    table = {
        "path": [*bundled.paths] if bundled.paths[1:] else bundled.paths[0],
        "name": bundled.name,
        "version": bundled.version,
        "license": bundled.license,
        "license-file": bundled.license_file,
        "copyright": bundled.copyright,
    }
    document.append(("bundled",), table)


def _dependencies(entries: Sequence[Entry]) -> list[dict[str, str]]:
    return [{key: text for key, text in entry._asdict().items() if text} for entry in entries]


def _sample_profile(inspection: Inspection) -> list[str]:
    options = inspection.trial.options()
    fallback = "werror" if inspection.system.is_own_option("werror") else "CMAKE_VERBOSE_MAKEFILE"
    switch = next(
        (n for n, value in options.items() if value is False and "debug" in n.lower()), fallback
    )
    return [
        "`release` is the default profile. Another one is checked against the project's options:",
        "[profiles.ci]",
        f"options = {toml({switch: True})}",
        'switch = "unit_test"  # unit_test=1 selects it too',
    ]


def _about_tests(inspection: Inspection) -> list[str]:
    if inspection.trial.has_tests() or inspection.trial.test_programs():
        return []
    system, options = inspection.system.name, inspection.trial.options()
    doubt = f"{system} declares no test, so the packages will be untested"
    if off := [name for name, value in options.items() if "test" in name.lower() and value in _OFF]:
        return [f"{doubt}; to have them, turn on {' or '.join(off)} in {system}.options"]
    return [doubt]


def _obstacles(folder: Path, text: str) -> list[str]:
    changes = plan(as_if_written(folder, {CONFIG: text}))
    if theirs := [change.path for change in changes if change.loses_work]:
        return [
            f"the project has its own {', '.join(theirs)}: `buildkit render --force` replaces "
            "that and keeps a backup; `buildkit import` would carry it over instead"
        ]
    return []
