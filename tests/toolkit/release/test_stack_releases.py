"""A stack's release: the members that changed, all or nothing, in one signed repository."""

import json
import shutil

import pytest
from harness import ARCH, Project, run
from serving import apt_downloads, serving
from shipping import DEBIAN, commit_rendered, path_with, tree
from stacking import stack_of

pytestmark = [pytest.mark.slow, pytest.mark.roots]

RELEASE = ("release", "-t", "debian", "--arch", ARCH.name, "--skip", "lintian,upgrade,install")


@pytest.fixture(scope="module")
def original(tmp_path_factory, root_cache, signer):
    stack = stack_of(tmp_path_factory.mktemp("stack"), root_cache, {"mid": ["low"], "low": []})
    stack.env |= signer
    commit_rendered(stack)
    stack.buildkit(*RELEASE)
    return stack


@pytest.fixture
def stack(original, tmp_path):
    ignored = shutil.ignore_patterns(".buildkit", "dist")
    copy = Project(shutil.copytree(original.folder, tmp_path / "copy", ignore=ignored))
    copy.env = original.env
    return copy


def _state(stack):
    return stack.git("tag"), tree(stack / "releases")


def test_apt_gets_the_whole_stack_from_one_repository(original, tmp_path):
    assert original.git("tag").split() == ["low-v1.0.0", "mid-v1.0.0"]
    with serving(repository := original / "releases/repository") as url:
        files = apt_downloads(url, repository / "key.asc", tmp_path, "libmid-dev")
    names = [file.partition("_")[0] for file in files]
    assert names == ["liblow-dev", "liblow1", "libmid-dev", "libmid1"]


def test_a_change_needs_a_new_version_and_a_release_needs_a_change(stack):
    assert "no member has changed" in stack.buildkit(*RELEASE, code=2).stderr
    stack.append("mid/mid.c", "/* more */")
    stack.commit()
    assert "mid has changed since its release 1.0.0-1" in stack.buildkit(*RELEASE, code=2).stderr


def test_a_fresh_clone_cuts_the_changed_member_against_the_served_packages_of_the_other(
    original, tmp_path
):
    run("git", "clone", "--quiet", original.folder, tmp_path / "clone")
    clone = Project(tmp_path / "clone")
    clone.env = original.env
    clone.append("mid/mid.c", "/* more */")
    clone.commit("Say more")
    assert list(clone.json("bump", "patch")["members"]) == ["mid"]
    with serving(original / "releases/repository") as url:
        clone.append("buildkit.toml", f'[release]\nurl = "{url}"')
        clone.commit("Release")
        assert list(clone.json(*RELEASE)["members"]) == ["mid"]
    used = json.loads(clone.read(f"releases/mid/1.0.1-1/{DEBIAN}/manifest.json"))["built_against"]
    sums = original.read("releases/low/1.0.0-1/SHA256SUMS")
    assert used and all(f"{sha}  {DEBIAN}/{file}" in sums for file, sha in used.items())
    pool = clone / "releases/repository/apt/pool/bookworm"
    assert sorted(f.name[:9] for f in pool.glob("*.dsc")) == ["low_1.0.0", "mid_1.0.0", "mid_1.0.1"]


def test_an_abi_change_below_names_the_member_above_and_both_go_or_neither(stack, tmp_path):
    stack.edit("low/meson.build", "soversion: '1'", "soversion: '2'")
    stack.edit("low/buildkit.toml", "soversion = 1", "soversion = 2")
    stack.buildkit("-C", "low", "bump", "major")
    stack.commit()
    before = _state(stack)
    said = stack.buildkit(*RELEASE, code=1).stdout
    assert "mid must be rebuilt: its release 1.0.0-1+debian12 uses liblow.so.1" in said
    assert "abi/rebuild" in said
    stack.buildkit("-C", "mid", "bump", "revision")
    stack.commit()
    script = 'case "$*" in "update-ref refs/tags/low"*) exit 1; esac; exec $real "$@"'
    said = stack.buildkit(*RELEASE, env=path_with(tmp_path / "bin", "git", script), code=1).stderr
    assert "update-ref" in said and _state(stack) == before
