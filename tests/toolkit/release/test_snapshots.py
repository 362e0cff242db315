"""A snapshot sorts between the releases around it, in dpkg and in rpm."""

import itertools

import pytest
from harness import DEB, RPM, field, run
from shipping import commit_rendered

from buildkit.release.snapshot import as_snapshot
from buildkit.system.inputs import Inputs
from buildkit.workspace.workspace import compile_workspace


def _snapshot(project):
    return as_snapshot(compile_workspace(Inputs(project.folder))).project.version.full


def _assert_rising(versions):
    for low, high in itertools.pairwise(versions):
        run("dpkg", "--compare-versions", low, "lt", high)
        compared = run("rpm", "--eval", f"%{{lua: print(rpm.vercmp('{low}', '{high}'))}}")
        assert compared.stdout.strip() == "-1", (low, high)


def test_snapshots_and_releases_rise_together(tiny):
    tiny.commit()
    versions = [_snapshot(tiny), "1.0.0-1"]
    tiny.git("tag", "v1.0.0")
    for count in range(1, 11):  # past 9, where a counter that sorts as text would fall back
        tiny.git("commit", "--allow-empty", "--message", str(count))
        versions += [_snapshot(tiny)] if count in (1, 9, 10) else []
    assert versions[-1] == f"1.0.0+git10.{tiny.git('rev-parse', 'HEAD')[:7]}-1"
    tiny.edit("buildkit.toml", "1.0.0", "1.0.1-alpha1")
    versions.append(_snapshot(tiny))
    assert ".dirty-" in versions[-1]
    tiny.commit()
    versions += [_snapshot(tiny), "1.0.1~alpha1-1"]
    tiny.git("tag", "v1.0.1-alpha1")
    tiny.edit("buildkit.toml", "1.0.1-alpha1", "1.0.1")
    tiny.commit()
    _assert_rising([*versions, _snapshot(tiny), "1.0.1~alpha2-1", "1.0.1-1"])


def test_a_shallow_clone_cannot_count(tiny, tmp_path):
    tiny.commit()
    tiny.commit()
    run("git", "clone", "--depth=1", tiny.folder.as_uri(), tmp_path / "shallow")
    said = tiny.buildkit("-C", tmp_path / "shallow", "package", "--snapshot", code=2).stderr
    assert "git fetch --unshallow" in said


@pytest.mark.slow
def test_a_snapshot_builds_and_changes_no_committed_file(tiny):
    commit_rendered(tiny)
    tiny.git("tag", "v1.0.0")
    tiny.commit()
    tiny.buildkit("verify", "--snapshot", "--only", "rpmlint,profile")
    expected = f"1.0.0+git1.{tiny.git('rev-parse', 'HEAD')[:7]}"
    assert field(tiny.packages(DEB)["libtiny1"], "Version").startswith(f"{expected}-1")
    assert field(tiny.packages(RPM)["tiny"], "VERSION") == expected
    assert tiny.git("status", "--porcelain") == ""
