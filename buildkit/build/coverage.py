"""The report of a coverage profile."""

import re
from collections.abc import Mapping
from pathlib import Path

from buildkit.build.diagnosis import diagnose
from buildkit.build.job import Job
from buildkit.roots.host import require_tools
from buildkit.system.files import remove


def report_coverage(job: Job, build: Path, env: Mapping[str, str]) -> None:
    if job.root.isolated:
        job.notes.append("no coverage report: it is made only for a native build on the host")
        return
    require_tools("coverage")
    job.stage("coverage")
    folder = job.work / "coverage"
    remove(folder)
    folder.mkdir()
    source = job.sources / job.project.source
    command: list[str | Path] = ["gcovr", "--root", source, "--object-directory", build, build]
    command += ["--exclude", re.escape(f"{build}/"), "--print-summary"]
    command += ["--html-details", folder / "index.html", "--xml", folder / "cobertura.xml"]
    succeeded = job.execute(command, build, env)
    if not succeeded or not (lines := re.search(r"^lines: (.*)", job.log_text(), re.MULTILINE)):
        raise diagnose(job, "gcovr failed")
    page = (folder / "index.html").relative_to(job.workspace.folder)
    job.notes.append(f"line coverage {lines[1]}: {page}")
