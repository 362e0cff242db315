"""As near to Tizen as can be had without its archive: obs-build's parser, and a stand-in gbs."""

import json
import os
import shutil

import pytest
from harness import ARCH, FIXTURES, RPM, Project, field, files_in, run, unpack

WITH_GBS = ("package", "-t", "tizen", "--root", "clean")
PARSE = """
use Build; use JSON::PP;
my ($arch, $macros, $spec) = @ARGV;
print encode_json(Build::parse(Build::read_config($arch, $macros), $spec));
"""


def as_gbs_reads(project, arch, **macros):
    defines = "".join(f"%{name} {value}\n" for name, value in macros.items())
    project.write("build.conf", f"Type: spec\nMacros:\n{defines}:Macros\n")
    arguments = (arch, project / "build.conf", *project.folder.glob("packaging/*.spec"))
    return json.loads(run("perl", "-I/usr/lib/obs-build", "-e", PARSE, *arguments).stdout)


@pytest.mark.parametrize("arch", ["x86_64", "aarch64", "armv7l"])
@pytest.mark.parametrize(
    "macros",
    [
        {"tizen_version_major": 6, "tizen_version_minor": 0},
        {"tizen_version_major": 9, "tizen_version_minor": 0, "_with_opencl": 1, "unit_test": 1},
    ],
)
def test_obs_build_reads_the_spec_as_rpm_does(tmp_path, arch, macros):
    project = Project(tmp_path / "trainer", "trainer")
    project.buildkit("render")
    read = as_gbs_reads(project, arch, **macros)
    query = ["rpmspec", "-q", "--target", arch, project / "packaging/trainer.spec"]
    query += [f"--define={name} {value}" for name, value in macros.items()]
    assert "error" not in read
    assert set(read["subpacks"]) == set(run(*query, "--qf", "%{name} ").stdout.split())
    assert set(read["deps"]) == set(run(*query, "--buildrequires").stdout.splitlines())
    identity = run(*query, "--srpm", "--qf", "%{name} %{version} %{release}").stdout
    assert [read["name"], read["version"], read["release"]] == identity.split()


def test_a_tizen_root_needs_gbs(tiny):
    said = tiny.buildkit(*WITH_GBS, code=4).stderr
    assert "gbs" in said and not tiny.dist()


@pytest.fixture
def tizen(tiny, tmp_path):
    """The project, with the stand-in as its gbs."""
    tiny.env |= {"PATH": f"{FIXTURES / 'gbs'}:{os.environ['PATH']}", "HOME": str(tmp_path)}
    return tiny


def repository(folder, major, minor, macros=""):
    folder.mkdir()
    release = f"%tizen_version_major {major}\n%tizen_version_minor {minor}\n"
    (folder / "build.conf").write_text(release + macros)
    return folder


def make_default(repository):
    profile = "[general]\nprofile = profile.mine\n[profile.mine]\nrepos = repo.mine\n"
    (repository.parent / ".gbs.conf").write_text(f"{profile}[repo.mine]\nurl = {repository}\n")


def set_target(project, **values):
    lines = (f"{key.replace('_', '-')} = {json.dumps(value)}" for key, value in values.items())
    project.edit("buildkit.toml", "[targets.tizen]", "\n".join(["[targets.tizen]", *lines]))


@pytest.mark.slow
def test_gbs_gets_the_working_tree_and_its_results_are_collected(tizen, tmp_path):
    tizen.buildkit(*WITH_GBS, "-p", "ci,release")
    for variant, revision in ((f"tizen-{ARCH.name}-ci", "1~ci"), (RPM, "1")):
        assert {field(file, "RELEASE") for file in tizen.packages(variant).values()} == {revision}
        assert tizen.manifest(variant)["tests"]["passed"] == 1
    assert "tiny-debuginfo" in tizen.packages(RPM)
    (program,) = unpack(tizen.packages(RPM).values(), tmp_path / "tree").glob("usr/bin/*")
    assert "Flags: NOW PIE" in run("readelf", "--dynamic", program).stdout
    tizen.write("tests/expected.txt", "41\n")
    assert "1 test failed: answer" in tizen.buildkit(*WITH_GBS, code=1).stderr
    assert not (tizen / "dist" / RPM).exists()


@pytest.mark.slow
def test_without_debug_packages_gbs_makes_none_and_the_programs_are_stripped(tizen, tmp_path):
    tizen.edit("buildkit.toml", "[project]", "[project]\ndebug-packages = false")
    tizen.buildkit(*WITH_GBS)
    assert tizen.packages(RPM).keys() == {"tiny", "tiny-devel", "tiny-tools"}
    tree = unpack(tizen.packages(RPM).values(), tmp_path / "tree")
    for file in (*tree.glob("usr/bin/*"), *tree.glob("usr/lib*/lib*.so.*.*")):
        assert ".debug_info" not in run("readelf", "--sections", file).stdout


@pytest.mark.slow
def test_a_root_of_another_release_stops_the_build_before_it_compiles(tizen, tmp_path):
    make_default(repository(tmp_path / "snapshot", 6, 5))
    said = tizen.buildkit(*WITH_GBS, code=1).stderr
    assert "gbs's root is Tizen 6.5, but the target tizen is 9.0" in said
    assert "meson setup" not in tizen.read(f".buildkit/{RPM}/package.log") and not tizen.dist()


@pytest.mark.slow
def test_the_targets_repositories_replace_the_users_and_define_its_macros(tizen, tmp_path):
    make_default(repository(tmp_path / "snapshot", 10, 0))
    own = repository(tmp_path / "own", 7, 0, "%TZ_SYS_DB /opt/dbspace\n")
    tizen.edit("buildkit.toml", "[options]", '[options]\ndb = "{TZ_SYS_DB}/tiny"')
    rule = '[packages.tools]\nextra-files = ["{TZ_SYS_DB}/tiny/*.txt"]'
    tizen.edit("buildkit.toml", "[packages.tools]", rule)
    tizen.append("buildkit.toml", '[macros]\nTZ_SYS_DB = "/var/lib/db"')
    tizen.append("meson.build", "install_data('tests/expected.txt', install_dir: get_option('db'))")
    set_target(tizen, release="7.0", repositories=[str(own)])
    tizen.buildkit(*WITH_GBS)
    owned = {path for path in files_in(tizen.packages(RPM)["tiny-tools"]) if "/usr/" not in path}
    assert owned == {"/opt/dbspace/tiny", "/opt/dbspace/tiny/expected.txt"}


@pytest.mark.slow
def test_failures_under_gbs_are_diagnosed(tizen, tmp_path):
    make_default(snapshot := repository(tmp_path / "snapshot", 9, 0))
    (snapshot / "provides").write_text("meson pkgconfig")
    tizen.edit("buildkit.toml", "[project]", '[project]\nbuild-deps = [{ rpm = "pkgconfig(x)" }]')
    said = tizen.buildkit(*WITH_GBS, code=1).stderr
    assert "the build dependency pkgconfig(x) was not found" in said
    (snapshot / "provides").unlink()
    tizen.append("meson.build", "executable('bad', 'bad.c')")
    tizen.write("bad.c", "int main(void) { return undeclared; }\n")
    assert "compile error at bad.c:1:" in tizen.buildkit(*WITH_GBS, code=1).stderr


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can make files of another owner")
def test_a_root_that_gbs_made_through_sudo_is_removed_through_sudo(tiny, tmp_path):
    root = tmp_path / f"cache/roots/gbs-tiny-tizen-{ARCH.name}"
    (root / "local/etc").mkdir(parents=True)
    (root / "local/etc/passwd").touch()
    root.with_suffix(".lock").touch()
    shutil.chown(root / "local/etc", "daemon")
    # Root without its rights over other owners' files is an ordinary user.
    tiny.command = ("setpriv", "--bounding-set=-dac_override,-fowner", *tiny.command)
    sudo = tmp_path / "bin/sudo"
    sudo.parent.mkdir()
    tiny.env["PATH"] = f"{sudo.parent}:{os.environ['PATH']}"
    sudo.write_text("#!/bin/sh\nexit 1\n")
    sudo.chmod(0o755)
    said = tiny.buildkit("clean", "--roots", code=1).stderr
    assert f"as root, run: rm -rf --one-file-system -- {root}" in said and root.exists()
    sudo.write_text(f'#!/bin/sh\nchown -R root {root} && exec "$@"\n')
    tiny.buildkit("clean", "--roots")
    assert not root.exists()
