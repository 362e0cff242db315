"""Steps of a migration that several tests take."""

import tomli

from buildkit.adopt.importer.draft import draft
from buildkit.adopt.legacy.existing import read_existing

RULES, CONTROL, SPEC = "debian/rules", "debian/control", "packaging/gadget.spec"


def drafted(project):
    made = draft(read_existing(project.folder))
    assert not made.fault, made.fault
    return made, tomli.loads(made.files["buildkit.toml"])


def migrate(project):
    """The steps that import prints. Returns its report."""
    report = project.json("import")
    project.buildkit("render", "--force")
    for path in report["superseded"]:
        (project / path).unlink()
    return report
