"""Faults in how one side calls the build system."""

import re
from collections.abc import Iterator

from buildkit.adopt.audit.findings import Finding, when
from buildkit.adopt.legacy.build_files import BuildFiles
from buildkit.adopt.legacy.existing import Existing, Side
from buildkit.adopt.legacy.sources import Place
from buildkit.adopt.legacy.switches import DEFINITION
from buildkit.errors import nearest

_REFERENCE = re.compile(r"%\{?[!?]*(\w+)")
_OPTION = re.compile(r"(?<![\w-])-D\s?([\w.:-]+?)(?::[A-Z]+)?=")


def check_calls(existing: Existing) -> Iterator[Finding]:
    for side in existing.sides.values():
        seen = set()
        for scenario, evaluation in side.evaluations.items():
            where, values = when(side.describe(scenario)), dict[str, str]()
            for name, value in evaluation.setup.given:
                earlier = values.setdefault(name, value)
                if (name, earlier, value) not in seen:
                    seen.add((name, earlier, value))
                    yield from _check_option(existing.build, side, name, earlier, value, where)


def _check_option(
    build: BuildFiles, side: Side, name: str, earlier: str, value: str, where: str
) -> Iterator[Finding]:
    def found(code: str, message: str, *values: str) -> Finding:
        places = dict.fromkeys(side.place_of_option(name, one) for one in values)
        return Finding(code, f"{side.format}:{name}", message, tuple(places))

    is_unsettled = "%" in value or side.computed.option(name, value)
    if not build.knows(name):
        hint = nearest(name, build.options)
        hint = f"; {hint}" if hint.endswith("?") else ""
        yield found(
            "unknown-option", f"{build.system} declares no option {name}{where}{hint}", value
        )
    elif not (build.takes(name, value) or build.maps_old_values or is_unsettled):
        yield found("invalid-value", f"{build.system} refuses {name}={value}{where}", value)
    if build.typed(name, value) != build.typed(name, earlier):
        message = f"{name} is passed as {earlier} and then as {value}{where}"
        yield found("repeated-option", message, earlier, value)


def check_macros(existing: Existing) -> Iterator[Finding]:
    if not (side := existing.sides.get("rpm")):
        return
    bodies: dict[str, str] = {}
    places: dict[str, Place] = {}
    used: set[str] = set()
    for number, _, text in side.source.statements():
        if definition := DEFINITION.match(text.strip()):
            bodies[definition[1]] = f"{bodies.get(definition[1], '')} {definition[2]}"
            places.setdefault(definition[1], Place(side.source.path, number))
        else:
            used.update(_REFERENCE.findall(text))
    while more := {n for name in used for n in _REFERENCE.findall(bodies.get(name, ""))} - used:
        used |= more
    evaluations = side.evaluations.values()
    passed = {name for evaluation in evaluations for name in evaluation.setup.options}
    scripts = re.sub(r"(?m)^\s*#.*", "", "".join({one.script for one in evaluations}))
    lost = set(_OPTION.findall(scripts)) - passed
    for macro, body in bodies.items():
        # The compiler's -DNAME=1 looks the same, so only what the project declares counts.
        held = {name for name in _OPTION.findall(body) if existing.build.knows(name)}
        if dead := sorted(held & lost if macro in used else held):
            options, system = ", -D".join(dead), existing.build.system
            message = f"%{{{macro}}} holds -D{options}, and never reaches {system}"
            yield Finding("dead-macro", macro, message, (places[macro],))
    for scenario, evaluation in side.evaluations.items():
        for macro in _REFERENCE.findall(" ".join(evaluation.setup.words)):
            if macro in bodies:
                message = f"%{{{macro}}} is not defined{when(side.describe(scenario))}, "
                message += f"so {existing.build.system} is given its name"
                use = side.source.find(rf"%\{{?{macro}\b", start=places[macro].line + 1)
                yield Finding("undefined-macro", macro, message, (use, places[macro]))
