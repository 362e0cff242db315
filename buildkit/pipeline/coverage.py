"""The report of a coverage profile."""

import re
from pathlib import Path

from buildkit.pipeline.diagnosis import diagnose
from buildkit.pipeline.plan import Plan
from buildkit.roots.host import require_tools
from buildkit.roots.shell import Environment, Shell
from buildkit.system.files import remove


def report_coverage(plan: Plan, shell: Shell, tree: Path, build: Path, env: Environment) -> None:
    journal = shell.journal
    if shell.root.isolated:
        journal.notes.append("no coverage report: it is made only for a native build on the host")
        return
    require_tools("coverage")
    journal.stage("coverage")
    folder = plan.work / "coverage"
    remove(folder)
    folder.mkdir()
    source = tree / plan.project.source
    command: list[str | Path] = ["gcovr", "--root", source, "--object-directory", build, build]
    command += ["--exclude", re.escape(f"{build}/"), "--print-summary"]
    command += ["--html-details", folder / "index.html", "--xml", folder / "cobertura.xml"]
    succeeded = shell.run(command, build, env)
    if not succeeded or not (lines := re.search(r"^lines: (.*)", journal.text(), re.MULTILINE)):
        raise diagnose(plan.system, shell, "gcovr failed")
    page = (folder / "index.html").relative_to(plan.workspace.folder)
    journal.notes.append(f"line coverage {lines[1]}: {page}")
