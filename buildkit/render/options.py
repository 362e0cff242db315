"""The build's options in the shape that rendered files print: rows and fragments."""

import re
from typing import NamedTuple

from buildkit.buildsystems.base import BuildSystem
from buildkit.model.conditions import ALWAYS, If, Target, When, within
from buildkit.model.project import Project


class OptionTable(NamedTuple):
    rows: dict[str, list[str]]  # for each profile, the arguments that depend on nothing else
    fragments: dict[str, list[If[str]]]  # for each other option a variable; the last value wins


def option_table(project: Project, target: Target, system: BuildSystem) -> OptionTable:
    table = OptionTable({profile: [] for profile in project.profiles}, {})
    for name, settings in project.settings.items():
        layers = _effective(
            [If(system.argument(name, s.value), s.when) for s in within(settings, target)]
        )
        if all(layer.when == When(profiles=layer.when.profiles) for layer in layers):
            for profile, row in table.rows.items():
                row += [s.value for s in layers if profile in (s.when.profiles or [profile])][-1:]
            continue
        variable = "option_" + re.sub(r"\W", "_", name)
        while variable in table.fragments:
            variable += "_"
        table.fragments[variable] = layers if layers[0].when.always else [If(""), *layers]
    return table


def _effective(layers: list[If[str]]) -> list[If[str]]:
    """Without the layers that a later one hides, or that change nothing."""
    kept: list[If[str]] = []
    for layer in layers:
        if kept and _are_opposites(kept[-1].when, layer.when):
            kept = [If(kept[-1].value, ALWAYS)]
        kept = [earlier for earlier in kept if not layer.when.beyond(earlier.when).always]
        if not (len(kept) == 1 and kept[0].when.always and kept[0].value == layer.value):
            kept.append(layer)
    return kept


def _are_opposites(first: When, second: When) -> bool:
    if len(first.features) != 1 or first != When(features=first.features):
        return False
    name, on = first.features[0]
    return second == When(features=((name, not on),))
