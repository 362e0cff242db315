"""Steps of a migration that several tests take."""

import tomli

from buildkit.adopt.importer.draft import draft
from buildkit.adopt.legacy.survey import survey

RULES, CONTROL, SPEC = "debian/rules", "debian/control", "packaging/gadget.spec"


def drafted(project):
    made = draft(survey(project.folder))
    assert not made.fault, made.fault
    return made, tomli.loads(made.files["buildkit.toml"])


def migrate(project):
    """The steps that import prints. Returns its report."""
    report = project.json("import")
    project.buildkit("render", "--force")
    for path in report["superseded"]:
        (project / path).unlink()
    return report
