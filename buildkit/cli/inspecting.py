"""The verb show."""

from enum import Enum
from typing import Annotated, Any

import typer

from buildkit.cli import flags
from buildkit.system import ui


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
    chosen = flags.chosen_variants(project, target, arch, profile, on, off, everything)
    matrix = flags.chosen_variants(project, target, arch, profile, on, off, everything=True)
    sections = {
        "variants": [variant.id for variant in matrix],
        "project": explain.project_values(project),
        "options": {variant.id: explain.options(project, variant) for variant in chosen},
        "packages": {variant.id: explain.packages(project, variant) for variant in chosen},
    }
    shown: dict[str, Any] = {n: s for n, s in sections.items() if topic in (Topic.all, n)}
    if as_json:
        ui.result_json(shown)
    elif topic == Topic.variants:
        ui.result("\n".join(shown["variants"]))
    else:
        _print(shown)


def _print(shown: dict[str, Any]) -> None:
    if "variants" in shown:
        ui.table(["Variants"], ([name] for name in shown["variants"]))
        ui.result()
    tables = {"Project": shown["project"]} if "project" in shown else {}
    for topic in ("options", "packages"):
        tables |= {f"{topic.title()} of {v}": values for v, values in shown.get(topic, {}).items()}
    for title, values in tables.items():
        rows = [
            [name * (index == 0), _plain(item["value"]), item["origin"]]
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
    return first + "..." * (first != text)
