"""debian/patches/series serves both formats and every verb, and the checkout stays as it is."""

import json

import pytest
from harness import ARCH, DEB, FIXTURES, RPM, Project, run, unpack
from shipping import QUICK, commit_rendered

pytestmark = pytest.mark.slow

QUILT = {"QUILT_PATCHES": "debian/patches"}
# The second needs the first. The third makes a file and edits one that is not UTF-8.
PATCHES = {
    "fix.patch": b"""Description: Fix the *answer*
--- a/include/tiny/tiny.h
+++ b/include/tiny/tiny.h
@@ -2,3 +2,3 @@

-#define TINY_BASE 40
+#define TINY_BASE 41

--- a/tests/expected.txt
+++ b/tests/expected.txt
@@ -1 +1 @@
-42
+44
""",
    "cve/more.patch": b"""--- a/include/tiny/tiny.h
+++ b/include/tiny/tiny.h
@@ -2,3 +2,3 @@

-#define TINY_BASE 41
+#define TINY_BASE 42

""",
    "new.patch": b"--- /dev/null\n+++ b/include/tiny/new.h\n@@ -0,0 +1 @@\n+/* Zo\xe9 */\n",
}


def _patched(folder):
    project = Project(folder / "tiny", "tiny")
    for name, content in PATCHES.items():
        project.write(f"debian/patches/{name}", "")
        (project / f"debian/patches/{name}").write_bytes(content)
    series = "# Backports\nfix.patch -p1\n\ncve/more.patch # the second\nnew.patch"
    project.write("debian/patches/series", series)
    commit_rendered(project)
    return project


@pytest.fixture
def project(tmp_path):
    return _patched(tmp_path)


@pytest.fixture(scope="module")
def packaged(tmp_path_factory):
    project = _patched(tmp_path_factory.mktemp("patched"))
    project.buildkit("package")
    project.buildkit("package", "--source")
    return project


def _is_patched(packages, folder):
    tree = unpack(packages, folder)
    (library,) = tree.rglob("libtiny.so.1")
    said = run(tree / "usr/bin/tiny", env={"LD_LIBRARY_PATH": str(library.parent)}).stdout
    return (
        "answer 44" in said and (tree / "usr/include/tiny/new.h").read_bytes() == b"/* Zo\xe9 */\n"
    )


@pytest.mark.parametrize("variant", [DEB, RPM])
def test_both_formats_are_patched_and_the_checkout_is_not(packaged, variant, tmp_path):
    assert _is_patched(packaged.packages(variant).values(), tmp_path)
    assert packaged.git("status", "--porcelain") == ""


def test_the_source_packages_have_them_and_the_upstream_tarball_does_not(packaged, tmp_path):
    (dsc,) = packaged.folder.glob("dist/ubuntu-source/*.dsc")
    run("dpkg-source", "--extract", dsc, tmp_path / "deb")
    assert "TINY_BASE 42" in (tmp_path / "deb/include/tiny/tiny.h").read_text()
    (orig,) = dsc.parent.glob("*.orig.tar.gz")
    assert "TINY_BASE 40" in run("tar", "-xOf", orig, "tiny-1.0.0/include/tiny/tiny.h").stdout
    (source,) = packaged.folder.glob("dist/tizen-source/*.src.rpm")
    run("rpmbuild", "--rebuild", "--nodeps", f"--define=_topdir {tmp_path}", source)
    assert _is_patched(tmp_path.glob("RPMS/*/*.rpm"), tmp_path / "root")


def test_plain_gbs_applies_them_without_buildkit(packaged, tmp_path):
    gbs = [FIXTURES / "gbs/gbs", "build", "--arch", ARCH.name, "--buildroot", tmp_path]
    run(*gbs, cwd=packaged.folder)
    assert _is_patched(tmp_path.glob("local/repos/*/*/RPMS/*.rpm"), tmp_path / "root")


@pytest.mark.parametrize("how", ["partly", "wholly", "committed"])
def test_a_series_that_quilt_has_applied_gives_the_same_packages(packaged, tmp_path, how):
    project = Project(tmp_path / "copy")
    run("git", "clone", "--quiet", packaged.folder, project.folder)
    project.env = packaged.env
    run("quilt", "push", "1" if how == "partly" else "-a", cwd=project.folder, env=QUILT)
    if how == "committed":
        run("rm", "-r", project / ".pc")
    project.git("add", "include")
    assert project.buildkit("package").stdout.count("(cached)") == 2
    project.buildkit("package", "--source")
    assert project.dist() == packaged.dist()


def test_test_follows_an_edit_of_a_patch(project):
    project.buildkit("test")
    project.edit("debian/patches/cve/more.patch", "BASE 42", "BASE 43")
    assert "expected 44, got 45" in project.buildkit("test", code=1).stderr
    assert "TINY_BASE 40" in project.read("include/tiny/tiny.h")


def test_a_warm_package_has_the_bytes_of_a_cold_one(project):
    project.buildkit("package", "-t", "ubuntu")
    project.write("debian/patches/series", "fix.patch\ncve/more.patch\n")
    project.buildkit("package", "-t", "ubuntu")
    warm = project.dist()
    project.buildkit("package", "-t", "ubuntu", "--no-cache")
    assert project.dist() == warm


@pytest.mark.parametrize("verb", [["build"], ["package"], ["package", "--source"]])
def test_a_patch_that_does_not_apply_is_named(project, verb):
    project.edit("debian/patches/cve/more.patch", "BASE 41", "BASE 7")
    assert "the patch cve/more.patch does not apply" in project.buildkit(*verb, code=1).stderr
    assert not project.dist()


def test_quilts_list_is_not_believed_once_the_files_are_restored(project):
    run("quilt", "push", cwd=project.folder, env=QUILT)
    project.git("checkout", ".")
    assert "lists the patch fix.patch as applied" in project.buildkit("build", code=1).stderr


def test_a_patch_of_a_rendered_file_is_refused(project):
    last = project.read("meson_options.txt").count("\n")
    hunk = f"@@ -{last},0 +{last + 1} @@\n+# more\n"
    project.write(
        "debian/patches/new.patch", f"--- a/meson_options.txt\n+++ b/meson_options.txt\n{hunk}"
    )
    assert "new.patch changes meson_options.txt" in project.buildkit("build", code=1).stderr


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("lost.patch", "there is no debian/patches/lost.patch"),
        ("fix.patch -p0", "fix.patch is followed by -p0"),
        ("../rules", "not a plain path"),
        ("fix.patch\nfix.patch", "series:2: fix.patch is listed twice"),
    ],
)
def test_a_series_that_the_formats_would_read_differently_is_refused(project, line, said):
    project.write("debian/patches/series", line)
    assert said in project.buildkit("render", code=2).stderr


def test_the_notes_and_the_sbom_list_them(project):
    project.buildkit(*QUICK, "--unsigned")
    assert "- fix.patch: Fix the \\*answer\\*\n" in project.read("releases/1.0.0-1/NOTES.md")
    component = json.loads(project.read("releases/1.0.0-1/sbom.cdx.json"))["metadata"]["component"]
    listed = [patch["diff"]["url"] for patch in component["pedigree"]["patches"]]
    assert listed == [f"debian/patches/{name}" for name in PATCHES]
