"""The [project] and [meson] tables."""

import posixpath
import re
from collections.abc import Iterable, Mapping

from buildkit.adopt.audit.versions import meson_minimums, project_versions
from buildkit.adopt.drafting import NO_ADDRESS, NO_LICENSE, NO_VERSION, package_name
from buildkit.adopt.importer.context import Context
from buildkit.adopt.legacy.history import deb_history, rpm_history
from buildkit.adopt.legacy.model import SIDES
from buildkit.adopt.legacy.scenarios import USUAL
from buildkit.adopt.legacy.sources import MACRO, Place
from buildkit.adopt.legacy.spec import UNKNOWN
from buildkit.facts.distros import Format
from buildkit.model.versions import Version, as_package_version
from buildkit.roots.host import sorts_below

_TABLE = ("project",)
_SHORTEST_LICENSE = 400
_PLACEHOLDERS = {
    "version": NO_VERSION,
    "license": NO_LICENSE,
    "maintainer": f"Nobody <{NO_ADDRESS}>",
}
# For each key, debian/control's field and the spec's tag.
_FIELDS: dict[str, dict[Format, str]] = {
    "name": {"deb": "source", "rpm": "name"},
    "license": {"rpm": "license"},
    "maintainer": {"deb": "maintainer", "rpm": "packager"},
    "homepage": {"deb": "homepage", "rpm": "url"},
    "section": {"deb": "section"},
}


def write_project(context: Context) -> dict[Format, str]:
    """Returns the project's name in each format."""
    existing, document = context.existing, context.document
    said = {key: _said(context, fields) for key, fields in _FIELDS.items()}
    said |= _release(context)
    first = {key: next((text for text, _ in values.values()), "") for key, values in said.items()}
    name = package_name(first["name"])
    versions = project_versions(existing)
    version = _highest(as_package_version(one.version) for one in versions)
    rpm_name = said.pop("name").get("rpm", (name,))[0]
    # rpm's first release is often 0, which Debian does not allow. 1 sorts above it in both.
    revision = _highest(text for text, _ in said["revision"].values() if text != "0") or "1"
    binaries = list(context.seen[context.points[0]].binaries.values())
    authors = (
        [record.author for record in rpm_history(existing.spec.source)] if existing.spec else []
    )
    contacts = (
        text for text in (first["maintainer"], *authors) if re.fullmatch(r"[^<>]+ <\S+@\S+>", text)
    )
    values = {
        "name": name,
        "rpm-name": rpm_name if rpm_name != name else "",
        "version": version,
        "revision": revision if revision != "1" else "",
        "epoch": int(first["epoch"] or 0) or None,
        "summary": binaries[0].summary if binaries else name,
        "license": first["license"] or " AND ".join(existing.build.declared.get("license", ())),
        "license-file": _license_file(context),
        "maintainer": next(contacts, ""),
        "homepage": first["homepage"] if re.fullmatch(r"\w+://\S+", first["homepage"]) else "",
        "source": existing.build.folder if existing.build.folder != "." else "",
        "build-system": "cmake" if existing.build.system == "cmake" else "",
        "section": first["section"].rpartition("/")[2] if first["section"] != "libs" else "",
        "debug-packages": None if _debug_packages(context) else False,
        "unmanaged": _unmanaged(context, rpm_name),
    }
    document.set(
        _TABLE, {key: value or _PLACEHOLDERS.get(key, value) for key, value in values.items()}
    )
    for key in _PLACEHOLDERS:
        if not values[key]:
            document.mark(_TABLE, (key,), f"no file gives the {key}; this is a placeholder", ())
    for key, stated in said.items():
        if len({text for text, _ in stated.values()}) > 1:
            both = " and ".join(f"{text} in {SIDES[side]}" for side, (text, _) in stated.items())
            places = (place for _, place in stated.values())
            used = "highest" if key in ("revision", "epoch") else "first"
            document.mark(_TABLE, (key,), f"the {key} is {both}; the {used} is used", places)
    for finding in context.findings("version"):
        context.mark(_TABLE, ("version",), finding, "the highest is used")
    for finding in context.findings("license"):
        context.mark(_TABLE, ("license",), finding, f"{values['license']} is used")
    if context.findings("padded-version"):
        document.comment(_TABLE, ("version",), "Without its last 0, this would be a downgrade.")
    _mark_downgrade(context, Version(version or NO_VERSION, revision, int(first["epoch"] or 0)))
    if minimums := meson_minimums(existing):
        document.set(
            (existing.build.system,),
            {"version": f">= {max(minimums, key=lambda m: m.numbers).version}"},
        )
    for finding in context.findings("meson-version", "newer-meson"):
        context.mark((existing.build.system,), ("version",), finding, "the highest is used")
    return {"deb": name, "rpm": rpm_name}


def _highest(versions: Iterable[str]) -> str:
    highest = ""
    for version in filter(None, versions):
        if not highest or sorts_below(Version(highest).upstream, Version(version).upstream):
            highest = version
    return highest


def _mark_downgrade(context: Context, version: Version) -> None:
    debian = context.existing.debian
    for top in deb_history(debian.changelog)[:1] if debian else ():
        if sorts_below(version.full, top.version):
            message = f"{version.full} would be a downgrade from {top.version}; raise the version "
            context.document.mark(_TABLE, ("version",), message + "or the epoch", [top.place])


def _said(context: Context, fields: Mapping[Format, str]) -> dict[Format, tuple[str, Place]]:
    existing = context.existing
    files = {
        "deb": existing.debian and existing.debian.in_force[USUAL["deb"].target],
        "rpm": existing.spec and existing.spec.source,
    }
    return {
        format: (text, file.find(rf"(?i)^{field}\s*:"))
        for format, field in fields.items()
        if (file := files[format]) and (text := existing.sides[format].usual.fields.get(field, ""))
        if UNKNOWN not in text
    }


def _release(context: Context) -> dict[str, dict[Format, tuple[str, Place]]]:
    revisions, epochs = _said(context, {"rpm": "release"}), _said(context, {"rpm": "epoch"})
    if "rpm" in revisions:
        text, place = revisions["rpm"]
        revisions["rpm"] = as_package_version(MACRO.sub("", text)).replace("-", ".") or "1", place
    debian = context.existing.debian
    for top in deb_history(debian.changelog)[:1] if debian else ():
        epoch, _, version = top.version.rpartition(":")
        if "-" in version:
            revisions = {"deb": (version.rpartition("-")[2], top.place), **revisions}
        if epoch or epochs:
            rpm = epochs.get("rpm", ("0", top.place))
            sides: list[tuple[Format, tuple[str, Place]]] = [("deb", (epoch or "0", top.place))]
            sides += [("rpm", rpm)] if context.existing.spec else []
            # A lower epoch would make the next version a downgrade.
            epochs = dict(sorted(sides, key=lambda side: -int(side[1][0])))
    return {"revision": revisions, "epoch": epochs}


def _license_file(context: Context) -> str:
    marks = (
        b.marks.get("license", "") for one in context.seen.values() for b in one.binaries.values()
    )
    files = dict.fromkeys(" ".join(marks).split())
    found = [file for file in files if context.existing.inputs.exists(file) and file[0] != "/"]
    for file in found[1:]:
        assert context.existing.spec
        place = context.existing.spec.source.find(rf"%license.*{re.escape(file)}")
        context.document.leave_out(f"the second licence file {file}", place)
    return found[0] if found and found[0] not in ("LICENSE", "COPYING") else ""


def _debug_packages(context: Context) -> bool:
    existing = context.existing
    offs = [
        side.source.search(r"dh_strip.*--no-(automatic-dbgsym|ddebs)")
        if side.format == "deb"
        else existing.spec
        and existing.spec.unconditional(r"%(define|global)\s+debug_package\s+%\{?nil")
        for side in existing.sides.values()
    ]
    if any(offs) and not all(offs):
        message = "only one format has debug packages; now both have"
        context.document.mark(_TABLE, (), message, (place for place in offs if place))
    return not all(offs)


def _unmanaged(context: Context, name: str) -> list[str]:
    """Files that say more than a config can."""
    inputs, spec = context.existing.inputs, context.existing.spec
    kept, copyright = [], inputs.text("debian/copyright") if context.existing.debian else ""
    # A file that neither holds a licence's text nor points to one would fail lintian.
    if copyright and (len(copyright) > _SHORTEST_LICENSE or "common-licenses" in copyright):
        kept.append("debian/copyright")
    elif copyright:
        message = "a copyright file without the licence; it is now rendered from the sources"
        context.document.leave_out(message, Place("debian/copyright"))
    for path in (
        inputs.glob(posixpath.join(posixpath.dirname(spec.source.path), "*.manifest"))
        if spec
        else ()
    ):
        plain = re.sub(r"<[!?].*?>|\s", "", inputs.text(path) or "", flags=re.DOTALL).replace(
            "'", '"'
        )
        if plain == '<manifest><request><domainname="_"/></request></manifest>':
            continue
        if path == f"packaging/{name}.manifest":
            kept.append(path)
        else:
            context.document.leave_out("a second Smack manifest", Place(path))
    return kept
