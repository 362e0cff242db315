"""bump: the version in its one place, and a changelog from the history."""

import pytest
from harness import run
from hypothesis import given, settings
from hypothesis import strategies as st
from shipping import commit_rendered, tree

from buildkit.errors import BuildkitError
from buildkit.model.versions import Version
from buildkit.release.bump import apply_bump, plan_bump
from buildkit.release.numbering import next_version
from buildkit.render import changelog
from buildkit.roots.host import sorts_below
from buildkit.system.inputs import Inputs
from buildkit.workspace import sync
from buildkit.workspace.workspace import compile_workspace


def _workspace(project):
    return compile_workspace(Inputs(project.folder))


def _bump(project, step):
    """Without starting a process, which is most of a bump's time."""
    apply_bump(plan_bump(_workspace(project), step))
    return changelog.parse(project.read("debian/changelog"))


def _change(project, subject):
    project.append("src/tiny.c", "")
    project.commit(subject)


@pytest.fixture
def released(tiny):
    sync.sync(_workspace(tiny))
    tiny.commit("Start")
    tiny.git("tag", "v1.0.0")
    return tiny


@pytest.mark.parametrize(
    ("current", "step", "expected"),
    [
        (Version("1.2.3", "4", 1), "major", "1:2.0.0-1"),
        (Version("1.9.3"), "minor", "1.10.0-1"),
        (Version("1.2"), "patch", "1.2.1-1"),
        (Version("1.2.3.4"), "patch", "1.2.4.0-1"),
        (Version("2.0.0-rc1"), "major", "2.0.0-1"),
        (Version("2.1.0-rc1"), "major", "3.0.0-1"),
        (Version("1.2.3", "0ubuntu9"), "revision", "1.2.3-0ubuntu10"),
        (Version("1.2.3", "2"), "1.3.0-rc1", "1.3.0~rc1-1"),
    ],
)
def test_the_next_version(current, step, expected):
    assert next_version(current, step).full == expected


@settings(max_examples=40)
@given(
    st.from_regex(r"[0-9]{1,2}(\.[0-9]{1,2}){0,3}(-rc[0-9]|~a|\+[a-z]|[a-z])?", fullmatch=True),
    st.sampled_from(["major", "minor", "patch", "revision"]),
)
def test_every_step_goes_up(written, step):
    assert sorts_below(Version(written).full, next_version(Version(written), step).full)


def test_bump_writes_both_changelogs_and_keeps_meson_in_step(released):
    subject = "Keep 100% of %name, %(id), ${HOME} and Zoé's \\"
    released.edit("buildkit.toml", '"1.0.0"', '"1.0.0"  # the one place')
    released.edit("meson.build", "project(", "# version: '1.0.0' in a comment\nproject(")
    config, build = released.read("buildkit.toml"), released.read("meson.build")
    _change(released, subject)
    assert released.json("bump", "minor")["to"] == "1.1.0-1"
    assert released.read("buildkit.toml") == config.replace("1.0.0", "1.1.0")
    assert released.read("meson.build") == build.replace("'1.0.0', license", "'1.1.0', license")
    assert sync.plan(_workspace(released)) == []
    entry = run("dpkg-parsechangelog", cwd=released.folder)
    assert "Version: 1.1.0-1\nDistribution: noble\n" in entry.stdout
    assert (f"* {subject}\n" in entry.stdout, "Start" in entry.stdout) == (True, False)
    query = ("rpmspec", "-q", "--srpm", "--qf", "%{version} %{changelogtext}")
    assert run(*query, released / "packaging/tiny.spec").stdout == f"1.1.0 - {subject}"


@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_a_version_file_follows_and_line_ends_are_kept(released, line_end):
    released.edit("buildkit.toml", "[options]", 'version-file = "VERSION"\n[options]')
    released.edit("meson.build", "version: '1.0.0', license", "version: files('VERSION'), license")
    sync.sync(_workspace(released))
    config = ("\ufeff" + released.read("buildkit.toml").replace("\n", line_end)).encode()
    (released / "buildkit.toml").write_bytes(config)
    _bump(released, "2.0.0-rc1")
    assert (released / "buildkit.toml").read_bytes() == config.replace(b"1.0.0", b"2.0.0-rc1")
    assert released.read("VERSION") == "2.0.0-rc1\n"


def test_each_commit_is_listed_once_and_written_notes_are_kept(released):
    _change(released, "First change")
    released.edit("buildkit.toml", "1.0.0", "1.0.1")
    sync.sync(_workspace(released))
    released.edit("debian/changelog", "* Version 1.0.1.", "* A note by hand.")
    _bump(released, "1.1.0")
    released.commit("Release 1.1.0")
    _change(released, "Second\x1b\u2028change")
    _bump(released, "revision")
    assert [(entry.version, entry.changes) for entry in _bump(released, "patch")] == [
        ("1.1.1-1", ("  * Version 1.1.1.",)),
        ("1.1.0-2", ("  * Second change",)),
        ("1.1.0-1", ("  * A note by hand.", "  * First change")),
        ("1.0.0-1", ("  * Initial packaging.",)),
    ]


@pytest.mark.parametrize(
    ("step", "edited", "said"),
    [
        ("0.9.0", "", "0.9.0 is below 1.0.0"),
        ("1.0.0", "", "1.0.0-1 is not above 1.0.0-1"),
        ("mnior", "", "did you mean minor?"),
        ("v2.0", "", "did you mean 2.0?"),
        ("minor", "debian/rules", "debian/rules was edited by hand"),
    ],
)
def test_a_refused_bump_changes_nothing(released, step, edited, said):
    if edited:
        released.append(edited, "# mine")
    before = tree(released.folder)
    with pytest.raises(BuildkitError) as refusal:
        _bump(released, step)
    assert said in f"{refusal.value.message} {refusal.value.hint}"
    assert tree(released.folder) == before


@pytest.mark.slow
def test_the_first_release_keeps_its_version_and_a_dry_run_writes_nothing(tiny):
    commit_rendered(tiny)
    assert "* Start" in tiny.buildkit("bump", "1.0.0", "--dry-run").stdout
    assert tiny.git("status", "--porcelain") == ""
    assert [(e.version, e.distribution) for e in _bump(tiny, "1.0.0")] == [("1.0.0-1", "noble")]


def test_all_that_the_user_wrote_in_the_open_entry_is_kept(released):
    released.edit("buildkit.toml", "1.0.0", "1.0.1")
    sync.sync(_workspace(released))
    notes = "# CVE number pending\n  [ Zoé ]\n  * A fix.\n\n  [ Others ]\n  * Another.\n"
    released.edit("debian/changelog", "  * Version 1.0.1.\n", notes)
    released.edit("debian/changelog", "urgency=medium", "urgency=high, binary-only=no")
    released.edit("debian/changelog", " -- tiny developers", " -- The security team")
    entry = _bump(released, "1.0.1")[0]
    assert notes in released.read("debian/changelog")
    assert entry.options == "urgency=high, binary-only=no" and "security team" in entry.author
