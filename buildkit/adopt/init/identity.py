"""The [project] table: what the project says about itself, and what is left to say."""

import os
import re
import shutil
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from buildkit.adopt.drafting import NO_ADDRESS, NO_VERSION, package_name
from buildkit.adopt.init.inspection import Inspection
from buildkit.adopt.init.licensing import Terms
from buildkit.model.versions import as_package_version
from buildkit.system import process

_WIDTH = 78  # both linters want lines of under 80 characters


class Value(NamedTuple):
    text: str
    doubt: str = ""  # why this is only a placeholder


class Identity(NamedTuple):
    """The fields are the config's keys, with _ for -."""

    name: Value
    version: Value
    summary: Value
    description: Value
    license: Value
    license_file: Value
    copyright: Value
    maintainer: Value
    homepage: Value


def identity(folder: Path, inspection: Inspection, terms: Terms) -> Identity:
    declared, build_file = inspection.trial.declared(), inspection.system.build_file
    name = package_name(declared.name)
    urls = [declared.homepage, *_pc_fields(inspection, "URL")]
    return Identity(
        Value(name),
        _version(declared.version or _tagged_version(folder), build_file),
        *_summary([declared.description, *_pc_fields(inspection, "Description")], name),
        Value(terms.license, terms.doubt),
        Value(terms.file),
        Value("\n".join(terms.holders)),
        _maintainer(folder, name),
        Value(next((url for url in urls if re.fullmatch(r"https?://\S+", url)), "")),
    )


def _version(written: str, build_file: str) -> Value:
    if version := as_package_version(written):
        return Value(version)
    return Value(NO_VERSION, f"{build_file} gives no version, and no git tag does")


def _tagged_version(folder: Path) -> str:
    """That of the nearest tag that looks like one."""
    if not shutil.which("git"):
        return ""
    command = [
        "git",
        "describe",
        "--tags",
        "--abbrev=0",
        "--match=*[0-9].[0-9]*",
        "--match=v[0-9]*",
    ]
    for patterns in (command, [*command[:4], "--match=*[0-9]*"]):
        if tag := process.capture(patterns, cwd=folder, check=False).stdout.strip():
            return re.sub(
                r"^[A-Za-z][\w-]*?[-_/](?=v?\d+\.)", "", tag
            )  # the name before it may hold digits
    return ""


def _summary(descriptions: Sequence[str], name: str) -> tuple[Value, Value]:
    """With the description, where the project's words do not fit into one line."""
    # Left to itself, meson describes a library as "<project>: <library>".
    if said := [text for text in descriptions if " " in text and ": " not in text]:
        summary = re.sub(r"^(?i:an?|the) ", "", said[0]).rstrip(".")  # as Debian words it
        summary = summary[:1].upper() + summary[1:]
        if len(summary) <= _WIDTH:
            return Value(summary), Value("")
        short = textwrap.shorten(re.split(r"[,;.] | \(| - ", summary)[0], _WIDTH, placeholder="")
        whole = textwrap.fill(f"{summary}.", _WIDTH)
        if whole.partition("\n")[0] == short:  # which lintian takes for a mistake
            whole = textwrap.fill(f"{name}: {summary}.", _WIDTH)
        return Value(short or name, "the project's own is too long, and was cut"), Value(whole)
    return Value(f"Packages of {name}", "nothing in the project describes it"), Value("")


def _pc_fields(inspection: Inspection, name: str) -> list[str]:
    # The main module has the shortest name.
    texts = (text for _, text in sorted(inspection.pc_files().items(), key=lambda one: len(one[0])))
    found = (re.search(rf"^{name}: *([^$\n]*\S) *$", text, re.MULTILINE) for text in texts)
    return [" ".join(field[1].split()) for field in found if field]


def _maintainer(folder: Path, project: str) -> Value:
    def from_git(key: str) -> str:
        if not shutil.which("git"):
            return ""
        return process.capture(["git", "config", key], cwd=folder, check=False).stdout.strip()

    # As for Debian's own tools, DEBEMAIL may hold the name too.
    inline, _, address = os.environ.get("DEBEMAIL", "").strip().rstrip(">").rpartition("<")
    address = address or from_git("user.email")
    name = os.environ.get("DEBFULLNAME") or inline.strip() or from_git("user.name")
    name = re.sub("[<>]", "", name).strip() or f"{project} developers"
    if re.fullmatch(r"[^<>\s@]+@[^<>\s@]+", address):
        return Value(f"{name} <{address}>")
    return Value(f"{name} <{NO_ADDRESS}>", "neither DEBEMAIL nor git gives an address")
