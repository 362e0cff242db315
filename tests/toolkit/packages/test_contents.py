"""What the build installed reaches the packages, and `package` notices when it does not."""

import os
import shutil
import zipfile

import pytest
from harness import ARCH, FIXTURES, RPM, Project, field, files_in, run, unpack

from buildkit.facts import cpus

DEB = f"debian-{ARCH.name}-release"
MODES = {
    "/etc/kit": "drwxr-x--x",
    "/etc/kit/kit.conf": "-rw-------",
    "/etc/kit/shared.conf": "-rw-r-----",
    "/usr/bin/kit-helper": "-rwsr-xr-x",
    "/usr/share/kit/model.zip": "-r--r--r--",
    "/var/lib/kit": "drwx------",
    "/var/spool/kit": "drwxrwxrwt",
}
COPIED = ("libnpu.so", "dsp.elf", "model.zip", "model.txt")
slow = pytest.mark.slow


def daemon_in(folder, cache=None):
    project = Project(folder / "kit", "daemon", cache)
    run("cc", "-g", "-shared", "-fPIC", "-o", project / "libnpu.so", project / "kit.c")
    library = (project / "libnpu.so").read_bytes()
    (project / "libnpu.so").write_bytes(library + b"SIGNATURE")
    (project / "dsp.elf").write_bytes(library[:18] + b"\xa4\0" + library[20:])  # for Hexagon
    with zipfile.ZipFile(project / "model.zip", "w") as archive:
        archive.writestr("z", "last")
        archive.writestr("a", "first")
    project.write("model.txt", "weights\n" * 1000)
    return project


@pytest.fixture(scope="module")
def daemon(tmp_path_factory, root_cache):
    project = daemon_in(tmp_path_factory.mktemp("daemon"), root_cache)
    project.buildkit("package")
    return project


def modes_in(packages):
    found = {}
    for file in packages:
        if file.suffix == ".rpm":
            lines = run("rpm", "-qp", "--qf", "[%{FILEMODES:perms} .%{FILENAMES}\n]", file).stdout
        else:
            lines = run("dpkg-deb", "--contents", file).stdout
        found |= {line.split()[-1][1:].rstrip("/"): line[:10] for line in lines.splitlines()}
    return {path: found.get(path) for path in MODES}


def assert_as_installed(project, packages, folder):
    assert modes_in(packages) == MODES
    tree = unpack(packages, folder)
    for name in COPIED:
        (file,) = tree.rglob(name)
        assert file.read_bytes() == (project / name).read_bytes(), name


@slow
@pytest.mark.parametrize("variant", [DEB, RPM])
def test_modes_data_and_prebuilt_files_are_kept(daemon, tmp_path, variant):
    assert_as_installed(daemon, daemon.packages(variant).values(), tmp_path)


@slow
def test_the_plain_tools_keep_them_too(daemon, tmp_path):
    tree = shutil.copytree(
        daemon.folder, tmp_path / "kit", True, shutil.ignore_patterns(".buildkit", "dist")
    )
    run("dpkg-buildpackage", "-b", "--no-sign", "-d", cwd=tree)
    assert_as_installed(daemon, list(tmp_path.glob("*.deb")), tmp_path / "deb")
    options = ("--build-in-place", "--nodeps", f"--define=_topdir {tmp_path}")
    run("rpmbuild", "-bb", *options, "packaging/kit.spec", cwd=tree)
    assert_as_installed(daemon, list(tmp_path.glob("RPMS/*/*.rpm")), tmp_path / "rpm")


@slow
@pytest.mark.parametrize("variant", [DEB, RPM])
def test_a_static_library_built_with_lto_links(daemon, tmp_path, variant):
    (archive,) = unpack(daemon.packages(variant).values(), tmp_path).rglob("libkit.a")
    assert b".gnu.lto_" not in archive.read_bytes()
    source = "int kit(void); int main(void) { return kit(); }"
    run("cc", "-fno-lto", "-xc", "-", "-xnone", archive, "-o", tmp_path / "a.out", input=source)


@slow
def test_a_private_library_is_not_offered_and_its_users_need_its_package(daemon):
    debs, rpms = daemon.packages(DEB), daemon.packages(RPM)
    control = run("dpkg-deb", "--info", debs["kit-core"]).stdout
    assert "shlibs" not in control and "triggers" not in control
    assert ".so" not in field(rpms["kit-core"], "PROVIDENAME")
    assert "ldconfig" not in run("rpm", "-qp", "--scripts", rpms["kit-core"]).stdout
    for needs in (field(debs["kit-tools"], "Depends"), field(rpms["kit-tools"], "REQUIRENEVRS")):
        assert "kit-core" in needs and "zlib" not in needs and "libz" not in needs


@slow
@pytest.mark.parametrize("variant", [DEB, RPM])
def test_one_binary_in_two_packages_gives_no_file_twice(daemon, variant):
    paths = [path for file in daemon.packages(variant).values() for path in files_in(file)]
    binaries = [path for path in paths if path.endswith(("kit-helper", ".debug"))]
    assert len(binaries) == len({*binaries}) > 3
    assert not any(path.startswith("/usr/lib/.build-id") for path in paths)


@slow
def test_a_licence_behind_a_link_is_in_every_rpm(daemon, tmp_path):
    for name, file in daemon.packages(RPM).items():
        if "debug" not in name:
            (license,) = unpack([file], tmp_path / name).glob("usr/share/licenses/*/*")
            assert not license.is_symlink() and license.read_text() == daemon.read("LICENSE")


@slow
def test_multi_arch_is_what_debian_would_give(daemon):
    found = {name: field(file, "Multi-Arch") for name, file in daemon.packages(DEB).items()}
    assert [found[name] for name in ("libkit1", "libkit-dev", "kit-tools", "kit-data")] == [
        *("same", "same", "foreign", "foreign")
    ]
    assert found["kit-daemon"] == "no"


@slow
def test_users_exist_before_the_files_that_they_own(daemon):
    rpm = daemon.packages(RPM)["kit-daemon"]
    owners = run("rpm", "-qp", "--qf", "[%{FILEUSERNAME}:%{FILEGROUPNAME} %{FILENAMES}\n]", rpm)
    assert {"root:adm /etc/kit/shared.conf", "kitd:kitd /var/lib/kit"} == {
        line for line in owners.stdout.splitlines() if not line.startswith("root:root")
    }
    assert daemon.read("users.conf") in field(rpm, "PREIN")
    assert "passwd" in field(daemon.packages(DEB)["kit-daemon"], "Pre-Depends")


@pytest.mark.thorough
@pytest.mark.roots
def test_they_install_and_agree(daemon):
    daemon.buildkit("verify", "--no-build", "--only", "install,parity")


@pytest.mark.thorough
@pytest.mark.parametrize("how", [["--no-cache"], ["-t", "tizen", "--root", "clean"]])
def test_one_run_of_the_tool_passes_the_check(daemon, tmp_path, how):
    project = daemon_in(tmp_path)
    for name in COPIED:
        shutil.copy(daemon / name, project / name)
    shutil.copytree(daemon / "debian", project / "debian")
    shutil.copy(daemon / "buildkit.lock", project.folder)
    project.env["PATH"] = f"{FIXTURES / 'gbs'}:{os.environ['PATH']}"
    project.buildkit("package", *how)
    assert_as_installed(project, project.packages(RPM).values(), tmp_path / "tree")
    if how == ["--no-cache"]:
        assert project.manifest(DEB)["packages"] == daemon.manifest(DEB)["packages"]


@pytest.fixture
def small(tmp_path):
    project = Project(tmp_path / "kit")
    config = (FIXTURES / "daemon/buildkit.toml").read_text().partition("[packages")[0]
    project.write("buildkit.toml", f"[targets.debian]\n[targets.tizen]\n{config}[packages.data]\n")
    project.write("meson.build", "project('kit', version: '1.0.0')\n")
    project.write("model", "weights")
    project.append("meson.build", "install_data('model', install_mode: 'rw-r-----')")
    return project


def with_meddler(project, program, script):
    """A tool of the distro that also does something that nobody asked for."""
    project.write(f"../bin/{program}", f"#!/bin/sh\n{script}\n")
    (project / f"../bin/{program}").chmod(0o755)
    project.env["PATH"] = f"{project.folder.parent}/bin:{os.environ['PATH']}"


@slow
@pytest.mark.parametrize(
    ("meddling", "said"),
    [
        ("chmod 644 model", "model has the mode 0644, not 0640"),
        ("echo >> model", "model has other bytes"),
        ("mv model other", "model was installed, but is not in the package"),
        ("ln -sf /dev/null model", "model is a link, but was installed as a file"),
    ],
)
def test_a_deb_that_differs_from_the_install_fails(small, meddling, said):
    script = f'(cd debian/kit-data/usr/share/kit && {meddling}); exec /usr/bin/dh_md5sums "$@"'
    with_meddler(small, "dh_md5sums", script)
    assert said in small.buildkit("package", "-t", "debian", code=1).stderr
    assert not small.dist()


@slow
def test_an_rpm_from_gbs_that_differs_fails(small):
    meddling = "__os_install_post echo >>%{buildroot}/usr/share/kit/model"
    with_meddler(small, "gbs", f'exec {FIXTURES}/gbs/gbs "$@" --define "{meddling}"')
    said = small.buildkit("package", "-t", "tizen", "--root", "clean", code=1).stderr
    assert "model has other bytes" in said


@slow
def test_what_a_template_asks_for_is_no_difference_but_parity_sees_it(small):
    small.edit("buildkit.toml", "[project]", '[project]\ntemplates = "extra"')
    model = "debian/kit-data/usr/share/kit/model"
    block = f"\nexecute_after_dh_fixperms:\n\tchmod 600 {model}\n\techo more >> {model}\n"
    extends = '{% extends "buildkit/debian/rules.j2" %}'
    small.write("extra/debian/rules.j2", f"{extends}{{% block end %}}\n{block}{{% endblock %}}")
    owner = '{% if package.key == "data" %}%attr(-,root,adm) /usr/share/kit/model\n{% endif %}'
    extends = '{% extends "buildkit/rpm/spec.j2" %}'
    small.write("extra/rpm/spec.j2", f"{extends}{{% block files %}}{owner}{{% endblock %}}")
    small.buildkit("package")
    (parity,) = small.json("verify", "--no-build", "--only", "parity", code=1)["checks"]
    codes = {finding["code"] for finding in parity["findings"]}
    assert codes == {"parity/mode", "parity/owner", "parity/bytes"}


@slow
def test_an_undeclared_owner_and_an_unclaimed_folder_are_errors(small):
    small.edit("meson.build", "'rw-r-----'", "['rw-r-----', 'nobody-here', 'adm']")
    said = small.buildkit("package", "-t", "tizen", code=1).stderr
    assert 'owners = { "{datadir}/kit/model" = "nobody-here:adm" }' in said
    small.append("meson.build", "install_emptydir('/var/lib/kit')")
    assert "lib/kit is installed" in small.buildkit("package", "-t", "tizen", code=1).stderr


@slow
def test_a_header_only_library_has_no_debug_package_and_a_generated_header_no_multi_arch(small):
    small.edit("buildkit.toml", "[packages.data]", "[packages.dev]\n[packages.data]")
    header = "output: 'kit.h', configuration: {'BITS': 64}, install_dir: 'include'"
    small.append("meson.build", f"configure_file({header})")
    small.buildkit("package")
    assert small.packages(RPM).keys() == {"kit-devel", "kit-data"}
    assert field(small.packages(DEB)["libkit-dev"], "Multi-Arch") == "no"


@slow
@pytest.mark.skipif(ARCH.name != "x86_64", reason="the flags are x86's")
def test_code_for_a_better_cpu_needs_the_key_unless_it_is_chosen_at_run_time(small):
    def package(code):
        return small.buildkit("package", "-t", "tizen", code=code).stderr

    small.write("main.c", "int main(void) { return 0; }")
    small.write("kernel.c", "int kernel(void) { return 0; }")
    small.append("buildkit.toml", "[packages.tools]\nextra-files = ['{libdir}/libfast.so']")
    small.append(
        "meson.build",
        """add_languages('c')
kernel = static_library('kernel', 'kernel.c', c_args: '-mavx512f')
shared_module('fast', 'kernel.c', c_args: '-mavx2', install: true)
executable('bench', 'main.c', c_args: '-march=native')
executable('kit', 'main.c', link_with: kernel, c_args: [], install: true)""",
    )
    package(0)
    small.edit("meson.build", "c_args: []", "c_args: ['-mavx2']")
    assert 'cpu = { x86_64 = "x86-64-v3" }' in package(1)
    small.edit("buildkit.toml", "[project]", '[project]\ncpu = { amd64 = "x86-64-v3" }')
    package(0)
    small.edit("meson.build", "-mavx512f", "-march=native")
    assert "kit is compiled with -march=native" in package(1)


@pytest.mark.parametrize(
    ("family", "flags", "level"),
    [
        ("x86_64", "-m64 -msse2 -mtune=haswell -march=x86-64", ""),
        ("x86_64", "-mavx2 -mno-avx2", ""),
        ("x86_64", "-march=haswell -march=nehalem", "x86-64-v2"),
        ("x86_64", "-march=skylake-avx512", "x86-64-v4"),
        ("aarch64", "-march=armv8-a+simd -mbranch-protection=standard", ""),
        ("aarch64", "-mcpu=cortex-a53", ""),
        ("aarch64", "-march=armv8.2-a+fp16+dotprod", "armv8.2-a+dotprod+fp16"),
        ("arm", "-march=armv7-a+fp -mfpu=vfpv3-d16 -mfloat-abi=hard", ""),
        ("arm", "-mfpu=neon", "armv7-a+neon"),
    ],
)
def test_flags_give_the_level_that_covers_them(family, flags, level):
    needed = cpus.demands(family, flags.split())
    assert (cpus.statement(family, needed) if needed else "") == level
    assert needed == cpus.stated(family, level)
