"""The options that meson would get from each side."""

from collections.abc import Iterator
from typing import NamedTuple

from buildkit.adopt.audit.comparison import spelt
from buildkit.adopt.legacy.existing import Existing, Side
from buildkit.adopt.legacy.model import Scenario
from buildkit.adopt.legacy.scenarios import USUAL
from buildkit.facts.distros import Format


class Cell(NamedTuple):
    value: str
    passed: bool  # or else it is meson's default


class Row(NamedTuple):
    when: str
    option: str
    cells: dict[Format, Cell]  # of each side that tells this scenario from the others


def option_rows(existing: Existing) -> list[Row]:
    """All that is passed by default, and for each other scenario what only it changes."""
    if existing.unread:
        return []
    cells = {
        format: {scenario: _cells(existing, side, scenario) for scenario in side.evaluations}
        for format, side in existing.sides.items()
    }
    rows: dict[tuple[str, str], Row] = {}
    for format, side in existing.sides.items():
        for scenario in side.evaluations:
            twins = {f: _twin(scenario, other) for f, other in existing.sides.items()}
            label = side.describe(scenario) or "default"
            for option in _news(cells[format], scenario):
                row = {
                    f: cells[f][twin].get(option, Cell("unset", False))
                    for f, twin in twins.items()
                    if twin in cells[f]
                }
                key = repr(twins["deb"] if len(row) == 2 else scenario)
                rows.setdefault((key, option), Row(label, option, row))
    order = list(dict.fromkeys(key for key, _ in rows))
    return [rows[key] for key in sorted(rows, key=lambda key: order.index(key[0]))]


def _cells(existing: Existing, side: Side, scenario: Scenario) -> dict[str, Cell]:
    setup = side.evaluations[scenario].setup
    values = existing.build.comparable(setup)
    names = {**dict.fromkeys(setup.options), **values}
    return {name: Cell(spelt(values[name]), name in setup.options) for name in names}


def _twin(scenario: Scenario, side: Side) -> Scenario | None:
    """The same choices on another side."""
    if scenario.format == side.format:
        return scenario
    if scenario.release != USUAL[scenario.format].release:
        return None
    base = USUAL[side.format]
    return scenario._replace(distro=base.distro, release=base.release)


def _news(cells: dict[Scenario, dict[str, Cell]], scenario: Scenario) -> Iterator[str]:
    own, base = cells[scenario], USUAL[scenario.format]
    simpler = [
        scenario._replace(arch=base.arch),
        scenario._replace(distro=base.distro, release=base.release),
        scenario._replace(zeroed=""),
        *(scenario._replace(flipped=scenario.flipped - {name}) for name in scenario.flipped),
    ]
    known = [cells[one] for one in simpler if one != scenario and one in cells] or [cells[base]]
    if scenario == base:
        yield from (name for name, cell in own.items() if cell.passed)
        return
    for name in {**own, **known[0]}:
        if all(other.get(name, [None])[0] != own.get(name, [None])[0] for other in known):
            yield name
