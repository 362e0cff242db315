"""A clone has the tags but not the release folder. The earlier releases come from release.url."""

import shutil
import socket

import pytest
from harness import ARCH, RPM, Project, run
from serving import apt_downloads, rpm_client_downloads, serving
from shipping import DEBIAN, WITH_GBS, commit_rendered, library, statuses, tree

pytestmark = [pytest.mark.slow, pytest.mark.roots]

SKIP = ("--skip", "install,upgrade,lintian,rpmlint")
RELEASE = ("release", *SKIP)
DRY = (*RELEASE, "--dry-run")


@pytest.fixture(scope="module")
def desk(tmp_path_factory, root_cache, signer):
    """Where 1.0.0 was released, and 1.1.0 is ready to be."""
    project = library(tmp_path_factory.mktemp("desk"), root_cache)
    project.env |= signer | WITH_GBS
    commit_rendered(project)
    project.buildkit(*RELEASE)
    project.buildkit("bump", "minor")
    project.commit("Release 1.1.0")
    return project


def _clone(desk, folder, url="", *options):
    run("git", "clone", "--quiet", *options, desk.folder.as_uri(), folder)
    project = Project(folder)
    project.env = desk.env
    if url:
        project.append("buildkit.toml", f'[release]\nurl = "{url}"')
        project.commit("Say where the repository is")
    return project


@pytest.fixture
def clone(desk, tmp_path):
    """With its own copy of the served repository, in `served`."""
    served = shutil.copytree(desk / "releases/repository", tmp_path / "served")
    with serving(served) as url:
        project = _clone(desk, tmp_path / "clone", url)
        project.served, project.url = served, url
        yield project


def _refusal(project, *arguments, code):
    said = project.buildkit(*arguments, code=code).stderr
    assert not (project / "releases").exists() and "v1.1.0" not in project.git("tag")
    return said


def _break_the_abi(project):
    project.edit("include/tiny/tiny.h", "int tiny_checks", "long tiny_checks")
    project.edit("src/tiny.c", "int tiny_checks", "long tiny_checks")
    project.edit("src/main.c", "tiny_checks()", "(int)tiny_checks()")
    project.commit("Widen the result")


def test_the_served_release_is_compared_with_and_carried_over_for_every_client(clone, tmp_path):
    before = tree(clone.served)
    (clone.served / "key.asc").write_text("not the project's key")
    report = clone.json(*RELEASE)
    assert [statuses(report, variant)["abi"] for variant in (DEBIAN, RPM)] == ["passed"] * 2
    after = tree(clone / "releases/repository")
    packages = [place for place in before if "/pool/" in place or place.endswith(".rpm")]
    assert packages and all(after[place] == before[place] for place in (*packages, "key.asc"))
    shutil.copytree(clone / "releases/repository", clone.served, dirs_exist_ok=True)
    for version in ("1.0.0", "1.1.0"):
        wanted, key = f"libtiny1={version}-1+debian12", clone.served / "key.asc"
        assert len(apt_downloads(clone.url, key, tmp_path / f"apt{version}", wanted)) == 1
        for client, wanted in (("dnf", f"tiny-{version}"), ("zypper", f"tiny={version}")):
            got = rpm_client_downloads(client, clone.url, tmp_path / f"{client}{version}", wanted)
            assert got == [f"tiny-{version}-1.{ARCH.name}.rpm"]


def test_an_abi_break_is_not_signed(clone):
    _break_the_abi(clone)
    assert "checks failed: abi" in _refusal(clone, *RELEASE, "-t", "debian", code=1)


def test_a_tag_that_was_pushed_to_start_the_release_is_not_taken_for_an_earlier_one(clone):
    clone.git("tag", "v1.1.0")
    clone.buildkit(*DRY)
    shutil.rmtree(clone.served)
    assert "released as v1.0.0" in clone.buildkit(*DRY, code=2).stderr


def test_without_the_earlier_packages_nothing_is_released_unless_told_so(desk, tmp_path):
    project = _clone(desk, tmp_path / "clone")
    assert "set release.url" in _refusal(project, *RELEASE, code=2)
    for flags in (["--new-repository"], ["--against", desk / "releases/1.0.0-1"]):
        assert "will not have them" in project.buildkit(*DRY, *flags).stderr


def test_a_clone_of_the_released_commit_does_not_release_it_again(desk, tmp_path):
    project = _clone(desk, tmp_path / "clone", "", "--branch=v1.0.0")
    assert "released as v1.0.0" in _refusal(project, *RELEASE, code=2)


def test_a_shallow_clone_cannot_know_that_it_is_the_first(desk, tmp_path):
    project = _clone(desk, tmp_path / "clone", "", "--depth=1")
    assert "--unshallow" in _refusal(project, *RELEASE, code=2)


def test_a_server_that_is_down_stops_the_release(desk, tmp_path):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        project = _clone(desk, tmp_path / "clone", f"http://127.0.0.1:{deaf.getsockname()[1]}")
        assert "cannot be fetched" in _refusal(project, *RELEASE, code=1)


@pytest.mark.parametrize(
    ("pattern", "said"),
    [
        ("apt/pool/*/libtiny1_*", "is not as it was released"),
        ("rpm/*/src/*", "is not as it was released"),
        ("apt/dists/*/main/source/Sources", "is not as it was released"),
        ("apt/dists/*/Release", "does not bear a valid signature"),
        ("rpm/*/repodata/repomd.xml", "does not bear a valid signature"),
    ],
)
def test_a_served_file_that_changed_is_refused(clone, pattern, said):
    (file,) = clone.served.glob(pattern)
    file.write_bytes(file.read_bytes() + b"x")
    assert said in _refusal(clone, *RELEASE, "--new-repository", code=1)


def test_the_served_key_vouches_for_nothing(clone, tmp_path_factory):
    env = {"GNUPGHOME": str(tmp_path_factory.mktemp("k"))}
    gpg = ("gpg", "--batch", "--yes", "--armor")
    run(*gpg, "--passphrase=", "--quick-gen-key", "tiny <tiny@example.org>", "ed25519", env=env)
    run(*gpg, "--output", clone.served / "key.asc", "--export", env=env)
    index = clone.served / "apt/dists/bookworm/Release"
    run(*gpg, "--output", f"{index}.gpg", "--detach-sign", index, env=env)
    run("gpgconf", "--kill", "gpg-agent", env=env)
    assert "does not bear a valid signature" in _refusal(clone, *RELEASE, code=1)


def test_a_version_that_is_served_is_not_released_again(clone):
    clone.git("revert", "--no-edit", "HEAD~")
    clone.git("tag", "--delete", "v1.0.0")
    assert "1.0.0-1 is already released" in _refusal(clone, *RELEASE, code=1)


def test_verify_fetches_or_else_builds_the_tag_again(clone):
    _break_the_abi(clone)
    verify = ("verify", "-t", "debian", "--only", "abi")
    assert "against 1.0.0-1+debian12" in clone.buildkit(*verify, code=1).stdout
    shutil.rmtree(clone.served)
    done = clone.buildkit(*verify, code=1)
    assert "v1.0.0 are not at hand" in done.stderr and "abi/break" in done.stdout
    assert clone.git("status", "--porcelain") == ""
