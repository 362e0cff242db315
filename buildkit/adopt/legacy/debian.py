"""debian/, as dpkg reads its control file and as make runs its rules."""

import json
import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from buildkit.adopt.legacy.meson_call import read_setup
from buildkit.adopt.legacy.model import (
    Binary,
    Entry,
    EntryKind,
    Evaluation,
    Need,
    Refused,
    Scenario,
    Script,
    Switch,
)
from buildkit.adopt.legacy.paths import expand_braces, install_path
from buildkit.adopt.legacy.sandbox import OWN, Call, Sandbox
from buildkit.adopt.legacy.sources import Quote, Source, read
from buildkit.adopt.legacy.switches import debian_switches
from buildkit.errors import UsageError
from buildkit.facts.arches import ARCHES
from buildkit.model.conditions import Bound
from buildkit.model.paths import InstallPath
from buildkit.render import changelog
from buildkit.system.inputs import Inputs

SCRIPTS = {
    "preinst": "pre-install",
    "postinst": "post-install",
    "prerm": "pre-remove",
    "postrm": "post-remove",
}
RELATIONS = {
    "build-depends": "build-deps",
    "build-depends-arch": "build-deps",
    "build-depends-indep": "build-deps",
    "depends": "depends",
    "pre-depends": "depends",
    "recommends": "recommends",
    "provides": "provides",
    "conflicts": "conflicts",
    "breaks": "conflicts",
    "replaces": "replaces",
}
OWN_VERSION = "0OWN"  # what control.pl puts for a substitution variable
# dh itself is not run, so make is asked for the targets that dh would call, and then for `build`.
_TARGETS = """execute_before_dh_auto_configure override_dh_auto_configure
    override_dh_auto_configure-arch execute_after_dh_auto_configure override_dh_auto_build
    override_dh_install execute_after_dh_install build"""
_MAKE = '/usr/bin/make --silent --keep-going -f debian/rules SHELL=/bin/bash "$@" >/dev/null'
_CLAUSE = re.compile(r"(\S+)(?: \((\S+) (\S+)\))?")

Control = dict[str, Any]  # see control.pl


class Debian:
    def __init__(
        self, inputs: Inputs, source: Source, other_switches: Mapping[str, Switch]
    ) -> None:
        if not (control := read(inputs, "debian/control")):
            raise UsageError("debian/control is missing")
        self.inputs, self.source, self.control = inputs, source, control
        self.changelog = read(inputs, changelog.PATH)
        self.switches = debian_switches(source, control, other_switches)
        self.names = re.findall(r"^package:\s*(\S+)", control.text, re.MULTILINE | re.IGNORECASE)

    @property
    def texts(self) -> dict[str, str]:
        files = filter(None, (self.source, self.control, self.changelog))
        return {file.path: file.text for file in files}

    @property
    def fails_on_unshipped(self) -> bool:
        modern = self.control.search(r"debhelper-compat\s*\(=\s*1[3-9]")
        return bool(modern or self.source.search("--fail-missing"))

    def read_control(self, sandbox: Sandbox, scenarios: Sequence[Scenario]) -> list[Control]:
        """For all scenarios at once, since perl is slow to start."""
        wanted = [(ARCHES[one.arch].deb, self._words(one, "profile")) for one in scenarios]
        ran = sandbox.run(f"perl {OWN}/control.pl", input=json.dumps(wanted))
        if ran.failed:
            raise UsageError("dpkg cannot read debian/control", detail=ran.errors)
        controls: list[Control] = json.loads(ran.output)
        return controls

    def evaluate(self, sandbox: Sandbox, scenario: Scenario, control: Control) -> Evaluation:
        profiles = self._words(scenario, "profile")
        # Debian's own profiles always come with the build option of that name.
        options = self._words(scenario, "build option") + [p for p in profiles if "." not in p]
        env = {**control["variables"], "DEB_VENDOR": scenario.distro.title()}
        env |= {"DEB_BUILD_PROFILES": " ".join(profiles), "DEB_BUILD_OPTIONS": " ".join(options)}
        for switch in map(self.switches.__getitem__, sorted(scenario.flipped)):
            env |= {switch.word: switch.value} if switch.kind == "variable" else {}
        if scenario.zeroed:
            env[self.switches[scenario.zeroed].word] = "0"
        ran = sandbox.run(_MAKE, *_TARGETS.split(), env=env)
        if stop := re.search(r"^(\S+:\d+:) \*\*\* (.*?)\.?  Stop\.$", ran.errors, re.MULTILINE):
            raise Refused(f"{stop[1]} {stop[2]}")
        binaries = (self._binary(fields, scenario, ran.calls) for fields in control["packages"])
        needs = list(_needs(control["source"], Quote(self.control)))
        return Evaluation(
            scenario, control["source"], read_setup(ran), needs, {one.name: one for one in binaries}
        )

    def file_of(self, package: str, kind: str, arch: str = "") -> Source | None:
        """As debhelper finds it: the first package may leave its name out."""
        names = [f"{package}.{kind}.{arch}", f"{package}.{kind}"]
        names += [kind] * (package == self.names[0])
        return next(filter(None, (read(self.inputs, f"debian/{name}") for name in names)), None)

    def _words(self, scenario: Scenario, kind: str) -> list[str]:
        flipped = (self.switches[name] for name in sorted(scenario.flipped))
        return [switch.word for switch in flipped if switch.kind == kind]

    def _binary(self, fields: dict[str, str], scenario: Scenario, calls: list[Call]) -> Binary:
        name = fields["package"]
        line = self.control.find(rf"(?i)^package:\s*{re.escape(name)}\s*$").line
        quote = Quote(self.control, "", line)
        summary, _, description = fields.get("description", "").replace("${}", "$").partition("\n")
        scripts = {
            key: Script(file.text, Quote(file))
            for script, key in SCRIPTS.items()
            if (file := self.file_of(name, script))
        }
        entries = list(self._entries(name, scenario, calls))
        if len(self.names) == 1 and not any(entry.kind == "file" for entry in entries):
            entries.append(Entry(InstallPath("root"), "file", quote))  # it gets all there is
        independent, needs = fields["architecture"] == "all", list(_needs(fields, quote))
        section = fields.get("section", "")
        return Binary(
            name, summary, description, section, independent, needs, entries, scripts, {}, quote
        )

    def _entries(self, name: str, scenario: Scenario, calls: list[Call]) -> Iterator[Entry]:
        for words, quote in self._lines(name, "install", scenario):
            yield from self._installed(words, quote)
        for call in calls:
            if call.tool == "dh_install" and {f"-p{name}", f"--package={name}"} & {*call.words}:
                words = [word for word in call.words if not word.startswith("-")]
                yield from self._installed(words, Quote(self.source, "dh_install"))
        for words, quote in self._lines(name, "links", scenario):
            for to, link in zip(words[::2], words[1::2], strict=False):
                yield Entry(install_path(link), "link", quote, to)
        for words, quote in self._lines(name, "manpages", scenario):
            for word in words:
                page = f"man{word.rpartition('.')[2][:1]}/{posixpath.basename(word)}"
                kind: EntryKind = "file" if "usr/share/man/" in word else "copied"
                yield Entry(InstallPath("mandir", page), kind, quote, word)
        for words, quote in self._lines(name, "conffiles", scenario):
            yield Entry(install_path(words[-1]), "config", quote)
        if unit := self.file_of(name, "service"):
            yield Entry(InstallPath("unitdir", f"{name}.service"), "copied", Quote(unit), unit.path)

    def _installed(self, words: list[str], quote: Quote) -> Iterator[Entry]:
        if words[1:2] == ["=>"]:
            yield Entry(install_path(words[-1]), "copied", quote, words[0])
            return
        for glob in (glob for word in words[:-1] or words for glob in expand_braces(word)):
            glob = re.sub(r"^/?debian/tmp/", "", glob)
            if words[1:]:
                path = install_path(f"{words[-1]}/{posixpath.basename(glob.rstrip('/'))}")
                yield Entry(path, "copied", quote, glob)
            else:
                yield Entry(install_path(glob), "file", quote)

    def _lines(self, name: str, kind: str, scenario: Scenario) -> Iterator[tuple[list[str], Quote]]:
        """The words of a debhelper list. Of an executable one, dh-exec's filters are applied."""
        arch = ARCHES[scenario.arch].deb
        if not (file := self.file_of(name, kind, arch)):
            return
        holding = {arch, "any", "linux-any", *self._words(scenario, "profile")}
        for number, line in file.lines.items():
            filters = r"(?:^|\s)[\[<]([^\]>]*)[\]>](?=\s|$)" if "dh-exec" in file.text else "$^"
            if all(_allows(words.split(), holding) for words in re.findall(filters, line)):
                yield re.sub(filters, " ", line).split(), Quote(file, "", number)


def _allows(words: list[str], holding: set[str]) -> bool:
    wanted = {word for word in words if word[0] != "!"}
    return not holding & {word[1:] for word in {*words} - wanted} and bool(
        holding & wanted or not wanted
    )


def _needs(fields: dict[str, str], paragraph: Quote) -> Iterator[Need]:
    for field, relation in RELATIONS.items():
        for clause in filter(None, fields.get(field, "").split(", ")):
            alternatives = tuple(
                (
                    name,
                    Bound(operator.replace("<<", "<").replace(">>", ">"), version)
                    if version
                    else None,
                )
                for name, operator, version in (
                    _CLAUSE.findall(one)[0] for one in clause.split("|")
                )
            )
            after = Quote(paragraph.source, field.title(), paragraph)
            quote = Quote(paragraph.source, alternatives[0][0], after)
            yield Need(relation, alternatives, f"(= {OWN_VERSION})" in clause, quote)
