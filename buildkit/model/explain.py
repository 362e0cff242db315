"""Resolved values, each with the place that it came from."""

from collections.abc import Mapping
from typing import NamedTuple

from buildkit.model.conditions import If, Variant, holding
from buildkit.model.project import Dependency, Project


class Value(NamedTuple):
    value: object
    origin: str


Values = dict[str, Value | list[Value]]


def _keyed(project: Project, table: str, values: Mapping[str, object]) -> Values:
    keys = {f"{table}.{name}": value for name, value in values.items()}
    return {
        key: Value(value, project.origins.get(key, "buildkit.toml")) for key, value in keys.items()
    }


def project_values(project: Project) -> Values:
    plain = "name summary description license license-file copyright homepage maintainer source"
    plain += " version-file section debug-packages templates"
    own = {name: getattr(project, name.replace("-", "_")) for name in plain.split()}
    version = project.version
    own |= {"version": version.written, "revision": version.revision, "epoch": version.epoch}
    values = _keyed(project, "project", {name: value for name, value in own.items() if value != ""})
    for name, target in project.targets.items():
        facts = {"distro": target.distro_name, "release": target.release}
        values |= _keyed(
            project, f"targets.{name}", facts | {"arch": [a.name for a in target.arches]}
        )
    for name, feature in project.features.items():
        values |= _keyed(project, f"features.{name}", {"default": feature.default})
    tests = {
        "enabled": project.tests.enabled,
        "timeout-multiplier": project.tests.timeout_multiplier,
    }
    return values | _keyed(project, "tests", tests)


def options(project: Project, variant: Variant) -> Values:
    own_file: Values = {
        n: Value(o.default, "the project's options file") for n, o in project.options.items()
    }
    return own_file | {n: Value(s.value, s.origin) for n, s in project.options_for(variant).items()}


def packages(project: Project, variant: Variant) -> Values:
    values: Values = {"build-deps": _dependencies(project.build_deps, variant)}
    for package in project.packages_for(variant):
        key = f"packages.{package.key}"
        own = {
            "name": package.names[variant.target.format],
            "summary": package.summary,
            "section": package.section,
            "arch-independent": package.arch_independent,
        }
        values |= _keyed(project, key, own)
        rules = holding(package.files, variant)
        values[f"{key}.files"] = [Value(str(p), rule.origin) for rule in rules for p in rule.value]
        for relation, items in package.relations.items():
            values[f"{key}.{relation.replace('_', '-')}"] = _dependencies(items, variant)
    return {name: value for name, value in values.items() if value}


def _dependencies(items: tuple[If[Dependency], ...], variant: Variant) -> list[Value]:
    def spelt(name: str, bounds: tuple[tuple[str, str], ...], sibling: str) -> str:
        versions = "= this version" if sibling else ", ".join(map(" ".join, bounds))
        return f"{name} {versions}".strip()

    return [
        Value(" | ".join(spelt(*one) for one in alternatives), item.origin)
        for item in holding(items, variant)
        if (alternatives := item.value.get(variant.target.format))
    ]
