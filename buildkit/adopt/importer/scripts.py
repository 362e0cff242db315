"""Install and removal scripts."""

import re
import textwrap
from collections.abc import Mapping

from buildkit.adopt.document import Path
from buildkit.adopt.importer.context import Context
from buildkit.adopt.legacy.model import SIDES, Binary
from buildkit.facts.distros import Format

# The rendered scripts have these lines themselves.
_RENDERED = re.compile(
    r"(?m)\A#!.*|^\s*(#DEBHELPER#|set -e\w*|(/sbin/)?ldconfig|%\{?\??systemd_\w+.*)[ \t]*$"
    r"|^exit 0\s*\Z"
)
# What $1 is when a config's script runs.
_OCCASIONS = {
    "pre-install": "install|upgrade",
    "post-install": "configure",
    "pre-remove": "remove|0",
    "post-remove": "remove|0",
}
_IF = re.compile(r'if \[ "?\$1"? +(?:==?|-eq) +"?(\w+)"? \]\s*;?\s*then\s(.*)\sfi', re.DOTALL)
_CASE = re.compile(r'case "?\$1"? in\s(.*)\sesac', re.DOTALL)
_COMPLAINT = re.compile(r"(echo [^\n;]*[\n;]\s*)?exit 1")


def write_scripts(context: Context, table: Path, binaries: Mapping[Format, Binary]) -> None:
    document = context.document
    for key in _OCCASIONS:
        scripts = {format: b.scripts[key] for format, b in binaries.items() if key in b.scripts}
        bodies = dict.fromkeys(binaries, "")
        for format, script in scripts.items():
            if foreign := re.match(r"<lua>|#!(?!.*\b(ba|da)?sh\b).*", script.text):
                document.leave_out(f"a script for {foreign[0]}", script.quote.place)
                continue
            bodies[format] = _body(script.text, key)
            if bodies[format] and (loss := _loss(script.text, bodies[format], key)):
                document.leave_out(loss, script.quote.place)
        if len({" ".join(body.split()) for body in bodies.values()}) > 1:
            # rpm passes a number and dpkg a word, so each can keep its own.
            rpm, deb = (bodies[format] or ":" for format in ("rpm", "deb"))
            text = f'case "$1" in\n[0-9]*)\n{rpm}\n;;\n*)\n{deb}\n;;\nesac'
            document.tables[table]["scripts", key] = text
            differ = f"the {key} scripts differ"
            having = [SIDES[format] for format, body in bodies.items() if body]
            message = differ if having[1:] else f"only {having[0]} has a {key} script"
            places = (script.quote.place for script in scripts.values())
            document.mark(table, ("scripts", key), f"{message}; each keeps its own", places)
        elif text := next(iter(bodies.values())):
            document.tables[table]["scripts", key] = text


def _body(script: str, key: str) -> str:
    """Without the test for the occasion, where that is all around it."""
    text = _RENDERED.sub("", script).strip("\n")
    code = re.sub(r"\A(\s*#.*\n)+|(\n\s*#.*)+\s*\Z", "", f"{text}\n").strip()
    occasion = re.compile(_OCCASIONS[key])
    if (test := _IF.fullmatch(code)) and occasion.fullmatch(test[1]):
        text = text if re.search(r"\b(fi|else|elif)\b", test[2]) else test[2]
    elif (case := _CASE.fullmatch(code)) and "esac" not in case[1]:
        arms = (arm.partition(")") for arm in case[1].split(";;"))
        busy = [
            (words.strip().split("|"), body)
            for words, _, body in arms
            if body.strip() and not _COMPLAINT.fullmatch(body.strip())
        ]
        if not busy or (len(busy) == 1 and any(map(occasion.fullmatch, busy[0][0]))):
            text = "".join(body for _, body in busy)
    return textwrap.dedent(text.strip("\n")).strip() if code.strip() else ""


def _loss(script: str, body: str, key: str) -> str:
    if re.search(r"\b(pushd|popd|source) |\[\[ ", body):
        return f"bash for a {key} script, which is now run by sh"
    if "remove" in key and ("$1" in body or "$1" not in script):
        return f"what a {key} script did on an upgrade or a purge, where it no longer runs"
    return ""
