"""The verb show."""

from enum import Enum
from typing import TYPE_CHECKING, Annotated

import typer

from buildkit.cli import flags
from buildkit.system import ui

if TYPE_CHECKING:
    from buildkit.model.explain import Values


class Topic(str, Enum):
    all = "all"
    variants = "variants"
    project = "project"
    options = "options"
    packages = "packages"
    schema = "schema"


def show(
    topic: Annotated[Topic, typer.Argument(help="What to show.")] = Topic.all,
    profile: flags.Profiles = None,
    target: flags.Targets = None,
    arch: flags.Arches = None,
    on: flags.With = None,
    off: flags.Without = None,
    everything: flags.All = False,
    as_json: flags.Json = False,
) -> None:
    """Show the variants, each resolved value with its origin, or the config's JSON Schema."""
    if topic == Topic.schema:
        from buildkit.config.reference import json_schema

        ui.result_json(json_schema())
        return
    from buildkit.model import explain
    from buildkit.workspace.workspace import open_workspace

    project = open_workspace().project
    chosen = flags.Choice(target, arch, profile, on, off, everything).variants(project)
    matrix = flags.Choice(target, arch, profile, on, off, everything=True).variants(project)
    names = [variant.id for variant in matrix]
    by_variant = {
        part.value: {variant.id: values(project, variant) for variant in chosen}
        for part, values in ((Topic.options, explain.options), (Topic.packages, explain.packages))
        if topic in (Topic.all, part)
    }
    own = explain.project_values(project) if topic in (Topic.all, Topic.project) else {}
    if as_json:
        document: dict[str, object] = {"variants": names, "project": _plain_data(own)}
        document |= {part: {v: _plain_data(t[v]) for v in t} for part, t in by_variant.items()}
        ui.result_json({n: part for n, part in document.items() if topic in (Topic.all, n)})
    elif topic == Topic.variants:
        ui.result("\n".join(names))
    else:
        if topic == Topic.all:
            ui.table(["Variants"], ([name] for name in names))
            ui.result()
        if own:
            _print("Project", own)
        for part, tables in by_variant.items():
            for variant, values in tables.items():
                _print(f"{part.title()} of {variant}", values)


def _plain_data(values: "Values") -> object:
    return {
        name: [item._asdict() for item in found] if isinstance(found, list) else found._asdict()
        for name, found in values.items()
    }


def _print(title: str, values: "Values") -> None:
    rows = [
        ["" if index else name, _plain(item.value), item.origin]
        for name, found in values.items()
        for index, item in enumerate(found if isinstance(found, list) else [found])
    ]
    ui.table([title, "Value", "Origin"], rows)
    ui.result()


def _plain(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    text = ", ".join(value) if isinstance(value, list | tuple) else str(value)
    first = text.partition("\n")[0][:70]
    return first if first == text else f"{first}..."
