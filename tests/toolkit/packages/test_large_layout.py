"""A library with a dozen packages, optional back ends and names that differ by distro."""

import pytest
from harness import ARCH, DEB, RPM, Project, field, files_in, run, unpack

SPEC = "packaging/trainer.spec"


@pytest.fixture
def trainer(tmp_path):
    project = Project(tmp_path / "trainer", "trainer")
    project.buildkit("render")
    return project


def test_the_config_is_at_most_a_third_of_what_it_renders(trainer):
    files = [*trainer.folder.glob("debian/**/*"), *trainer.folder.glob("packaging/*")]
    rendered = b"".join(file.read_bytes() for file in files if file.is_file())
    config = (trainer / "buildkit.toml").read_bytes()
    assert len(config) * 3 <= len(rendered) and config.count(b"\n") * 3 <= rendered.count(b"\n")


@pytest.mark.parametrize(("major", "minor", "is_new"), [(6, 0, False), (6, 5, True), (10, 0, True)])
def test_one_spec_serves_every_tizen_release(trainer, major, minor, is_new):
    macros = ("-D", f"tizen_version_major {major}", "-D", f"tizen_version_minor {minor}")
    spec = run("rpmspec", "--parse", *macros, trainer / SPEC).stdout
    assert ("ml-common-devel" in spec) == ("capi-machine-learning-training" in spec) == is_new
    assert ("capi-streamer-devel" in spec) != is_new


@pytest.mark.parametrize(
    ("arch", "header"), [("x86_64", "avx"), ("aarch64", "neon"), ("armv7l", "")]
)
def test_one_spec_serves_every_architecture(trainer, arch, header):
    spec = run("rpmspec", "--parse", "--target", arch, trainer / SPEC).stdout
    assert [name for name in ("avx", "neon") if f"{name}.h" in spec] == header.split()
    assert ("-Denable-fp16=true" in spec) == (arch == "aarch64")


def test_a_features_build_dependency_follows_its_switch(trainer):
    trainer.edit("buildkit.toml", "libc6-dev", "absent-opencl-dev")
    trainer.buildkit("render")
    run("dpkg-checkbuilddeps", cwd=trainer.folder)
    with_it = run("dpkg-checkbuilddeps", "-Ppkg.trainer.opencl", cwd=trainer.folder, check=False)
    assert "absent-opencl-dev" in with_it.stderr
    query = ("rpmspec", "-q", "--buildrequires", trainer / SPEC)
    assert "opencl" not in run(*query).stdout and "opencl" in run(*query, "--with", "opencl").stdout
    assert "absent-opencl-dev" in trainer.buildkit("package", "--with", "opencl", code=4).stderr


@pytest.mark.slow
def test_features_switch_packages_files_and_dependencies_together(trainer, tmp_path):
    trainer.buildkit("package", "--with", "opencl", "--without", "tflite")
    debs, rpms = (trainer.packages(f"{variant}+opencl+notflite") for variant in (DEB, RPM))
    for packages in (debs, rpms):
        assert "trainer-tflite" not in packages
        assert any(file.endswith("libopencl.so") for file in files_in(packages["trainer-opencl"]))
    for needs in (field(debs["trainer-all"], "Depends"), field(rpms["trainer"], "REQUIRENAME")):
        assert "trainer-opencl" in needs and "tflite" not in needs
    assert {"libtrainer", "streamer-trainer", "libtrainer-static-dev"} <= debs.keys()
    assert {"trainer-core", "streamer-filter-trainer", "trainer-devel-static"} <= rpms.keys()
    header = {"x86_64": "avx.h", "aarch64": "neon.h"}.get(ARCH.name, "core.h")
    for dev in (debs["libtrainer-dev"], rpms["trainer-devel"]):
        assert f"/usr/include/trainer/{header}" in files_in(dev)
    assert "libtrainer (= " in field(debs["trainer-examples"], "Depends")
    debug = next(unpack([rpms["trainer-debuginfo"]], tmp_path / "debug").rglob("libopencl*.debug"))
    assert ".debug_info" in run("readelf", "--sections", debug).stdout
    triggers = run("dpkg-deb", "--info", debs["libtrainer"], "triggers").stdout
    assert triggers.count("activate-noawait ldconfig") == 1
