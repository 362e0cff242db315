"""The two checks that both ways to package run."""

import tempfile
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from buildkit.buildsystems.links import Links
from buildkit.errors import Failure
from buildkit.formats.driver import Driver
from buildkit.pipeline.contents.differences import Difference, differences
from buildkit.pipeline.contents.install import Install
from buildkit.pipeline.contents.machine_code import check_machine_code
from buildkit.pipeline.contents.owners import check_owners
from buildkit.pipeline.contents.requests import Requests
from buildkit.pipeline.plan import Plan
from buildkit.system.files import exact_text, remove
from buildkit.workspace.sources import Sources

_SHOWN = 30


def checked_install(
    plan: Plan, driver: Driver, destdir: Path, split: Mapping[str, Sequence[str]]
) -> Install:
    places = driver.places
    split = {name: [places.get(path, path) for path in paths] for name, paths in split.items()}
    install = Install(plan.project, plan.variant, destdir, split, places, Links(driver.build))
    check_owners(install, plan.system.owners(driver.build))
    check_machine_code(install, driver.distro_flags())
    return install


def check_packages(
    plan: Plan, driver: Driver, sources: Sources, install: Install, unchanged: Collection[str] = ()
) -> None:
    """Those in `unchanged` were checked when they were made."""
    found: list[Difference] = []
    for file, name in sorted(driver.packages().items()):
        if name in install.split and name not in unchanged:
            tree = Path(tempfile.mkdtemp(dir=driver.area.folder))
            members = list(plan.format.reader.unpack(plan.format.reader.read(file), tree))
            found += differences(install, name, members)
            remove(tree)
    if not found:
        return
    requests = _requests(plan, driver, sources)
    found = [one for one in found if not requests.name(one, install.layout)]
    if faults := [one for one in found if not requests.may_cause(one)]:
        hint = (
            "state a mode or an owner in the package's `modes` or `owners`; "
            "a template block or a hand-kept file may change a file that it names"
        )
        problem = f"a package differs from the install: {faults[0]}"
        raise Failure(problem, hint, "\n".join(map(str, faults[1:_SHOWN])))
    if found:
        more = f" (and {len(found) - 1} more)" if found[1:] else ""
        note = f"taken as the work of {', '.join(requests.active)}: {found[0]}{more}"
        driver.area.shell.journal.notes.append(note)


def _requests(plan: Plan, driver: Driver, sources: Sources) -> Requests:
    project, folder = plan.project, plan.workspace.folder
    templates = [name for name in project.extended if driver.decides_contents(name)]
    programs = [f"{project.templates}/{name}" for name in templates]
    programs += filter(driver.decides_contents, project.unmanaged)
    hand_written = sources.entries.keys() - sources.texts.keys() - {*programs}
    lists = filter(driver.decides_contents, sorted(hand_written))
    return Requests(
        *(
            {path: exact_text(folder / path) for path in paths if (folder / path).is_file()}
            for paths in (programs, lists)
        )
    )
