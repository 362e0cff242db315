"""The [tests] table: whatever could stop the old build stops the new one."""

import posixpath
import re
from functools import partial
from typing import Any, NamedTuple

from buildkit.adopt.importer.conditions import Point, learn
from buildkit.adopt.importer.context import Context
from buildkit.adopt.legacy.checks import MESON_TEST
from buildkit.adopt.legacy.meson_call import DH_BUILD
from buildkit.adopt.legacy.model import SIDES, Check
from buildkit.adopt.legacy.sandbox import COPY
from buildkit.adopt.legacy.sources import Place, gives

_TABLE = ("tests",)
_TIMEOUT = 3600  # the old files set none
_BASH = re.compile(r"\b(pushd|popd|source|function)\b|\[\[ |&>|<<<|\w\+=|=\(|\$\{\w+[/^,]")
# A test runs on the build, where these do not exist.
_OUT_OF_REACH = re.compile(r"RPM_(BUILD|SOURCE)_|debian/tmp|%\{?[a-z_]\w+|\bdh_\w+")
_SELECTION = re.compile(r"--(suite|no-suite|setup|num-processes|wrapper)[ =]([\w:.,/-]+)")


class _Command(NamedTuple):
    run: str
    folder: str
    env: tuple[tuple[str, str], ...]


def write_tests(context: Context) -> set[str]:
    """Returns the packaging's statements that the table stands for."""
    checks = {
        point: [_steady(context, point, c) for c in one.checks if _is_reachable(context, point, c)]
        for point, one in context.seen.items()
    }
    shared = _shared_variables(checks)
    commands = _commands(context, checks, shared)
    on_meson = {point for point, found in checks.items() if any(not one.run for one in found)}
    if not commands and not on_meson:
        context.document.set(_TABLE, {"enabled": False})
        context.document.comment(_TABLE, ("enabled",), "The old packaging ran no test.")
        return set()
    builds = dict.fromkeys(_build_folder(context, p) for ps in commands.values() for p in ps)
    first = next(point for point, found in checks.items() if found)
    values = {
        "env": {name: _value(context, first, text) for name, text in shared.items()},
        "build-link": [folder for folder in builds if "*" not in folder and folder != "."],
    }
    context.document.set(_TABLE, values | _meson_arguments(context))
    _write_commands(context, commands)
    _mark_meson_tests(context, on_meson)
    return {
        line.strip()
        for found in checks.values()
        for check in found
        for statement in check.statements
        for line in statement.split("\n")
        if check.run or line.removeprefix("export ").partition("=")[0] in shared
    }


def _steady(context: Context, point: Point, check: Check) -> Check:
    """Without the variables that each build computed anew."""
    computed = context.existing.sides[point.format].computed
    return check._replace(env=tuple(v for v in check.env if not computed.has_variable(v[0])))


def _is_reachable(context: Context, point: Point, check: Check) -> bool:
    if not _OUT_OF_REACH.search(re.sub(r"'[^']*'", "", check.run)):
        return True
    source = context.existing.sides[point.format].source
    lines = (n for n, _, text in source.statements() if gives(text, check.statements[-1]))
    message = "this check needs more than the build, and no longer stops one"
    context.document.mark(_TABLE, (), message, [Place(source.path, next(lines, 1))])
    return False


def _shared_variables(checks: dict[Point, list[Check]]) -> dict[str, str]:
    """Those with one value, which meson's tests have, or all tests of a format."""
    values: dict[str, set[str]] = {}
    wanted: set[str] = set()
    for format in SIDES:
        own = [
            check for point, found in checks.items() if point.format == format for check in found
        ]
        for check in own:
            for name, value in check.env:
                values.setdefault(name, set()).add(value)
                if not check.run or all((name, value) in other.env for other in own):
                    wanted.add(name)
    return {name: min(found) for name, found in values.items() if name in wanted and len(found) < 2}


def _commands(
    context: Context, checks: dict[Point, list[Check]], shared: dict[str, str]
) -> dict[_Command, set[Point]]:
    """In an order that agrees with each build's."""
    order: list[_Command] = []
    points: dict[_Command, set[Point]] = {}
    for point, found in checks.items():
        position = 0 if any(p.format == point.format for ps in points.values() for p in ps) else -1
        for check in (check for check in found if check.run):
            env = ((n, _value(context, point, text)) for n, text in check.env if n not in shared)
            command = _Command(_script(context, point, check.run), check.folder, tuple(env))
            if command not in points:
                order.insert(len(order) if position < 0 else position, command)
            points.setdefault(command, set()).add(point)
            position = order.index(command) + 1
    return {command: points[command] for command in order}


def _write_commands(context: Context, commands: dict[_Command, set[Point]]) -> None:
    names: list[str] = []
    for command, points in commands.items():
        formats = {point.format for point in points}
        terms = learn(points, context.points)
        # A switch that one side lacked must not bring it the other's tests.
        if formats != {*context.targets.values()}:
            own = tuple(name for name, format in context.targets.items() if format in formats)
            terms = [term._replace(targets=term.targets or own) for term in terms]
        name = _name(command)
        names.append(name)
        values = {
            "name": f"{name}-{names.count(name)}" if names.count(name) > 1 else name,
            "run": command.run,
            "shell": "bash" if _BASH.search(command.run) else "",
            "folder": command.folder if command.folder != "." else "",
            "env": dict(command.env),
            "timeout": _TIMEOUT,
            "when": context.when(*terms),
        }
        context.document.append((*_TABLE, "command"), values)


def _name(command: _Command) -> str:
    """After the last file that the command names, or else after its program."""
    words = re.findall(r"[^\s;&|'\"()]+", command.run.split("\n")[-1])
    words = [word for word in words if "=" not in word and re.search("[A-Za-z]", word)]
    paths = [word for word in words if "/" in word.rstrip("/")]
    programs = [word for word in words if word not in ("cd", "bash", "sh", "python3", "fi", "done")]
    if words[:1] == ["cd"]:
        programs = programs[1:]
    chosen = paths[-1] if paths else next(iter(programs), "script")
    return posixpath.splitext(posixpath.basename(chosen.rstrip("/")))[0] or "script"


def _build_folder(context: Context, point: Point) -> str:
    folders = context.seen[point].setup.folders
    return next((one for one in folders if one != context.existing.build.folder), ".")


def _places(context: Context, point: Point, build: str, source: str) -> list[tuple[str, str]]:
    """Patterns for the old build's folders, each with its new name."""
    folder = _build_folder(context, point)
    old = re.escape(folder).replace(r"\*", r"[\w-]+")
    start = rf"(?:{COPY}/|(?<![\w/.-])(?:\./)?)" if folder == DH_BUILD else f"{COPY}/"
    above = posixpath.relpath(".", context.existing.build.folder)
    top = source if above == "." else f"{source}/{above}"
    return [(rf"{start}{old}(?![\w.-])", build), (COPY, top)]


def _value(context: Context, point: Point, text: str) -> str:
    for old, new in _places(context, point, "{builddir}", "{sourcedir}"):
        text = re.sub(old, new, text)
    return text


def _script(context: Context, point: Point, script: str) -> str:
    for old, new in _places(context, point, "$BUILD_DIR", "$SOURCE_DIR"):
        script = re.sub(old, partial(_quoted, new), script)
    return script


def _quoted(variable: str, found: re.Match[str]) -> str:
    before = found.string[: found.start()].rpartition("\n")[2]
    if before.count('"') % 2:
        return variable
    return f"'\"{variable}\"'" if before.count("'") % 2 else f'"{variable}"'


def _meson_arguments(context: Context) -> dict[str, Any]:
    calls = [
        text
        for side in context.existing.sides.values()
        for _, _, text in side.source.statements()
        if MESON_TEST.search(text)
    ]
    factors = re.findall(r"\s(?:-t|--timeout-multiplier)[ =]?(\d+\.?\d*)", " ".join(calls))
    chosen = (f"--{name}={value}" for name, value in _SELECTION.findall(" ".join(calls)))
    return {
        "timeout-multiplier": max(map(float, factors), default=0) or None,
        "args": list(dict.fromkeys(chosen)),
    }


def _mark_meson_tests(context: Context, points: set[Point]) -> None:
    """buildkit runs meson's tests in every build of both formats."""
    if points >= set(context.points):
        return
    sides, system = context.existing.sides, context.existing.build.system
    running = [format for format in sides if any(point.format == format for point in points)]
    if not running:
        message = f"the old files ran their own commands and not {system}'s tests; now both are run"
    elif len(running) < len(sides):
        message = f"only {SIDES[running[0]]} runs {system}'s tests; now both do"
    else:
        message = f"{system}'s tests were run only under a condition; now they always are"
    places = (sides[format].source.find(MESON_TEST.pattern) for format in running)
    context.document.mark(_TABLE, (), message, places)
