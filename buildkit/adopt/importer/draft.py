"""Puts the config together, and checks that it renders."""

import posixpath
from typing import NamedTuple

from buildkit.adopt.importer.changelog import history_files
from buildkit.adopt.importer.context import Context
from buildkit.adopt.importer.dependencies import write_build_deps
from buildkit.adopt.importer.options import write_folders, write_options
from buildkit.adopt.importer.packages import Packages
from buildkit.adopt.importer.project import write_project
from buildkit.adopt.importer.remainder import SUPERSEDED, list_remainder
from buildkit.adopt.importer.remarks import Remark
from buildkit.adopt.importer.tests import write_tests
from buildkit.adopt.legacy.survey import Survey
from buildkit.errors import UsageError
from buildkit.system.inputs import CONFIG
from buildkit.workspace.workspace import as_if_written


class Draft(NamedTuple):
    files: dict[str, str]  # all of them new
    conflicts: list[Remark]
    left_out: list[Remark]
    superseded: list[str]  # old files that rendering does not replace, and that must go
    fault: UsageError | None  # why the config does not render yet


def draft(survey: Survey) -> Draft:
    if survey.unread:
        hint = "`buildkit audit` checks the rest; `buildkit init` starts a config afresh"
        raise UsageError("the packaging's build call cannot be read", hint, survey.unread[0])
    context = Context(survey)
    document = context.document
    names = write_project(context)
    context.write_switches()
    write_options(context)
    write_build_deps(context)
    tested = write_tests(context)
    Packages(context, names, write_folders(context)).write()
    list_remainder(context, tested)
    history = history_files(context, names["deb"], document.tables["project",]["maintainer",])
    files = {CONFIG: document.annotated_text(), **history}
    try:
        rendered = as_if_written(survey.inputs.folder, files).committed
    except UsageError as fault:
        return Draft(files, document.conflicts, document.left_out, [], fault)
    old = [p for p in survey.inputs.glob("debian/*") if SUPERSEDED.fullmatch(posixpath.basename(p))]
    old += [survey.spec.source.path] if survey.spec else []
    old += [file.path for file in survey.debian.copied_controls.values()] if survey.debian else []
    superseded = [path for path in dict.fromkeys(old) if path not in rendered]
    return Draft(files, document.conflicts, document.left_out, superseded, None)
