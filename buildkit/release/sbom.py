"""A release's bill of materials, in CycloneDX 1.5."""

import uuid
from collections.abc import Mapping, Sequence
from datetime import datetime, timezone
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import quote

from buildkit.model.project import Project
from buildkit.system.files import file_digest
from buildkit.verify.packages import Package, read_package

Component = dict[str, Any]
_NEEDS = ("Pre-Depends", "Depends", "Requires")


def bill_of_materials(
    project: Project, commit: str, variants: Mapping[Path, Mapping[str, Any]]
) -> dict[str, Any]:
    """`variants` holds each folder of binary packages, with its manifest."""
    components: dict[str, Component] = {}
    graph: dict[str, list[str]] = {project.name: []}
    for folder, manifest in variants.items():
        packages = [read_package(folder / package["file"]) for package in manifest["packages"]]
        for package in packages:
            own = _own(project, package, manifest)
            needed = [] if package.is_debug else _needed(package, packages, manifest)
            components |= {one["bom-ref"]: one for one in (own, *needed) if "name" in one}
            graph[own["bom-ref"]] = sorted({one["bom-ref"] for one in needed})
            graph[project.name].append(own["bom-ref"])
    identity = f"{project.name} {project.version.full} {commit}"
    tool = {"type": "application", "name": "buildkit", "version": version("nn-buildkit")}
    return {
        "bomFormat": "CycloneDX",
        "specVersion": "1.5",
        "serialNumber": uuid.uuid5(uuid.NAMESPACE_OID, identity).urn,
        "version": 1,
        "metadata": {
            "timestamp": datetime.now(timezone.utc).isoformat(timespec="seconds"),
            "tools": {"components": [tool]},
            "supplier": {"name": project.maintainer},
            "component": {
                **_library(project.name, project.name, project.version.written),
                "description": project.summary,
                "licenses": [{"expression": project.license}],
                "properties": [{"name": "buildkit:commit", "value": commit}],
            },
        },
        "components": list(components.values()),
        "dependencies": [{"ref": ref, "dependsOn": needs} for ref, needs in graph.items()],
    }


def _library(reference: str, name: str, version: str = "") -> Component:
    known = {"version": version} if version not in ("", "unknown") else {}
    return {"type": "library", "bom-ref": reference, "name": name, **known}


def _reference(package: Package, manifest: Mapping[str, Any]) -> str:
    return f"{manifest['variant']}/{package.file.name}"


def _own(project: Project, package: Package, manifest: Mapping[str, Any]) -> Component:
    distro, format = manifest["distro"], package.file.suffix[-3:]
    epoch, _, number = (
        package.version.rpartition(":") if format == "rpm" else ("", "", package.version)
    )
    purl = f"pkg:{format}/{distro}/{quote(package.name)}@{quote(number, safe=':')}"
    purl += (
        f"?arch={package.arch}&distro={distro}-{manifest['release']}"
        + f"&epoch={epoch}" * bool(epoch)
    )
    return {
        **_library(_reference(package, manifest), package.name, package.version),
        "purl": purl,
        "licenses": [{"expression": project.license}],
        "hashes": [{"alg": "SHA-256", "content": file_digest(package.file)}],
    }


def _needed(
    package: Package, siblings: Sequence[Package], manifest: Mapping[str, Any]
) -> list[Component]:
    """What it depends on, and what meson found for the build: that may have been compiled in."""

    def name(clause: str) -> str:
        return clause.split()[0]

    providers = {
        name(provided): _reference(sibling, manifest)
        for sibling in siblings
        for provided in (sibling.name, *sibling.relations.get("Provides", ()))
    }
    system = f"{manifest['distro']}-{manifest['release']}"
    needed: list[Component] = []
    for clause in (clause for kind in _NEEDS for clause in package.relations.get(kind, ())):
        if name(clause) in providers:
            needed.append({"bom-ref": providers[name(clause)]})
        else:
            needed.append({**_library(f"{system}/{clause}", name(clause)), "description": clause})
    found = manifest["meson"]["dependencies"].items()
    return needed + [_library(f"{system}/meson/{n}@{v}", n, v) for n, v in found]
