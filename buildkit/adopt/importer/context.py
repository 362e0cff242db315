"""What every part of an import works from: the evaluations as points, and the config so far."""

from collections.abc import Collection, Iterator
from typing import Any

from buildkit.adopt.audit.findings import Finding
from buildkit.adopt.audit.report import findings_of
from buildkit.adopt.document import Path
from buildkit.adopt.importer.conditions import Point, Term, when_table
from buildkit.adopt.importer.remarks import AnnotatedDocument
from buildkit.adopt.legacy.model import SIDES, Evaluation, Scenario, Switch
from buildkit.adopt.legacy.survey import Side, Survey
from buildkit.adopt.legacy.switches import TIZEN


class Context:
    def __init__(self, survey: Survey) -> None:
        self.survey, self.document = survey, AnnotatedDocument()
        self._findings = findings_of(survey)
        self.switches = {
            name: switch
            for side in survey.sides.values()
            for name, switch in side.switches.items()
            if self._is_carried(switch) and any(_matters(s, name) for s in survey.sides.values())
        }
        self.seen: dict[Point, Evaluation] = {}
        scenarios = [(s, side) for side in survey.sides.values() for s in side.evaluations]
        for scenario, side in sorted(scenarios, key=lambda pair: len(pair[0].flipped)):
            if not scenario.zeroed and scenario.flipped <= self.switches.keys():
                self.seen[self._point(scenario, side)] = side.evaluations[scenario]
        self.points = list(self.seen)
        self.profiles = self._profiles()

    def findings(self, *codes: str) -> list[Finding]:
        return [finding for finding in self._findings if finding.code in codes]

    def mark(self, table: Path, key: Path, finding: Finding, outcome: str) -> None:
        self.document.mark(table, key, f"{finding.message}; {outcome}", finding.places)

    def when(self, term: Term) -> dict[str, Any]:
        return when_table(term, self.profiles)

    def home(self, term: Term) -> tuple[Path, Term]:
        """The profile or feature whose table can stand for a part of `term`, and the rest."""
        for switch in sorted(term.switches, key=lambda switch: switch[0] not in self.profiles):
            if switch[1]:
                return self.table_of(switch[0]), term.without(switch)
        return (), term

    def table_of(self, switch: str) -> Path:
        return "profiles" if switch in self.profiles else "features", switch

    def write_switches(self) -> None:
        for target in dict.fromkeys(point.target for point in self.points):
            self.document.set(("targets", target), {})
        for name, switch in self.switches.items():
            table = self.table_of(name)
            own = (
                {"switch": switch.word}
                if name in self.profiles
                else {"default": switch.default or None}
            )
            self.document.set(table, own)
            found = [s.switches[name] for s in self.survey.sides.values() if name in s.switches]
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
        every = [one for side in self.survey.sides.values() for one in side.switches.values()]
        source = self.survey.sides["deb"].usual.fields["source"] if self.survey.debian else ""
        renamed = [
            switch
            for switch in every
            if switch.name in self.switches and switch.kind != "constant"
            for name in [switch.name.replace("_", "-")]
            if switch.word
            != {
                "bcond": switch.name,
                "profile": f"pkg.{source}.{'no' * switch.default}{name}",
                "variable": switch.name in self.profiles and self.switches[switch.name].word,
            }.get(switch.kind)
        ]
        idle = [s for s in every if s.name not in {*self.switches, TIZEN} and s.kind != "constant"]
        if renamed:
            yield "these spellings of what is now a profile or feature", renamed
        if foreign := [switch for switch in every if switch.name == TIZEN]:
            yield "the build for another rpm distro than Tizen", foreign
        if idle:
            yield "switches that change nothing that a config says", idle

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
        return Point(scenario.distro, scenario.release, scenario.arch, frozenset(on))

    def _profiles(self) -> list[str]:
        """Only a profile keeps its variable, but there is only one profile at a time."""
        profiles: list[str] = []
        for name in sorted(self.switches, key=self._prominence, reverse=True):
            found = [s.switches[name] for s in self.survey.sides.values() if name in s.switches]
            plain = all(s.kind == "variable" and s.value == "1" and not s.default for s in found)
            if plain and not self._acts_with(name, profiles) and len(found[-1].word) > 2:
                profiles.append(name)
        return profiles

    def _prominence(self, name: str) -> tuple[int, int]:
        """How many sides have a switch, and in how many scenarios it is on: others nest in it."""
        sides = sum(name in side.switches for side in self.survey.sides.values())
        return sides, sum(name in point.on for point in self.points)

    def _acts_with(self, name: str, others: Collection[str]) -> bool:
        return any(name in point.on and point.on & {*others} for point in self.points)


def _matters(side: Side, switch: str) -> bool:
    def outcome(evaluation: Evaluation) -> object:
        needs = (need[:2] for need in (*evaluation.build_needs, *evaluation.needs))
        files = {name: [e[:2] for e in b.entries] for name, b in evaluation.binaries.items()}
        return evaluation.setup.options, list(needs), files

    return any(
        outcome(evaluation) != outcome(side.evaluations.get(without, side.usual))
        for scenario, evaluation in side.evaluations.items()
        if switch in scenario.flipped
        for without in [scenario._replace(flipped=scenario.flipped - {switch})]
    )
