"""A release's bill of materials, in CycloneDX 1.5."""

import posixpath
import re
import uuid
from collections.abc import Mapping, Sequence
from datetime import datetime, timezone
from importlib.metadata import version
from pathlib import Path
from typing import Any

from buildkit.facts.distros import DISTROS
from buildkit.formats import FORMATS
from buildkit.formats.base import Reader
from buildkit.model.binaries import BinaryPackage
from buildkit.model.licenses import Bundled
from buildkit.model.manifest import Manifest
from buildkit.model.pins import Pin
from buildkit.model.project import PATCHES, Project
from buildkit.system.files import file_digest
from buildkit.verify.packages import read_package

Component = dict[str, Any]


def bill_of_materials(project: Project, commit: str, variants: Mapping[Path, Manifest]) -> object:
    """`variants` holds each folder of binary packages, with its manifest."""
    components: dict[str, Component] = {}
    graph: dict[str, list[str]] = {project.name: []}
    for folder, manifest in variants.items():
        reader = FORMATS[DISTROS[manifest.distro].format].reader
        packages = [read_package(reader, folder / one.file) for one in manifest.packages]
        for package in packages:
            own = _own(project, package, manifest, reader)
            required = [] if package.is_debug else _required(package, packages, manifest)
            components |= {one["bom-ref"]: one for one in (own, *required) if "name" in one}
            graph[own["bom-ref"]] = sorted({one["bom-ref"] for one in required})
            graph[project.name].append(own["bom-ref"])
    pinned = {one["bom-ref"]: one for one in map(_pinned, project.all_pins)}
    components |= pinned
    graph[project.name] += pinned
    for bundled in map(_bundled, project.bundled):
        components[bundled["bom-ref"]] = bundled
        graph[project.name].append(bundled["bom-ref"])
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
                "copyright": project.copyright,
                "properties": [{"name": "buildkit:commit", "value": commit}],
                **_pedigree(project),
            },
        },
        "components": list(components.values()),
        "dependencies": [{"ref": ref, "dependsOn": others} for ref, others in graph.items()],
    }


def _pedigree(project: Project) -> Component:
    patches = [{"type": "unofficial", "diff": {"url": f"{PATCHES}/{n}"}} for n in project.patches]
    return {"pedigree": {"patches": patches}} if patches else {}


def _library(reference: str, name: str, version: str = "") -> Component:
    known = {"version": version} if version not in ("", "unknown") else {}
    return {"type": "library", "bom-ref": reference, "name": name, **known}


def _pinned(pin: Pin) -> Component:
    name, kind = pin.name or posixpath.basename(pin.path), "vcs" if pin.git else "distribution"
    # A URL may hold the password of a private server.
    address = re.sub(r"(?<=://)[^/@]*@|\?.*", "", pin.origin)
    component = _library(f"sources/{pin.path}@{pin.sha256 or pin.commit}", name, pin.commit)
    component["externalReferences"] = [{"type": kind, "url": address}]
    if pin.sha256:
        component["hashes"] = [{"alg": "SHA-256", "content": pin.sha256}]
    if pin.license:
        component["licenses"] = [{"expression": pin.license}]
    return component


def _bundled(bundled: Bundled) -> Component:
    first = bundled.paths[0]
    return {
        **_library(f"bundled/{first}", bundled.name, bundled.version),
        "licenses": [{"expression": bundled.license}],
        "copyright": bundled.copyright,
        "evidence": {"occurrences": [{"location": path} for path in bundled.paths]},
    }


def _reference(package: BinaryPackage, manifest: Manifest) -> str:
    return f"{manifest.variant}/{package.file.name}"


def _own(project: Project, package: BinaryPackage, manifest: Manifest, reader: Reader) -> Component:
    return {
        **_library(_reference(package, manifest), package.name, package.version),
        "purl": reader.url(package, manifest.distro, manifest.release),
        "licenses": [{"expression": project.license}],
        "hashes": [{"alg": "SHA-256", "content": file_digest(package.file)}],
    }


def _required(
    package: BinaryPackage, siblings: Sequence[BinaryPackage], manifest: Manifest
) -> list[Component]:
    """What it depends on, and what the build system found: that may have been compiled in."""

    def name(clause: str) -> str:
        return clause.split()[0]

    providers = {
        name(provided): _reference(sibling, manifest)
        for sibling in siblings
        for provided in (sibling.name, *sibling.relations.get("Provides", ()))
    }
    system = f"{manifest.distro}-{manifest.release}"
    required: list[Component] = []
    for clause in package.requirements:
        if name(clause) in providers:
            required.append({"bom-ref": providers[name(clause)]})
        else:
            required.append({**_library(f"{system}/{clause}", name(clause)), "description": clause})
    found = manifest.configured.dependencies.items()
    return required + [
        _library(f"{system}/{manifest.build_system}/{n}@{v}", n, v) for n, v in found
    ]
