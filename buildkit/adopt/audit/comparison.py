"""The options of one side against those of the other."""

from collections.abc import Iterator
from typing import NamedTuple

from buildkit.adopt.audit.findings import Finding, listing, when
from buildkit.adopt.legacy.build_files import Values
from buildkit.adopt.legacy.existing import Existing, Side
from buildkit.adopt.legacy.model import SIDES, Evaluation
from buildkit.adopt.legacy.scenarios import USUAL
from buildkit.adopt.legacy.sources import Place
from buildkit.buildsystems.meson.system import Meson
from buildkit.facts.arches import ARCHES
from buildkit.model.project import OptionValue


class _Effect(NamedTuple):
    off: Values
    on: Values

    def of(self, option: str) -> tuple[str, str]:
        return spelt(self.off.get(option)), spelt(self.on.get(option))

    @property
    def changed(self) -> list[str]:
        return [name for name in {**self.off, **self.on} if self.off.get(name) != self.on.get(name)]


def spelt(value: OptionValue | None) -> str:
    return "unset" if value is None else Meson().argument("", value).partition("=")[2] or "''"


def compare_options(existing: Existing) -> Iterator[Finding]:
    deb, rpm = existing.sides["deb"], existing.sides["rpm"]
    differences: dict[str, dict[str, tuple[str, str]]] = {}
    compared = [(a, one, other) for a in ARCHES if (one := deb.at(a)) and (other := rpm.at(a))]
    for arch, *evaluations in compared:
        both = _Effect(*(existing.build.comparable(one.setup) for one in evaluations))
        for name in both.changed:
            if _is_computed(existing, name, *evaluations):
                continue
            differences.setdefault(name, {})[arch] = both.of(name)
    for name, by_arch in differences.items():
        values = next(iter(by_arch.values()))
        arches = [arch for arch in by_arch if by_arch[arch] == values]
        message = f"{name} is {values[0]} in {deb.source.path} and {values[1]} in the spec"
        message += when(listing(arches)) if len(arches) < len(compared) else ""
        yield Finding("option-differs", name, message, _places(existing, name, values))


def _is_computed(existing: Existing, option: str, *evaluations: Evaluation) -> bool:
    """Then the value that it has here says nothing of the one in a real build."""
    return any(
        "%{" in value or existing.sides[one.scenario.format].computed.option(option, value)
        for one in evaluations
        if (value := one.setup.options.get(option)) is not None
    )


def compare_switches(existing: Existing) -> Iterator[Finding]:
    deb, rpm = existing.sides["deb"], existing.sides["rpm"]
    for name in {**deb.switches, **rpm.switches}:
        if name in deb.switches and name in rpm.switches:
            for arch in ARCHES:
                yield from _compare_effects(existing, name, arch)
            yield from _compare_zeroes(existing, name)
            continue
        side = deb if name in deb.switches else rpm
        switch, effect = side.switches[name], _effect(existing, side, name, USUAL["rpm"].arch)
        # A constant is a way of writing the spec, and nothing that a build could be given.
        if effect and effect.changed and switch.kind != "constant":
            message = f"only {SIDES[side.format]} has {switch.usage}, "
            message += f"which changes {listing(effect.changed)}"
            yield Finding("one-sided-switch", name, message, (switch.place,))


def _effect(existing: Existing, side: Side, switch: str, arch: str) -> _Effect | None:
    usual, flipped = side.at(arch), side.at(arch, switch)
    if not usual or not flipped:
        return None
    off, on = (flipped, usual) if side.switches[switch].default else (usual, flipped)
    return _Effect(existing.build.comparable(off.setup), existing.build.comparable(on.setup))


def _compare_effects(existing: Existing, switch: str, arch: str) -> Iterator[Finding]:
    deb, rpm = (_effect(existing, side, switch, arch) for side in existing.sides.values())
    if not deb or not rpm:
        return
    where = when(arch) if arch != USUAL["rpm"].arch else ""
    for name in dict.fromkeys(deb.changed + rpm.changed):
        if deb.of(name) == rpm.of(name):
            continue
        message = f"{switch} {_action(name, *rpm.of(name))} in the spec and "
        message += f"{_action('it', *deb.of(name))} in debian/rules{where}"
        places = _places(existing, name, (deb.of(name)[1], rpm.of(name)[1]))
        places += tuple(side.switches[switch].place for side in existing.sides.values())
        opposite = deb.of(name) == rpm.of(name)[::-1]
        code = "opposite-switch" if opposite else "switch-differs"
        yield Finding(code, f"{switch}:{name}", message, places)


def _action(option: str, off: str, on: str) -> str:
    if off == on:
        return f"leaves {option} {on}"
    state = {"true": "on", "enabled": "on", "false": "off", "disabled": "off"}.get(on)
    return f"turns {option} {state}" if state else f"sets {option} to {on}"


def _compare_zeroes(existing: Existing, switch: str) -> Iterator[Finding]:
    means_on = {}
    for format, side in existing.sides.items():
        zero = side.evaluations.get(USUAL[format]._replace(zeroed=switch))
        one = side.at(USUAL[format].arch, switch)
        if zero and one and _outcome(one) != _outcome(side.usual):
            means_on[format] = _outcome(zero) == _outcome(one)
    if len({*means_on.values()}) == 2:
        on, off = sorted(means_on, key=means_on.__getitem__, reverse=True)
        sides = existing.sides[on], existing.sides[off]
        message = f"{sides[0].switches[switch].word}=0 means on to {sides[0].source.path} "
        message += f"and off to {sides[1].source.path}"
        yield Finding(
            "zero-switch", switch, message, tuple(s.switches[switch].place for s in sides)
        )


def _outcome(evaluation: Evaluation) -> object:
    return evaluation.setup.options, [*evaluation.binaries], evaluation.script


def _places(existing: Existing, option: str, values: tuple[str, str]) -> tuple[Place, ...]:
    sides = zip(existing.sides.values(), values, strict=True)
    return tuple(side.place_of_option(option, value) for side, value in sides)
