"""What a verb works on: one project, or all members of a stack."""

import contextlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from buildkit.cli.flags import Choice, Names
from buildkit.errors import UsageError
from buildkit.model.conditions import RELEASE, Variant
from buildkit.model.project import Releasing
from buildkit.model.results import Outcome, Product
from buildkit.model.selection import NotBuiltFor, known_names
from buildkit.pipeline.matrix import Run, run_matrix
from buildkit.pipeline.plan import Plan, Request
from buildkit.system.files import ignored_folder
from buildkit.workspace.stack import Stack, blaming, open_stack
from buildkit.workspace.workspace import WORK, Workspace, open_workspace


class Scope(NamedTuple):
    stack: Stack | None
    workspaces: dict[str, Workspace]  # by their projects' names

    @property
    def first(self) -> Workspace:
        return next(iter(self.workspaces.values()))

    @property
    def folder(self) -> Path:
        return (self.stack or self.first).folder

    @property
    def name(self) -> str:
        return (self.stack or self.first.project).name

    @property
    def title(self) -> str:
        projects = (workspace.project for workspace in self.workspaces.values())
        return ", ".join(f"{project.name} {project.version.written}" for project in projects)

    @property
    def releasing(self) -> Releasing:
        return self.stack.settings.releasing if self.stack else self.first.project.releasing

    def workspace_of(self, outcome: Outcome) -> Workspace:
        return self.workspaces[outcome.member] if outcome.member else self.first

    def report_folder(self) -> Path:
        return ignored_folder(self.folder / WORK) / "report"

    def naming(self, member: str) -> contextlib.AbstractContextManager[None]:
        return blaming(member) if self.stack else contextlib.nullcontext()

    def changed(self, change: Callable[[Workspace], Workspace]) -> "Scope":
        workspaces = {}
        for name, workspace in self.workspaces.items():
            with self.naming(name):
                workspaces[name] = change(workspace)
        return Scope(self.stack and self.stack._replace(members=workspaces), workspaces)

    def variants(self, choice: Choice) -> dict[str, list[Variant]]:
        """A name counts for the members that have it. One without a named target is left out."""
        projects = [workspace.project for workspace in self.workspaces.values()]

        def own(words: Names, table: str, member: str) -> list[str]:
            known = {name for project in projects for name in getattr(project, f"{table}s")}
            has = getattr(self.workspaces[member].project, f"{table}s")
            return [name for name in known_names(words or (), known, table) if name in has]

        chosen: dict[str, list[Variant]] = {}
        refusals: list[UsageError] = []
        for name, workspace in self.workspaces.items():
            targets, profiles = (
                own(choice.targets, "target", name),
                own(choice.profiles, "profile", name),
            )
            on, off = (own(words, "feature", name) for words in (choice.on, choice.off))
            if choice.profiles and not profiles:
                profiles = [RELEASE]
            narrowed = choice._replace(targets=targets, profiles=profiles, on=on, off=off)
            if targets or not choice.targets:
                try:
                    chosen[name] = narrowed.variants(workspace.project)
                except NotBuiltFor as refusal:
                    refusals.append(refusal)
        if not chosen:
            raise refusals[0]
        return chosen

    def plan(self, member: str, variant: Variant, request: Request, extra_packages: Names) -> Plan:
        if extra_packages:
            from buildkit.pipeline.extras import extras_in

            request = request._replace(extras=extras_in(extra_packages, variant))
        return Plan(self.workspaces[member], variant, request)

    def run(
        self, plans: Sequence[Plan], work: Callable[[Plan, Run], Product], jobs: int, verbose: bool
    ) -> list[Outcome]:
        if not self.stack:
            return run_matrix(plans, work, jobs, verbose)
        from buildkit.pipeline.stack import Lineup

        return Lineup(self.stack, plans).run(work, jobs, verbose)


def open_scope() -> Scope:
    if stack := open_stack():
        return Scope(stack, stack.members)
    workspace = open_workspace()
    return Scope(None, {workspace.project.name: workspace})
