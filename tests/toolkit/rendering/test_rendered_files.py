import pytest
from harness import REPOSITORY, Project, run

SPEC = "packaging/tiny.spec"
EPOCH = {"SOURCE_DATE_EPOCH": "1709208000"}  # a Thursday, 29 February 2024


def tree(project):
    files = (file for file in project.folder.rglob("*") if file.is_file())
    return {
        str(file.relative_to(project.folder)): (file.read_bytes(), file.stat().st_mode)
        for file in files
        if ".buildkit" not in file.parts
    }


def test_the_committed_files_of_nncore_are_current(tmp_path):
    Project(REPOSITORY, cache=tmp_path).buildkit("render", "--check")


def test_check_and_diff_report_stale_files_and_write_nothing(tiny):
    tiny.buildkit("render")
    tiny.buildkit("render", "--check")
    tiny.edit("buildkit.toml", "Tiny library", "Small library")
    before = tree(tiny)
    assert "debian/control (stale)" in tiny.buildkit("render", "--check", code=3).stderr
    assert "+Description: Small library" in tiny.buildkit("render", "--diff").stdout
    tiny.buildkit("package", "--frozen", code=3)
    tiny.buildkit("package", "--dry-run")
    assert tree(tiny) == before
    tiny.buildkit("render")
    assert "Small library" in tiny.read(SPEC)


def test_an_edited_file_stops_all_writing_until_forced(tiny):
    tiny.buildkit("render")
    tiny.append(SPEC, "# mine")
    tiny.edit("buildkit.toml", "Tiny library", "Small library")
    before = tree(tiny)
    said = tiny.buildkit("render", code=3).stderr
    assert "was edited by hand" in said and "-# mine" in said and "unmanaged" in said
    assert tree(tiny) == before
    tiny.buildkit("render", "--force")
    (backup,) = tiny.folder.glob(f".buildkit/backups/*/{SPEC}")
    tiny.buildkit("clean")
    assert backup.read_bytes() == before[SPEC][0]


def test_a_foreign_file_is_kept_and_leftovers_are_listed(tiny):
    tiny.write("debian/control", "Source: mine\n")
    tiny.write("debian/old.install", "usr\n")
    assert "was not written by buildkit" in tiny.buildkit("render", code=3).stderr
    assert not (tiny / SPEC).exists()
    assert "debian/old.install" in tiny.buildkit("render", "--force").stderr
    assert tiny.read("debian/old.install") == "usr\n"


def test_an_obsolete_file_goes_unless_it_was_edited(tiny):
    tiny.buildkit("render")
    tiny.edit("buildkit.toml", "[packages.tools]\n", "")
    tiny.buildkit("render")
    assert not (tiny / "debian/tiny-tools.install").exists()
    tiny.append("debian/libtiny-dev.install", "mine")
    tiny.edit("buildkit.toml", "[packages.dev]\n", "")
    tiny.buildkit("render", code=3)
    assert "mine" in tiny.read("debian/libtiny-dev.install")


def test_a_fresh_clone_with_crlf_knows_its_rendered_files(tiny, tmp_path):
    tiny.buildkit("render")
    tiny.commit()
    tiny.git("clone", "--config", "core.autocrlf=true", ".", tmp_path / "clone")
    clone = Project(tmp_path / "clone")
    clone.buildkit("render")
    assert (clone / "debian/rules").read_bytes() == (tiny / "debian/rules").read_bytes()


def test_a_link_cannot_lead_a_write_out_of_the_project(tiny, tmp_path):
    (tmp_path / "outside").mkdir()
    (tiny / "debian").symlink_to(tmp_path / "outside")
    assert "outside the project" in tiny.buildkit("render", "--force", code=3).stderr
    assert not list((tmp_path / "outside").iterdir())


@pytest.mark.parametrize("start, end", [("\ufeff", "\n"), ("", "\r\n"), ("\ufeff", "\r\n")])
def test_a_byte_order_mark_or_crlf_changes_nothing(tmp_path, start, end):
    clean, saved = (Project(tmp_path / name, "awkward") for name in ("clean", "saved"))
    saved.write("buildkit.toml", start + clean.read("buildkit.toml").replace("\n", end))
    for project in (clean, saved):
        project.buildkit("render", env=EPOCH)
        (project / "buildkit.toml").unlink()
    assert tree(saved) == tree(clean)


def test_locale_time_zone_umask_and_path_change_no_byte_or_mode(tmp_path):
    here = Project(tmp_path / "a/odd", "awkward")
    there = Project(tmp_path / "b/zoé's folder", "awkward")
    here.buildkit("render", env=EPOCH)
    abroad = {"LANG": "cs_CZ", "LC_ALL": "cs_CZ", "TZ": "Pacific/Kiritimati", "PYTHONUTF8": "0"}
    there.buildkit("render", env=EPOCH | abroad, umask=0o077)
    assert tree(there) == tree(here)
    assert "Thu, 29 Feb 2024 12:00:00 +0000" in here.read("debian/changelog")
    assert "* Thu Feb 29 2024" in here.read("packaging/odd.spec")


def test_a_new_version_is_prepended_to_the_users_changelog(tiny):
    tiny.buildkit("render")
    tiny.edit("debian/changelog", "Initial packaging.", "100% of %name, %(id)")
    history = tiny.read("debian/changelog")
    tiny.edit("buildkit.toml", "1.0.0", "1.1.0")
    tiny.buildkit("render")
    assert tiny.read("debian/changelog").endswith(history)
    first = run("dpkg-parsechangelog", cwd=tiny.folder).stdout
    assert "Version: 1.1.0-1" in first and "Distribution: UNRELEASED" in first
    query = ("rpmspec", "-q", "--srpm", "--qf", "[%{CHANGELOGTEXT}\n]", tiny / SPEC)
    assert run(*query).stdout == "- Version 1.1.0.\n- 100% of %name, %(id)\n"


def test_a_template_block_and_unmanaged_are_escape_hatches(tiny):
    hatches = 'templates = "extra"\nunmanaged = ["debian/copyright"]\n[options]'
    tiny.edit("buildkit.toml", "[options]", hatches)
    tiny.write("debian/copyright", "mine\n")
    block = "{% block preamble %}\nVendor: {{ project.name }} makers\n{% endblock %}"
    tiny.write("extra/rpm/spec.j2", '{% extends "buildkit/rpm/spec.j2" %}' + block)
    tiny.buildkit("render")
    assert run("rpmspec", "-q", "--srpm", "--qf", "%{VENDOR}", tiny / SPEC).stdout == "tiny makers"
    assert tiny.read("debian/copyright") == "mine\n"
    tiny.edit("extra/rpm/spec.j2", "preamble", "preambel")
    assert "did you mean preamble?" in tiny.buildkit("render", code=2).stderr


def test_without_dependencies_there_is_no_empty_field_and_no_epoch(echo):
    echo.buildkit("render")
    stanzas = echo.read("debian/control").strip().split("\n\n")
    assert len(stanzas) == 2 and stanzas[1].startswith("Package: echo-data")
    assert "Recommends" not in stanzas[1] and "Epoch" not in echo.read("packaging/echo.spec")
    assert run("dpkg-parsechangelog", "-SVersion", cwd=echo.folder).stdout == "1.0-1\n"
