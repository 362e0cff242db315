"""A release's notes, in Markdown: its changelog entry, what it holds and how it was checked."""

import re
from collections.abc import Iterable, Sequence

from buildkit.model.findings import Result
from buildkit.model.manifest import Manifest
from buildkit.release.record import Record
from buildkit.render import changelog
from buildkit.workspace.patches import subject_of
from buildkit.workspace.workspace import Workspace


def release_notes(
    workspace: Workspace,
    record: Record,
    manifests: Iterable[Manifest],
    results: Sequence[Result],
) -> str:
    project, entry = workspace.project, changelog.parse(workspace.changelog)[0]
    lines = [f"# {project.name} {_text(project.version.written)}", ""]
    lines += [_change(line) for line in entry.changes]
    if project.patches:
        lines += ["", "Patches:", ""]
    for name in project.patches:
        lines.append(
            f"- {_text(': '.join(filter(None, [name, subject_of(workspace.folder, name)])))}"
        )
    lines += ["", "| Build | Version | Tests passed | Checks passed | Left out |", "|---" * 5 + "|"]
    for manifest in manifests:
        own = [result for result in results if result.variant == manifest.variant]
        remark = "" if manifest.variant in record.variants else " (a host build, not released)"
        cells = (
            manifest.variant + remark,
            manifest.version,
            str(manifest.tests.passed) if manifest.tests else "none run",
            ", ".join(result.check for result in own if result.status == "passed"),
            ", ".join(f"{r.check} ({r.status})" for r in own if r.status != "passed"),
        )
        lines.append(f"| {' | '.join(map(_text, cells))} |")
    signed = f"Signed with the key `{record.key}`." if record.key else "Not signed."
    lines += ["", f"Source packages: {_text(', '.join(record.sources))}."]
    return "\n".join([*lines, f"Built from the commit `{record.commit}`. {signed}", ""])


def _change(line: str) -> str:
    found = re.fullmatch(r"(?:  |\t)(\s*)([*+-] )?(.*)", line)
    assert found
    return f"{found[1]}{'- ' if found[2] else ''}{_text(found[3])}"


def _text(text: str) -> str:
    """So that a commit's subject cannot become markup."""
    return re.sub(r"[\\`*_\[\]<>&|~#$]|^[-+=]|(?<=\d)[.)](?= |$)", r"\\\g<0>", text)
