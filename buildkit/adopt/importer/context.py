"""What every part of an import works from: the evaluations as points, and the config so far."""

import re
from collections.abc import Iterator
from typing import Any

from buildkit.adopt.audit.findings import Finding
from buildkit.adopt.audit.report import findings_of
from buildkit.adopt.document import Path
from buildkit.adopt.importer.conditions import Point, Term, one_or_all, when_table
from buildkit.adopt.importer.remarks import AnnotatedDocument
from buildkit.adopt.legacy.existing import Existing, Side
from buildkit.adopt.legacy.macros import PLACEHOLDER
from buildkit.adopt.legacy.model import SIDES, Evaluation, Scenario, Switch
from buildkit.adopt.legacy.switches import TIZEN, value_when_on
from buildkit.facts.distros import DISTROS

_FOR_DEVELOPERS = re.compile(r"test|check|debug|cov|san$|(^|_)ci($|_)")


class Context:
    def __init__(self, existing: Existing) -> None:
        self.existing, self.document = existing, AnnotatedDocument()
        self._findings = findings_of(existing)
        self.switches = {
            name: switch
            for side in existing.sides.values()
            for name, switch in side.switches.items()
            if self._is_carried(switch) and any(_matters(s, name) for s in existing.sides.values())
        }
        self.seen: dict[Point, Evaluation] = {}
        scenarios = [(s, side) for side in existing.sides.values() for s in side.evaluations]
        for scenario, side in sorted(scenarios, key=lambda pair: len(pair[0].flipped)):
            if not scenario.zeroed and scenario.flipped <= self.switches.keys():
                self.seen[self._point(scenario, side)] = side.evaluations[scenario]
        self.points = list(self.seen)
        self.targets = {point.target: point.format for point in self.points}
        self.profiles = self._profiles()

    def findings(self, *codes: str) -> list[Finding]:
        return [finding for finding in self._findings if finding.code in codes]

    def mark(self, table: Path, key: Path, finding: Finding, outcome: str) -> None:
        self.document.mark(table, key, f"{finding.message}; {outcome}", finding.places)

    def when(self, *alternatives: Term) -> Any:
        return one_or_all([when_table(term, self.profiles, self.targets) for term in alternatives])

    def with_macros(self, text: str) -> str:
        """A text of the spec, as a config names the distro's macros in it."""
        for name, value in self.existing.macros.items():
            if f"%{{{name}}}" in text:
                text = text.replace(f"%{{{name}}}", f"{{{name}}}")
                self.document.tables.setdefault(("macros",), {})[name,] = value
                if not value or value.startswith(PLACEHOLDER):
                    message = (
                        f"only the distro defines %{{{name}}}; give its value for other builds"
                    )
                    place = self.existing.sides["rpm"].source.find(name)
                    self.document.mark(("macros",), (name,), message, [place])
        return text

    def home(self, term: Term) -> tuple[Path, Term]:
        """The profile or feature whose table can stand for a part of `term`, and the rest."""
        for switch in sorted(term.switches, key=lambda switch: switch[0] not in self.profiles):
            if switch[1]:
                return self.table_of(switch[0]), term.without(switch)
        return (), term

    def table_of(self, switch: str) -> Path:
        return "profiles" if switch in self.profiles else "features", switch

    def write_switches(self) -> None:
        for evaluation in self.seen.values():
            distro, release, *_ = scenario = evaluation.scenario
            series = (
                {"distro": distro, "release": release} if scenario.target not in DISTROS else {}
            )
            self.document.set(("targets", scenario.target), series)
        for name, switch in self.switches.items():
            table, variable = self.table_of(name), self._variable(name)
            value = value_when_on(variable) if variable else ""
            spelt = variable and (variable.word if value == "1" else f"{variable.word}={value}")
            self.document.set(table, {"default": switch.default or None, "switch": spelt})
            found = [s.switches[name] for s in self.existing.sides.values() if name in s.switches]
            if len({one.default for one in found}) == 2:
                message = (
                    f"{name} is on by default only in {SIDES['rpm' if switch.default else 'deb']}"
                )
                self.document.mark(
                    table, (), f"{message}; the spec's is used", (s.place for s in found)
                )
        for finding in self.findings("zero-switch"):
            if finding.subject in self.switches:
                self.mark(self.table_of(finding.subject), ("switch",), finding, "now it is off")
        for message, switches in self._respelt():
            words = ", ".join(switch.usage for switch in switches)
            self.document.leave_out(f"{message}: {words}", *(switch.place for switch in switches))

    def _respelt(self) -> Iterator[tuple[str, list[Switch]]]:
        every = [one for side in self.existing.sides.values() for one in side.switches.values()]
        source = self.existing.sides["deb"].usual.fields["source"] if self.existing.debian else ""
        renamed = [
            switch
            for switch in every
            if switch.name in self.switches and switch.kind != "constant"
            if switch.word != self._spelling(switch, source)
        ]
        idle = [s for s in every if s.name not in {*self.switches, TIZEN} and s.kind != "constant"]
        if renamed:
            yield "these spellings of what is now a profile or feature", renamed
        if foreign := [switch for switch in every if switch.name == TIZEN]:
            yield "the build for another rpm distro than Tizen", foreign
        if idle:
            yield "switches that change nothing that a config says", idle

    def _spelling(self, switch: Switch, source: str) -> str:
        """What the rendered files have for a switch of this kind."""
        if switch.kind == "variable":
            return variable.word if (variable := self._variable(switch.name)) else ""
        if switch.kind == "profile":
            word = f"no{switch.name}" if switch.default else switch.name
            return f"pkg.{source}.{word.replace('_', '-')}"
        return switch.name if switch.kind == "bcond" else ""

    def _variable(self, name: str) -> Switch | None:
        """The variable or macro that builders set. rpm takes no name of under three letters."""
        found = (side.switches.get(name) for side in reversed(list(self.existing.sides.values())))
        return next((s for s in found if s and s.kind == "variable" and len(s.word) > 2), None)

    @staticmethod
    def _is_carried(switch: Switch) -> bool:
        """The rpm target is always Tizen, and Debian's own profiles pass through as they are."""
        debians_own = switch.kind in ("profile", "build option") and switch.word in (
            "nocheck",
            "noudeb",
            "cross",
        )
        return switch.name != TIZEN and not debians_own

    def _point(self, scenario: Scenario, side: Side) -> Point:
        on = (
            name
            for name, switch in self.switches.items()
            if side.switches.get(name, switch).default != (name in scenario.flipped)
        )
        return Point(scenario.target, scenario.release, scenario.arch, frozenset(on), side.format)

    def _profiles(self) -> list[str]:
        """Profiles exclude each other and mark the version, so one switch at most becomes one."""
        for name in sorted(self.switches, key=self._prominence, reverse=True):
            found = [s.switches[name] for s in self.existing.sides.values() if name in s.switches]
            plain = all(s.kind == "variable" and s.value == "1" and not s.default for s in found)
            if plain and self._variable(name) and _FOR_DEVELOPERS.search(name):
                return [name]
        return []

    def _prominence(self, name: str) -> tuple[int, int]:
        """How many sides have a switch, and in how many scenarios it is on: others nest in it."""
        sides = sum(name in side.switches for side in self.existing.sides.values())
        return sides, sum(name in point.on for point in self.points)


def _matters(side: Side, switch: str) -> bool:
    def outcome(evaluation: Evaluation) -> object:
        needs = (need[:2] for need in (*evaluation.build_needs, *evaluation.needs))
        files = {name: [e[:2] for e in b.entries] for name, b in evaluation.binaries.items()}
        return evaluation.setup.options, list(needs), files, [c[:3] for c in evaluation.checks]

    def without(scenario: Scenario) -> Evaluation:
        simpler = scenario._replace(flipped=scenario.flipped - {switch})
        return side.evaluations.get(simpler, side.usual)

    return any(
        outcome(evaluation) != outcome(without(scenario))
        for scenario, evaluation in side.evaluations.items()
        if switch in scenario.flipped
    )
