"""The build's options and folders."""

import re
from typing import Any

from buildkit.adopt.document import Path
from buildkit.adopt.importer.conditions import Point, Term, conditional, learn
from buildkit.adopt.importer.context import Context
from buildkit.adopt.legacy.macros import REFERENCE
from buildkit.adopt.legacy.model import SIDES
from buildkit.adopt.legacy.sandbox import COPY
from buildkit.facts.distros import Format
from buildkit.facts.folders import MOVABLE_FOLDERS
from buildkit.model.paths import InstallPath
from buildkit.model.project import OptionValue

_OUTCOMES = {
    "opposite-switch": "both are kept, and one must be wrong",
    "switch-differs": "both are kept",
    "option-differs": "both are kept",
    "repeated-option": "the last is kept, as in the build",
}

Moved = dict[str, dict[Format, InstallPath]]  # each side's place; the first is the config's


def write_options(context: Context) -> None:
    project = context.existing.build
    values = {point: project.values(one.setup) for point, one in context.seen.items()}
    homes: dict[str, tuple[Path, Path]] = {}
    for name in dict.fromkeys(n for one in context.seen.values() for n in one.setup.options):
        if name in MOVABLE_FOLDERS:
            continue
        by_value: dict[OptionValue | None, list[Point]] = {}
        for point in context.points:
            if problem := _problem(context, name, point):
                place = context.existing.sides[point.format].place_of_option(name)
                context.document.leave_out(problem, place)
            value = project.defaults().get(name) if problem else values[point].get(name)
            if isinstance(value, str):
                value = context.with_macros(value.replace("lib32", "lib"))
            by_value.setdefault(value, []).append(point)
        _unite_macros(context, by_value)
        if project.knows(name) and name not in project.decided:
            homes[name] = _write_option(context, name, by_value)
    for finding in context.findings(*_OUTCOMES):
        switch, _, name = finding.subject.partition(":")
        name = finding.subject if finding.code == "option-differs" else name
        if name in homes and (finding.code != "option-differs" or _is_disputed(context, name)):
            home = homes[name]
            if "switch" in finding.code and switch in context.switches:
                home = context.table_of(switch), ("options", name)
            context.mark(*home, finding, _OUTCOMES[finding.code])
    for side in context.existing.sides.values():
        for name, value in project.packaged.items():
            if name not in side.usual.setup.options:
                message = f"meson's default for {name}, which the rendered files set to {value}"
                context.document.leave_out(message, side.place_of_option(name))
    for side in context.existing.sides.values():
        for place in side.computed.commands():
            context.document.leave_out("commands whose output was taken as it is here", place)
    for finding in context.findings("dead-macro", "undefined-macro"):
        context.document.leave_out(finding.message, *finding.places)


def _unite_macros(context: Context, by_value: dict[OptionValue | None, list[Point]]) -> None:
    """A value with a macro also serves where the old files spelt out what that stands for."""
    for value in [value for value in by_value if isinstance(value, str)]:
        plain = value
        for name, text in context.existing.macros.items():
            plain = plain.replace(f"{{{name}}}", text)
        if plain != value:
            by_value[value] += by_value.pop(plain, [])


def _is_disputed(context: Context, name: str) -> bool:
    """Whether both sides choose a value, and for no reason that lies in the distro."""
    given = [side.usual.setup.options.get(name) for side in context.existing.sides.values()]
    about_distro = re.search("tizen|ubuntu|debian|platform|distro", f"{name} {given}")
    return None not in given and len({*given}) > 1 and not about_distro


def _problem(context: Context, name: str, point: Point) -> str:
    project, text = context.existing.build, context.seen[point].setup.options.get(name)
    if text is None:
        return ""
    if name in project.decided:
        is_usual = text == project.packaged.get(name)
        return "" if is_usual else f"-D{name}={text}, which the rendered files decide"
    if not project.knows(name):
        return f"-D{name}, which {project.system} does not declare"
    if COPY in text or context.existing.sides[point.format].computed.option(name, text):
        return f"-D{name}, whose value each build computed anew"
    if any(macro not in context.existing.macros for macro in REFERENCE.findall(text)):
        return f"-D{name}={text}, whose macro is not defined"
    return (
        ""
        if project.takes(name, text)
        else f"-D{name}={text}, which {project.system} does not take"
    )


def _write_option(
    context: Context, name: str, by_value: dict[OptionValue | None, list[Point]]
) -> tuple[Path, Path]:
    """One value for all, and an exception for each other. Returns where the last one went."""
    common = (context.existing.build.system, "options")
    base = None if None in by_value else next(iter(by_value))
    exceptions = [
        (value, term)
        for value, points in by_value.items()
        if value != base
        for term in learn(set(points), context.points)
    ]
    if feature := _followed(context, name, base, exceptions):
        context.document.add(("features", feature), ("option",), name)
        return ("features", feature), ("option",)
    settings: dict[tuple[Path, Path], list[Any]] = {}
    # Where some build does without it, the value is meson's default and goes without saying.
    always_given = all(_is_given(context, name, point) for point in by_value.get(base, ()))
    if base is not None and (always_given or base != context.existing.build.defaults().get(name)):
        settings[common, (name,)] = [{"value": base}]
    for value, term in exceptions:
        table, term = context.home(term)
        if not table and len(term.targets) == 1:
            table, term = ("targets", *term.targets), term._replace(targets=())
        home = (table, ("options", name)) if table else (common, (name,))
        settings.setdefault(home, []).append(conditional({"value": value}, context.when(term), ""))
    for (table, key), items in settings.items():
        single = conditional(items[0], {}, "value")
        context.document.tables.setdefault(table, {})[key] = items if items[1:] else single
    return [(common, ()), *settings][-1]


def _is_given(context: Context, name: str, point: Point) -> bool:
    return name in context.seen[point].setup.options and not _problem(context, name, point)


def _followed(
    context: Context,
    name: str,
    base: OptionValue | None,
    exceptions: list[tuple[OptionValue | None, Term]],
) -> str:
    """The feature, if the option is on just when that is."""
    option = context.existing.build.options.get(name)
    if len(exceptions) != 1 or not option or option.type not in ("boolean", "feature"):
        return ""
    value, term = exceptions[0]
    if len(term.switches) != 1 or term != Term(switches=term.switches):
        return ""
    feature, on = term.switches[0]
    follows = ((base, value) if on else (value, base)) in ((False, True), ("disabled", "enabled"))
    return feature if follows and feature not in context.profiles else ""


def write_folders(context: Context) -> Moved:
    """A config has one place for each folder. Returns where each side had moved them."""
    project, sides = context.existing.build, context.existing.sides
    moved: Moved = {}
    for name in sorted(MOVABLE_FOLDERS):
        paths = {format: side.folders[name] for format, side in sides.items()}
        chosen = next(iter(paths.values()))
        if {*paths.values()} == {InstallPath(name)}:
            continue
        if chosen != InstallPath(name) or project.defaults()[name] != str(chosen):
            context.document.set(("folders",), {name: str(chosen)})
        moved[name] = paths
        if len({*paths.values()}) > 1:
            message = " and ".join(f"{path} in {SIDES[format]}" for format, path in paths.items())
            places = (side.place_of_option(name) for side in sides.values())
            message = f"{name} is {message}; a config has one for both, and the first is used"
            context.document.mark(("folders",), (name,), message, places)
    return moved
