"""What a failed `meson setup` lacked, and which options might do without it."""

import re
from collections.abc import Iterable
from pathlib import Path

from buildkit.adopt.init.trial import Kind, Lookup
from buildkit.model.project import Option

NO_DOWNLOAD = "subproject downloading is disabled"
_NAME = r"""\[?['"]?([^'"\s,\]]+)"""
_ERRORS: tuple[tuple[Kind, str], ...] = (
    ("python", r"is missing modules: ([\w.]+)"),
    ("module", rf"Dependency(?: lookup for)? {_NAME}.*(?:not found|failed)"),
    ("program", rf"Program(?:\(s\)| or command)? {_NAME}.*not found"),
    ("library", rf"library {_NAME}.*not found"),
    ("header", rf"header {_NAME}.*(?:not found|not usable)"),
    ("program", r"Unknown compiler\(s\): \[\['([^']+)"),
    ("program", r"^(\S+) not found$"),
)
_TOO_OLD = re.compile(r"Invalid version.*need '([^']+)' \[.*?'>=? *([\d.]+)")
_LAST_ANSWER = re.compile(
    r"^(?:(Program|Library|(?:\S+ d|D)ependency) (\S+).* found|(?:Has|Check usable) (header) "
    r'"(\S+)".*?) ?: (YES|NO)',
    re.MULTILINE,
)
_KINDS: dict[str, Kind] = {"Program": "program", "Library": "library", "header": "header"}
_OFF = ("disabled", "false", "no", "none", "off")


def lacking(output: str) -> Lookup | None:
    before, _, error = output.rpartition("ERROR: ")
    error = error.partition("\n")[0]
    if found := _TOO_OLD.search(error):
        return Lookup("module", found[1], found=True, minimum=found[2])
    for kind, pattern in _ERRORS:
        if found := re.search(pattern, error):
            return Lookup(
                kind, found[1].rpartition("/")[2] if kind == "program" else found[1], False
            )
    # A project's own error(), or a wrap, follows the lookup that failed and names it.
    last = "\n".join(before.splitlines()[-4:])
    for *words, answer in reversed(_LAST_ANSWER.findall(before)):
        label, name = filter(None, words)
        stem = re.sub(r"^lib|[-\d.]*$|\.h$", "", name.lower())
        is_cause = name in last if NO_DOWNLOAD in error else stem in error.lower()
        if answer == "NO" and stem and is_cause:
            return Lookup(_KINDS.get(label, "module"), name, found=False)
    return None


def likely_switches(output: str, name: str, options: Iterable[Option], source: Path) -> list[str]:
    """As `name=value`: those named like what is missing, then those read last before the error."""
    above = _lines_above(output, source)
    stem = re.sub(r"^lib|[-\d.]*$", "", name.lower())
    ranks = {}
    for option in options:
        choices = _OFF[:1] if option.type == "feature" else option.choices
        off = "false" if option.type == "boolean" else next((c for c in _OFF if c in choices), "")
        is_named = stem in f"{option.name} {option.description}".lower()
        place = above.rfind(f"'{option.name}'")
        if off and str(option.default).lower() != off and (is_named or place >= 0):
            ranks[f"{option.name}={off}"] = (not is_named, -place)
    return sorted(ranks, key=ranks.__getitem__)


def _lines_above(output: str, source: Path) -> str:
    """Of the build file that failed and those that lead to it, the outermost first."""
    if not (found := re.search(r"^(\S*meson\.build):(\d+):\d+: ERROR", output, re.MULTILINE)):
        return ""
    file, texts = (source / found[1]).resolve(), []
    if not file.is_relative_to(source.resolve()) or not file.is_file():
        return ""
    for folder in reversed(file.relative_to(source.resolve()).parents):
        one = source / folder / "meson.build"
        lines = one.read_text("utf-8", "replace").split("\n") if one.is_file() else []
        # The call may go on for some lines after the one that meson names.
        texts += lines[: int(found[2]) + 3] if one.resolve() == file else lines
    return "\n".join(texts)
