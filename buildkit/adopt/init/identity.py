"""The [project] table: what the project says about itself, and what is left to say."""

import os
import re
import shutil
from pathlib import Path
from typing import NamedTuple

from buildkit.adopt.drafting import NO_ADDRESS, NO_LICENSE, NO_VERSION, package_name
from buildkit.adopt.init.trial import Trial
from buildkit.model.versions import as_package_version
from buildkit.system import process


class Value(NamedTuple):
    text: str
    doubt: str = ""  # why this is only a placeholder


def identity(folder: Path, trial: Trial, declared: dict[str, object]) -> dict[str, Value]:
    """`declared` is meson's project information."""
    name = package_name(str(declared["descriptive_name"]))
    values = {
        "name": Value(name),
        "version": _version(str(declared["version"])),
        "summary": _summary(trial, name),
        "license": _license(declared.get("license")),
        "maintainer": _maintainer(folder, name),
    }
    urls = [url for url in _pc_fields(trial, "URL") if re.fullmatch(r"https?://\S+", url)]
    return values | ({"homepage": Value(urls[0])} if urls else {})


def _version(written: str) -> Value:
    if version := as_package_version(written):
        return Value(version)
    return Value(NO_VERSION, "meson.build gives no version")


def _summary(trial: Trial, name: str) -> Value:
    # Left to itself, meson describes a library as "<project>: <library>".
    said = [text for text in _pc_fields(trial, "Description") if " " in text and ": " not in text]
    if said:
        summary = re.sub(r"^(?i:an?|the) ", "", said[0]).rstrip(".")  # as Debian words it
        return Value(summary[:1].upper() + summary[1:])
    return Value(f"Packages of {name}", "nothing in the project describes it")


def _pc_fields(trial: Trial, name: str) -> list[str]:
    texts = (file.read_text(encoding="utf-8", errors="replace") for file in trial.own_pc_files())
    found = (re.search(rf"^{name}: *([^$\n]*\S) *$", text, re.MULTILINE) for text in texts)
    return [" ".join(field[1].split()) for field in found if field]


def _license(declared: object) -> Value:
    names = [name for name in declared if name != "unknown"] if isinstance(declared, list) else []
    if not names:
        return Value(NO_LICENSE, "meson.build names no license")
    doubt = "meson.build lists several; write OR if users may choose" if names[1:] else ""
    return Value(" AND ".join(f"({n})" if " " in n and names[1:] else n for n in names), doubt)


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
