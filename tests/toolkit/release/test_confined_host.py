"""From Ubuntu 25.04 on, AppArmor takes every capability from what bubblewrap starts."""

import pytest
from harness import RPM
from shipping import DEBIAN, library, path_with, statuses


@pytest.mark.slow
@pytest.mark.roots
def test_packages_are_installed_without_any_capability(tmp_path, root_cache):
    project = library(tmp_path, root_cache)
    env = path_with(tmp_path / "bin", "bwrap", 'exec "$real" --cap-drop ALL "$@"')
    report = project.json("verify", "--only=install", env=env)
    assert statuses(report, RPM) == statuses(report, DEBIAN) == {"install": "passed"}
