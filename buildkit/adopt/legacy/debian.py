"""debian/, as dpkg reads its control file and as make runs its rules."""

import json
import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from buildkit.adopt.legacy.checks import (
    BUILD_VARIABLES,
    checks_of_recipe,
    statements,
)
from buildkit.adopt.legacy.meson_call import read_setup
from buildkit.adopt.legacy.model import (
    Binary,
    Check,
    Entry,
    EntryKind,
    Evaluation,
    Refused,
    Relation,
    Scenario,
    Script,
    Switch,
)
from buildkit.adopt.legacy.paths import expand_braces, install_path
from buildkit.adopt.legacy.sandbox import OWN, Call, Ran, Sandbox
from buildkit.adopt.legacy.sources import Quote, Source, gives, read
from buildkit.adopt.legacy.switches import debian_switches
from buildkit.errors import UsageError
from buildkit.facts.arches import ARCHES
from buildkit.facts.distros import DISTROS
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
    "pre-depends": "pre-depends",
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
_MAKE = "/usr/bin/make --silent --keep-going -f debian/rules SHELL=/bin/bash"
# dpkg-buildpackage cleans first, which is when rules put another control file in place.
_CLEAN = f"""printf %s "$1" >debian/control
    {_MAKE} debian/control clean {{execute_before,override,execute_after}}_dh_{{auto_,}}clean \\
        {{execute_before,override}}_dh_{{testdir,auto_configure}} >/dev/null
    cat debian/control"""
# The recipes that may test are only printed, each group after a line of its own.
_RECIPES = f"""{_MAKE} --dry-run --eval='.part%:;@:PART' --eval='override_dh_auto_test: .env' \\
    --eval='.env:;@+/usr/bin/env -0 >/tmp/exported' \\
    .part1 override_dh_auto_build{{,-arch}} execute_after_dh_auto_build .part2 build build-arch \\
    .part3 {{execute_before,override,execute_after}}_dh_auto_test{{,-arch,-indep}} 2>/dev/null
    echo :PART; /usr/bin/env -0; echo :PART; cat /tmp/exported"""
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
        others = (read(inputs, path) for path in inputs.glob("debian/*control?*"))
        self._controls = [control, *filter(None, others)]
        self.in_force: dict[str, Source] = {}  # for each target, the control file that is used
        self.switches = debian_switches(source, self._controls, other_switches)

    @property
    def names(self) -> list[str]:
        """The packages of each control file that counts."""
        text = "\n".join(file.text for file in (self.control, *self.in_force.values()))
        return list(dict.fromkeys(re.findall(r"(?im)^package:\s*(\S+)", text)))

    @property
    def copied_controls(self) -> dict[str, Source]:
        return {name: file for name, file in self.in_force.items() if file is not self.control}

    @property
    def texts(self) -> dict[str, str]:
        files = filter(None, (self.source, self.control, self.changelog))
        return {file.path: file.text for file in files}

    @property
    def fails_on_unshipped(self) -> bool:
        modern = self.control.search(r"debhelper-compat\s*\(=\s*1[3-9]")
        return bool(modern or self.source.search("--fail-missing"))

    def read_control(self, sandbox: Sandbox, scenarios: Sequence[Scenario]) -> list[Control]:
        """For all scenarios of one target at once, since perl is slow to start."""
        file = self.in_force[scenarios[0].target] = self._after_cleaning(sandbox, scenarios[0])
        wanted = [(ARCHES[one.arch].deb, self._words(one, "profile")) for one in scenarios]
        script = f'printf %s "$1" >debian/control && perl {OWN}/control.pl'
        ran = sandbox.run(script, file.text, input=json.dumps(wanted))
        if ran.failed:
            raise UsageError(f"dpkg cannot read {file.path}", detail=ran.errors)
        controls: list[Control] = json.loads(ran.output)
        return controls

    def _after_cleaning(self, sandbox: Sandbox, scenario: Scenario) -> Source:
        if not self.source.search(r"\bcontrol\b"):
            return self.control
        text = self._run(sandbox, scenario, {}, _CLEAN, self.control.text).output
        text = text.removeprefix("\ufeff") or self.control.text
        known = (file for file in self._controls if file.text.split() == text.split())
        return next(known, Source(self.control.path, text))

    def _run(
        self, sandbox: Sandbox, scenario: Scenario, variables: Mapping[str, str], *script: str
    ) -> Ran:
        profiles = self._words(scenario, "profile")
        # Debian's own profiles always come with the build option of that name.
        options = self._words(scenario, "build option") + [p for p in profiles if "." not in p]
        env = {**variables, "DEB_VENDOR": scenario.distro.title()}
        env |= {"DEB_BUILD_PROFILES": " ".join(profiles), "DEB_BUILD_OPTIONS": " ".join(options)}
        for switch in map(self.switches.__getitem__, sorted(scenario.flipped)):
            env |= {switch.word: switch.value} if switch.kind == "variable" else {}
        if scenario.zeroed:
            env[self.switches[scenario.zeroed].word] = "0"
        codename = DISTROS[scenario.distro].codenames[scenario.release]
        return sandbox.run(*script, env=env, codename=codename)

    def evaluate(self, sandbox: Sandbox, scenario: Scenario, control: Control) -> Evaluation:
        script = f'{_MAKE} "$@" >/dev/null; calls=$(</tmp/calls); {_RECIPES}\n'
        script += 'printf %s "$calls" >/tmp/calls'
        ran = self._run(sandbox, scenario, control["variables"], script, *_TARGETS.split())
        if stop := re.search(r"^(\S+:\d+:) \*\*\* (.*?)\.?  Stop\.$", ran.errors, re.MULTILINE):
            raise Refused(f"{stop[1]} {stop[2]}")
        binaries = (self._binary(fields, scenario, ran.calls) for fields in control["packages"])
        needs = list(_needs(control["source"], Quote(self.in_force[scenario.target])))
        by_name, checks = {one.name: one for one in binaries}, self._checks(ran.output)
        return Evaluation(scenario, control["source"], read_setup(ran), needs, by_name, checks)

    def _checks(self, printed: str) -> list[Check]:
        *recipes, before, after = printed.split(":PART\n")[1:]
        exported = (
            one.partition("=") for one in after.split("\0") if one not in before.split("\0")
        )
        env = {name: value for name, _, value in exported if not BUILD_VARIABLES.fullmatch(name)}
        found = []
        for recipe in recipes:
            lines = [line for line in statements(recipe) if "/tmp/exported" not in line]
            # An override that the rules lack falls to their catch-all target.
            if {"dh override_dh_auto_test", "dh override_dh_auto_test-arch"} <= {
                " ".join(line.split()[:2]) for line in lines
            }:
                lines.insert(0, "dh_auto_test")
            lines = [f"{line} || true" if self._may_fail(line) else line for line in lines]
            found += checks_of_recipe(lines, dict(sorted(env.items())), recipe is recipes[-1])
        return found

    def _may_fail(self, command: str) -> bool:
        lenient = (text for _, _, text in self.source.statements() if re.match(r"\t\s*@?-", text))
        return not command.startswith("dh ") and any(gives(text, command) for text in lenient)

    def file_of(self, package: str, kind: str, arch: str = "") -> Source | None:
        """As debhelper finds it: the first package may leave its name out."""
        names = [f"{package}.{kind}.{arch}", f"{package}.{kind}"]
        if package == self.names[0]:
            names.append(kind)
        return next(filter(None, (read(self.inputs, f"debian/{name}") for name in names)), None)

    def _words(self, scenario: Scenario, kind: str) -> list[str]:
        flipped = (self.switches[name] for name in sorted(scenario.flipped))
        return [switch.word for switch in flipped if switch.kind == kind]

    def _binary(self, fields: dict[str, str], scenario: Scenario, calls: list[Call]) -> Binary:
        name = fields["package"]
        control = self.in_force[scenario.target]
        quote = Quote(control, "", control.find(rf"(?i)^package:\s*{re.escape(name)}\s*$").line)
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


def _needs(fields: dict[str, str], paragraph: Quote) -> Iterator[Relation]:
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
            yield Relation(relation, alternatives, f"(= {OWN_VERSION})" in clause, quote)
