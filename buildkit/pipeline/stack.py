"""Runs a verb on a stack: each member as soon as those below it are packaged."""

import threading
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from buildkit.errors import Failure
from buildkit.model.manifest import Listing, read_manifest
from buildkit.model.results import Outcome, Product
from buildkit.model.stack import Extras, Step
from buildkit.pipeline import dist
from buildkit.pipeline.matrix import Run, run_matrix
from buildkit.pipeline.package import package
from buildkit.pipeline.plan import Plan, Request
from buildkit.roots import apt
from buildkit.system import process
from buildkit.workspace.stack import Stack


def step_of(plan: Plan) -> Step:
    return Step(plan.project.name, plan.variant)


class Lineup:
    """The plans for a stack, in order, with those for the packages that they need."""

    def __init__(
        self, stack: Stack, wanted: Sequence[Plan], released: Mapping[Step, Sequence[Path]] = {}
    ) -> None:
        """`released` has the packages of those steps that are not to be built."""
        self.stack, self.order, self._released = stack, stack.order(), released
        plans = {step_of(plan): plan for plan in wanted}
        for plan in wanted:
            for step in self.order.below(step_of(plan)):
                if step not in plans and step not in released:
                    workspace = stack.members[step.member]
                    plans[step] = Plan(workspace, step.variant, _packaging(plan.request))
        steps = (step for step in self.order.in_order(plans) if step in plans)
        self.plans = [plans[step]._replace(member=step.member) for step in steps]

    def packages_of(self, step: Step) -> Sequence[Path]:
        if step in self._released:
            return self._released[step]
        folder = self.stack.members[step.member].dist(step.variant)
        listing = read_manifest(folder, Listing)
        return [folder / artifact.file for artifact in listing.packages] if listing else []

    def others(self, step: Step) -> list[Step]:
        """Those of the other members for the same system, whether it builds on them or not."""
        known = [*map(step_of, self.plans), *self._released]
        others = (one for one in known if one.member != step.member)
        return [
            one for one in others if one.variant == self.order.counterpart(one.member, step.variant)
        ]

    def offering(self, plan: Plan, steps: Sequence[Step]) -> Plan:
        """The plan, with the packages of these steps among its extras."""
        files, format = list((plan.request.extras or Extras()).files), plan.variant.target.format
        aliases: dict[str, str] = {}
        clauses: list[str] = []
        for step in steps:
            project = self.stack.members[step.member].project
            files += self.packages_of(step)
            aliases |= {
                p.names[apt.NAMES]: p.names[format]
                for p in project.packages_for(step.variant)
                if apt.NAMES in p.names
            }
            clauses += apt.build_dependencies(project, step.variant)
            clauses += apt.runtime_dependencies(project.packages_for(step.variant), step.variant)
        ours = {
            p.names.get(apt.NAMES)
            for w in self.stack.members.values()
            for p in w.project.packages.values()
        }
        clauses = [one for one in clauses if not ours & {*one.split()}]
        return plan._replace(request=plan.request._replace(extras=Extras(files, aliases, clauses)))

    def run(self, work: Callable[[Plan, Run], Product], jobs: int, verbose: bool) -> list[Outcome]:
        """`work` does the plans of another verb than `package`."""
        ended = {step_of(plan): threading.Event() for plan in self.plans}
        needed = {one for step in ended for one in self.order.below(step)}
        succeeded: set[Step] = set()

        def wait_for(below: Sequence[Step], plan: Plan, run: Run) -> None:
            if below := [step for step in below if step in ended]:
                run.slots.stand_aside(plan.name)
            for step in below:
                while not ended[step].wait(0.1):
                    process.pause(0)
                if step not in succeeded:
                    if plan.request.verb == "package" and not plan.request.dry_run:
                        with run.alone(plan):
                            dist.withdraw(plan.workspace, plan.dist)
                    raise Failure(f"not built, since {step.member} failed")
            run.slots.expect(plan.name)

        def in_turn(plan: Plan, run: Run) -> Product:
            step = step_of(plan)
            try:
                wait_for(below := self.order.below(step), plan, run)
                plan = self.offering(plan, () if plan.request.dry_run else below)
                product = (package if plan.request.verb == "package" else work)(plan, run)
                if plan.request.verb != "package" and step in needed:
                    package(plan._replace(request=_packaging(plan.request)), run)
                succeeded.add(step)
                return product
            finally:
                ended[step].set()

        return run_matrix(self.plans, in_turn, jobs, verbose)


def _packaging(request: Request) -> Request:
    """For the packages that another member's request needs."""
    if request.verb == "package":
        return request
    return request._replace(verb="package", tests=False, defines=(), retry_skipped=False)
