"""What can be had here of Tizen's and Ubuntu's toolchains, and of newer hosts."""

import os
import shutil
import sys

import pytest
from harness import ARCH, REPOSITORY, RPM, Project, run

from buildkit.facts.arches import ARCHES
from buildkit.facts.distros import DISTROS
from buildkit.model.conditions import Target
from buildkit.roots import apt, archives
from buildkit.roots.bubblewrap import static_qemu

OLDEST_MESON = "0.60.3"  # that of Tizen 7.0


@pytest.fixture(scope="module")
def old_meson(tmp_path_factory):
    """A PATH on which it comes first."""
    folder = tmp_path_factory.mktemp("meson")
    run(
        sys.executable, "-m", "pip", "install", "--target", folder / "lib", f"meson=={OLDEST_MESON}"
    )
    start = f'#!/usr/bin/python3\nimport sys\nsys.path.insert(0, "{folder}/lib")\n'
    (folder / "meson").write_text(f"{start}from mesonbuild.mesonmain import main\nexit(main())\n")
    (folder / "meson").chmod(0o755)
    return {"PATH": f"{folder}:{run('printenv', 'PATH').stdout.strip()}"}


@pytest.mark.thorough
def test_the_spec_and_the_test_runner_work_with_tizens_meson(tmp_path, old_meson):
    project = Project(tmp_path / "suite", "suite")
    for skip in ('test = "doomed"', 'case = "Broken.*"'):
        project.append("buildkit.toml", f'[[tests.skip]]\n{skip}\nreason = "It is made to fail."')
    project.buildkit("package", "-t", "tizen", env=old_meson)
    assert f"Version: {OLDEST_MESON}" in project.read(f".buildkit/{RPM}/package.log")
    assert project.manifest(RPM)["tests"]["passed"]


@pytest.mark.thorough
def test_nncore_builds_with_that_meson_and_ubuntus_flags(tmp_path, old_meson):
    tree, origins = tmp_path / "nncore", tmp_path / "origins"
    for name in ("native", "debian", "packaging"):
        shutil.copytree(REPOSITORY / name, tree / name)
    origins.mkdir()
    (origins / "debian").write_text("Vendor: Debian\n")
    (origins / "ubuntu").write_text("Vendor: Ubuntu\nParent: Debian\n")
    env = {**old_meson, "DEB_VENDOR": "Ubuntu", "DPKG_ORIGINS_DIR": str(origins)}
    log = run("dpkg-buildpackage", "-b", "-d", "--no-sign", cwd=tree, env=env).stdout
    assert f"Version: {OLDEST_MESON}" in log and "-flto=auto -ffat-lto-objects" in log
    assert "Fail:               0" in log and list(tmp_path.glob("libnncore0_*.deb"))
    if ARCH.name == "x86_64":  # LTO must not move a kernel's instructions into common code
        wrapper = f"--wrapper={static_qemu(ARCH)} -cpu qemu64"
        run("meson", "test", "-C", "obj-deb", "--no-rebuild", "-t50", wrapper, cwd=tree, env=env)


def test_a_plain_qemu_serves_only_if_it_is_static(tmp_path, monkeypatch):
    arch = ARCHES["aarch64"]
    static = os.path.realpath(static_qemu(arch))
    monkeypatch.setenv("PATH", str(tmp_path))
    (qemu := tmp_path / "qemu-aarch64").symlink_to("/usr/bin/true")
    assert static_qemu(arch) == ""
    qemu.unlink()
    qemu.symlink_to(static)
    assert static_qemu(arch) == str(qemu)


@pytest.mark.skipif(ARCH.name != "x86_64", reason="an ARM host needs no x86 mirror")
def test_ubuntus_arm_packages_come_from_the_ports_mirror(tmp_path):
    urls = {"mirror": f"file:{tmp_path}/ubuntu", "ports_mirror": f"file:{tmp_path}/ports"}
    target = Target("ubuntu", "ubuntu", "24.04", (), **urls)
    lines = archives.look_up(target, ARCHES["aarch64"]).lines
    assert {tuple(line.split()[1:3]) for line in lines} == {
        ("[arch=amd64]", urls["mirror"]),
        ("[arch=arm64]", urls["ports_mirror"]),
    }


@pytest.mark.slow
def test_without_a_package_of_ubuntus_keys_the_projects_own_serve(tiny, tmp_path):
    if os.path.exists(DISTROS["ubuntu"].keyring) or apt.offers("ubuntu-keyring"):
        pytest.skip("this machine can have Ubuntu's keys")
    # An empty local folder, so that making the root gets past the keys and no further.
    tiny.edit("buildkit.toml", "[targets.ubuntu]", f'[targets.ubuntu]\nmirror = "file:{tmp_path}"')
    doctor, package = ((verb, "--root", "clean", "-t", "ubuntu") for verb in ("doctor", "package"))
    for command in (doctor, package):
        said = tiny.buildkit(*command, code=4).stderr
        assert "targets.ubuntu.keyrings" in said and "--install" not in said
    shutil.copy(DISTROS["debian"].keyring, tiny / "keys.gpg")
    tiny.edit("buildkit.toml", "[targets.ubuntu]", '[targets.ubuntu]\nkeyrings = ["keys.gpg"]')
    tiny.buildkit(*doctor)
    assert "root could not be made" in tiny.buildkit(*package, code=1).stderr
