"""The command line. Each verb imports its work only when it runs, so that starting is quick."""

import os
import signal
import sys
from types import FrameType
from typing import Annotated, NoReturn

import typer

from buildkit.cli import (
    adopting,
    building,
    housekeeping,
    inspecting,
    releasing,
    rendering,
    starting,
)
from buildkit.cli.members import for_each_member
from buildkit.errors import BuildkitError, Interrupted, as_failure
from buildkit.system import ui

app = typer.Typer(
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)

for verb in (
    starting.init,
    for_each_member(rendering.render),
    building.build,
    building.test,
    building.package,
    releasing.verify,
    for_each_member(releasing.bump),
    releasing.release,
    adopting.audit,
    adopting.import_,
    for_each_member(inspecting.show),
    housekeeping.doctor,
    for_each_member(housekeeping.clean),
):
    app.command(verb.__name__.rstrip("_"))(verb)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        ui.result(f"buildkit {version('nn-buildkit')}")
        raise typer.Exit


@app.callback()
def options(
    directory: Annotated[
        str, typer.Option("-C", metavar="DIR", help="Run as if started in this folder.")
    ] = "",
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """One config to tested deb and rpm packages of a meson project."""
    if directory:
        if not os.path.isdir(directory):
            raise typer.BadParameter(f"{directory} is not a folder", param_hint="-C")
        os.chdir(directory)


def _interrupt(number: int, frame: FrameType | None) -> NoReturn:
    for stopper in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(stopper, signal.SIG_IGN)  # a second Ctrl-C must not cut the clean-up short
    raise Interrupted


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    for stopper in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if stopper != signal.SIGHUP or signal.getsignal(stopper) != signal.SIG_IGN:  # nohup
            signal.signal(stopper, _interrupt)
    try:
        app(prog_name="buildkit")
    except (BuildkitError, OSError) as caught:
        error = as_failure(caught)
        ui.error(error)
        if "--json" in sys.argv:
            ui.result_json({"ok": False, "error": {"message": error.message, "hint": error.hint}})
        sys.exit(error.exit_code)
