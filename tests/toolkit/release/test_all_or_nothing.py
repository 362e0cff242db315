"""A release that is refused, fails or is killed leaves no tag and no half-written repository."""

import json
import shutil
import signal

import pytest
from harness import Project, run
from shipping import FOLDER, QUICK, commit_rendered, library, path_with, path_without, tree

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def original(tmp_path_factory, signer):
    """1.0.0 is released, and 1.1.0 is ready to be."""
    project = library(tmp_path_factory.mktemp("original"))
    project.env |= signer
    commit_rendered(project)
    project.buildkit(*QUICK)
    project.buildkit("bump", "minor")
    project.commit("Release 1.1.0")
    return project


@pytest.fixture
def project(original, tmp_path):
    ignored = shutil.ignore_patterns(".buildkit", "dist")
    copy = Project(shutil.copytree(original.folder, tmp_path / FOLDER, ignore=ignored))
    copy.env = original.env
    return copy


def _state(project):
    return project.git("tag"), tree(project / "releases")


def _refusal(project, *arguments, code, env=None):
    before = _state(project)
    said = project.buildkit(*arguments, code=code, env=env).stderr
    assert _state(project) == before
    return said


def _versions(project):
    (index,) = (project / "releases/repository/rpm/tizen/repodata").glob("*primary.xml.gz")
    text = run("zcat", index).stdout
    return [version for version in ("1.0.0", "1.1.0") if f"tiny-{version}-1.src.rpm" in text]


@pytest.mark.parametrize(
    ("arguments", "env", "said"),
    [
        (("-p", "ci"), {}, "a release has the release profile, not ci"),
        ((), {"unit_test": "1"}, "a release has the release profile, not ci"),
        ((), {"CFLAGS": "-O0"}, "CFLAGS is set"),
        (("--root", "host"), {}, "a host build cannot be released for"),
        (("--key", "nobody@example.org"), {}, "no valid secret key"),
        (("--unsigned",), {}, "the repository is signed"),
    ],
)
def test_what_cannot_be_a_release_is_refused_at_once(project, arguments, env, said):
    assert said in _refusal(project, "release", "-t", "tizen", *arguments, env=env, code=2)


def test_a_release_needs_a_clean_commit_with_fresh_rendered_files(project):
    project.write("new.c", "")
    assert "new.c" in _refusal(project, *QUICK, code=2)
    project.edit("debian/changelog", "* Version", "* This is version")
    project.commit()
    assert "run: buildkit render" in _refusal(project, *QUICK, code=3)


def test_a_root_that_cannot_be_had_stops_the_release(project, tmp_path):
    mirror = f'[targets.debian]\nmirror = "file://{tmp_path}/no-mirror"'
    project.edit("buildkit.toml", "[targets.debian]", mirror)
    project.commit()
    said = _refusal(project, "release", env=path_without(tmp_path / "bin", "gbs"), code=1)
    assert "the debian bookworm root could not be made" in said
    assert "gbs, which makes Tizen's clean root, is not installed" in said
    assert "--source-only debian" in said
    assert "--root host" not in said


def test_a_failing_test_stops_even_a_release_of_sources(project):
    project.write("tests/expected.txt", "0\n")
    project.commit()
    assert "answer" in _refusal(project, *QUICK, code=1)


def test_a_failing_check_stops_the_release(project):
    project.edit("meson.build", "tiny, install: true", "tiny, install: true, install_rpath: '/x'")
    project.commit()
    assert "checks failed: elf" in _refusal(project, *QUICK, code=1)


def test_a_tag_that_cannot_be_made_takes_the_release_back(project, tmp_path):
    env = path_with(tmp_path / "bin", "git", '[ "$1" != update-ref ] && exec $real "$@"')
    assert "update-ref" in _refusal(project, *QUICK, env=env, code=1)


def test_a_release_killed_while_indexing_leaves_nothing_and_can_be_repeated(project, tmp_path):
    env = path_with(tmp_path / "bin", "createrepo_c", '$real "$@"; kill -KILL $PPID')
    _refusal(project, *QUICK, env=env, code=-signal.SIGKILL)
    project.buildkit(*QUICK)
    assert _versions(project) == ["1.0.0", "1.1.0"]
    assert not (project / "releases/.partial").exists()


def test_a_release_killed_before_its_tag_is_whole_and_is_completed(project, tmp_path, signer):
    script = '[ "$1" != update-ref ] && exec $real "$@"; kill -KILL $PPID'
    project.buildkit(*QUICK, env=path_with(tmp_path / "bin", "git", script), code=-signal.SIGKILL)
    assert (project.git("tag"), _versions(project)) == ("v1.0.0\n", ["1.0.0", "1.1.0"])
    run(
        "gpg",
        "--verify",
        project / "releases/repository/rpm/tizen/repodata/repomd.xml.asc",
        env=signer,
    )
    release = tree(project / "releases/1.1.0-1")
    project.buildkit(*QUICK)
    assert project.git("tag") == "v1.0.0\nv1.1.0\n"
    assert tree(project / "releases/1.1.0-1") == release


def test_different_bytes_under_a_published_version_are_refused(project):
    project.git("revert", "--no-edit", "HEAD")
    project.append("src/tiny.c", "/* different */")
    project.commit()
    assert "1.0.0-1 is already released" in _refusal(project, *QUICK, code=1)
    project.git("tag", "--delete", "v1.0.0")
    assert "1.0.0-1 is already released" in _refusal(project, *QUICK, code=1)
    shutil.rmtree(project / "releases/1.0.0-1")
    assert "already published, with different bytes" in _refusal(project, *QUICK, code=1)


def test_a_package_that_changed_in_the_repository_is_not_signed_anew(project):
    (package,) = (project / "releases/repository").rglob("*.rpm")
    package.write_bytes(package.read_bytes() + b"\0")
    assert f"{package.name} is not as it was released" in _refusal(project, *QUICK, code=1)


def test_a_release_of_a_newer_buildkit_is_left_alone(project):
    record = json.loads(project.read("releases/1.0.0-1/release.json"))
    project.write("releases/1.0.0-1/release.json", json.dumps({**record, "format": 99}))
    assert "upgrade buildkit" in _refusal(project, *QUICK, code=2)


def _upload_with_dput(changes, folder, signer):
    """To a local folder, after dput's own checks of the signatures, checksums and series."""
    (incoming := folder / "incoming").mkdir()
    rules = "hash = md5\nallow_unsigned_uploads = 0\nallowed_distributions = noble"
    (folder / "dput.cf").write_text(f"[here]\nmethod = local\nincoming = {incoming}\n{rules}\n")
    dput = ("dput", "-c", folder / "dput.cf", "--no-upload-log", "here")
    run(*dput, changes, env=signer)
    assert len(list(incoming.iterdir())) == 4
    next(incoming.glob("*.orig.tar.gz")).write_bytes(b"other")
    refused = run(*dput, incoming / changes.name, env=signer, check=False)
    assert refused.returncode and "Checksum doesn't match" in refused.stdout + refused.stderr


def test_a_ppa_gets_a_signed_upload_and_no_host_binary(project, signer, tmp_path):
    project.edit("buildkit.toml", "[targets.debian]", "[targets.ubuntu]")
    project.append("buildkit.toml", '[release]\nppa = "ppa:tiny/stable"')
    commit_rendered(project)
    arguments = ("-t", "ubuntu", "--source-only", "ubuntu", "--skip", "install")
    changes = "releases/1.1.0-1/ubuntu-source/tiny_1.1.0-1+ubuntu24.04_source.changes"
    assert f"dput ppa:tiny/stable {changes}\n" in project.buildkit("release", *arguments).stdout
    signed = run("gpg", "--decrypt", project / changes, env=signer).stdout
    (dsc,) = (project / changes).parent.glob("*.dsc")
    assert run("sha256sum", dsc).stdout[:64] in signed
    _upload_with_dput(project / changes, tmp_path, signer)
    assert not list((project / "releases").rglob("*.deb"))
    assert _versions(project) == ["1.0.0"]
    notes = project.read("releases/1.1.0-1/NOTES.md")
    assert ("a host build, not released" in notes, "install (skipped)" in notes) == (True, True)
