"""In a stack, the verbs that concern one project at a time run in each member's folder."""

import contextlib
import functools
import io
import json
import os
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import typer

from buildkit.cli import flags
from buildkit.system import ui

if TYPE_CHECKING:
    from buildkit.workspace.stack import Stack

Verb = Callable[..., None]


def for_each_member(verb: Verb) -> Verb:
    @functools.wraps(verb)
    def run(**arguments: Any) -> None:
        from buildkit.workspace.stack import open_stack

        if arguments.get("topic") == "schema" or not (stack := open_stack()):
            verb(**arguments)
        else:
            _run_in_members(verb, arguments, stack)

    return run


def _run_in_members(verb: Verb, arguments: Mapping[str, Any], stack: "Stack") -> None:
    from buildkit.cli.scope import Scope

    scope, as_json = Scope(stack, stack.members), arguments["as_json"]
    target, arch, profile, on, off = map(arguments.get, ("target", "arch", "profile", "on", "off"))
    choice = flags.Choice(target, arch, profile, on, off, bool(arguments.get("everything")))
    members, document = list(stack.members), dict[str, object]()
    if any(choice[:5]):
        members = list(scope.variants(choice))
    if verb.__name__ == "bump":
        from buildkit.release.stack import has_changed

        members = [name for name in members if has_changed(stack.members[name])]
        if not members:
            ui.note("No member has changed since its release.")
    if verb.__name__ == "show":
        order = stack.order().of_members(scope.variants(choice))
        members, document = list(order), {"order": list(order), "needs": order}
        if not as_json:
            rows = (
                [name, os.path.relpath(stack.members[name].folder), ", ".join(order[name]) or "-"]
                for name in order
            )
            ui.table(["Order", "Folder", "Built against"], rows)
            ui.result()
    code, documents = 0, {}
    for name in members:
        os.chdir(stack.members[name].folder)
        own = {**arguments, **_known_to(name, stack, arguments)}
        if arguments.get("profile") and not own["profile"]:
            continue
        if not as_json:
            ui.result(f"== {name}")
        with contextlib.ExitStack() as context:
            context.enter_context(scope.naming(name))
            said = (
                context.enter_context(contextlib.redirect_stdout(io.StringIO()))
                if as_json
                else None
            )
            try:
                verb(**own)
            except typer.Exit as stop:
                code = code or stop.exit_code
        if said:
            documents[name] = json.loads(said.getvalue() or "{}")
    if as_json:
        ui.result_json({"ok": not code, **document, "members": documents})
    raise typer.Exit(code)


def _known_to(
    member: str, stack: "Stack", arguments: Mapping[str, Any]
) -> dict[str, Sequence[str]]:
    project = stack.members[member].project
    tables: dict[str, Collection[str]] = {
        "target": project.targets,
        "profile": project.profiles,
        "on": project.features,
        "off": project.features,
    }
    return {
        flag: [name for word in arguments[flag] for name in word.split(",") if name in table]
        for flag, table in tables.items()
        if arguments.get(flag)
    }
