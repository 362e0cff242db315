"""Puts the config together, and checks that it renders."""

import posixpath
from typing import NamedTuple

from buildkit.adopt.importer.changelog import history_files
from buildkit.adopt.importer.context import Context
from buildkit.adopt.importer.dependencies import write_build_deps
from buildkit.adopt.importer.left_out import SUPERSEDED, list_left_out
from buildkit.adopt.importer.options import write_folders, write_options
from buildkit.adopt.importer.packages import Packages
from buildkit.adopt.importer.project import write_project
from buildkit.adopt.importer.remarks import Remark
from buildkit.adopt.importer.tests import write_tests
from buildkit.adopt.legacy.existing import Existing
from buildkit.errors import UsageError
from buildkit.system.inputs import CONFIG
from buildkit.workspace.workspace import as_if_written


class Draft(NamedTuple):
    files: dict[str, str]  # all of them new
    conflicts: list[Remark]
    left_out: list[Remark]
    superseded: list[str]  # old files that rendering does not replace, and that must go
    fault: UsageError | None  # why the config does not render yet


def draft(existing: Existing) -> Draft:
    if existing.unread:
        hint = "`buildkit audit` checks the rest; `buildkit init` starts a config afresh"
        raise UsageError("the packaging's build call cannot be read", hint, existing.unread[0])
    context = Context(existing)
    document = context.document
    names = write_project(context)
    context.write_switches()
    write_options(context)
    write_build_deps(context)
    tested = write_tests(context)
    Packages(context, names, write_folders(context)).write()
    list_left_out(context, tested)
    history = history_files(context, names["deb"], document.tables["project",]["maintainer",])
    files = {CONFIG: document.annotated_text(), **history}
    try:
        rendered = as_if_written(existing.inputs.folder, files).committed
    except UsageError as fault:
        return Draft(files, document.conflicts, document.left_out, [], fault)
    old = [
        p for p in existing.inputs.glob("debian/*") if SUPERSEDED.fullmatch(posixpath.basename(p))
    ]
    old += [existing.spec.source.path] if existing.spec else []
    old += (
        [file.path for file in existing.debian.copied_controls.values()] if existing.debian else []
    )
    superseded = [path for path in dict.fromkeys(old) if path not in rendered]
    return Draft(files, document.conflicts, document.left_out, superseded, None)
