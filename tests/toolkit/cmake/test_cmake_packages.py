"""A CMake project gets what a meson project gets."""

import shutil

import pytest
from harness import ARCH, DEB, RPM, Project, field, files_in, run, unpack

pytestmark = pytest.mark.slow
GREETING = "it's 100% $HOME #1"


@pytest.fixture
def wee(tmp_path):
    return Project(tmp_path / "wee", "wee")


@pytest.fixture(scope="module")
def packaged(tmp_path_factory, root_cache):
    wee = Project(tmp_path_factory.mktemp("packaged") / "wee", "wee", root_cache)
    wee.append("buildkit.toml", f'[cmake.options]\nWEE_GREETING = "{GREETING}"')
    wee.buildkit("package")
    return wee


def from_nothing(wee, home):
    shutil.rmtree(home, ignore_errors=True)
    shutil.copytree(wee.folder, home / "wee", ignore=shutil.ignore_patterns(".buildkit", "dist"))
    fresh = Project(home / "wee")
    fresh.buildkit("package", "--no-cache")
    return fresh.dist()


def test_a_fixed_lib_becomes_each_distros_library_folder(packaged):
    debs, rpms = packaged.packages(DEB), packaged.packages(RPM)
    assert f"/usr/lib/{ARCH.multiarch}/libwee.so.1" in files_in(debs["libwee1"])
    assert f"/usr/{ARCH.rpm_lib}/cmake/wee/wee-config.cmake" in files_in(rpms["wee-devel"])
    assert "libwee.so.1" in field(rpms["wee"], "PROVIDENAME")


@pytest.mark.roots
def test_consumers_find_the_library_and_overwritten_flags_are_back(packaged):
    said = packaged.buildkit("verify")
    text = said.stdout + said.stderr
    assert text.count("through pkg-config and find_package") == 2
    assert "elf/" not in text


def test_an_option_is_the_same_on_all_three_paths(packaged):
    packaged.buildkit("build")
    caches = list(packaged.folder.glob(".buildkit/**/CMakeCache.txt"))
    assert len(caches) == 3
    assert all(f"WEE_GREETING:STRING={GREETING}\n" in file.read_text() for file in caches)
    assert packaged.manifest(RPM)["cmake"]["options"]["WEE_CHECKS"] is False


def test_the_rendered_rules_stand_alone(wee, tmp_path):
    wee.buildkit("render")
    log = run("dpkg-buildpackage", "-b", "-uc", "-d", "-Ppkg.wee.ci", cwd=wee.folder).stdout
    assert "100% tests passed" in log
    root = unpack(tmp_path.glob("*.deb"), tmp_path / "root")
    libraries = {"LD_LIBRARY_PATH": str(root / "usr/lib" / ARCH.multiarch)}
    assert "checks 1" in run(root / "usr/bin/wee-tool", env=libraries).stdout


def test_a_warm_tree_gives_the_bytes_of_a_build_from_nothing(wee, tmp_path):
    copy = "cp ${PROJECT_SOURCE_DIR}/include/wee/wee.h copy.h"
    wee.append("CMakeLists.txt", f"add_custom_command(TARGET wee POST_BUILD COMMAND {copy})")
    wee.append("CMakeLists.txt", "install(FILES ${PROJECT_BINARY_DIR}/copy.h DESTINATION include)")
    wee.append("buildkit.toml", "[cmake.options]\nWEE_CHECKS = true")
    wee.buildkit("package")
    changes = [
        ("src/main.c", "answer %d", "the answer %d"),
        ("include/wee/wee.h", "int wee_checks(void);", "int wee_checks(void); /* a remark */"),
        ("buildkit.toml", "[cmake.options]\nWEE_CHECKS = true", ""),
    ]
    for change in changes:
        wee.edit(*change)
        wee.buildkit("package")
        warm, cold = wee.dist(), from_nothing(wee, tmp_path / "fresh")
        assert [name for name in {*warm, *cold} if warm.get(name) != cold.get(name)] == [], change


def test_an_edit_of_a_source_file_configures_nothing(wee):
    wee.buildkit("package", "-t", "ubuntu")
    wee.edit("src/wee.c", "+ 2", "+ 3")
    log = wee.buildkit("package", "-t", "ubuntu", "-v", code=1).stderr
    assert "got 43" in log and "Configuring done" not in log and not wee.dist()


@pytest.mark.parametrize("command", [("build",), ("package", "-t", "tizen", "--no-cache")])
def test_an_option_that_the_project_does_not_use_is_an_error(wee, command):
    wee.append("buildkit.toml", "[cmake.options]\nWEE_CHEKS = true")
    said = wee.buildkit(*command, code=2).stderr
    assert "cmake.options.WEE_CHEKS is not used" in said and "did you mean WEE_CHECKS?" in said


def test_a_misspelt_option_is_caught_where_the_project_reads_every_variable(wee):
    every = (
        'get_cmake_property(all VARIABLES)\nforeach(one ${all})\nset(x "${${one}}")\nendforeach()'
    )
    wee.append("CMakeLists.txt", every)
    assert "-DWEE_CHEKS is not used" in wee.buildkit("build", "-DWEE_CHEKS=ON", code=2).stderr


@pytest.mark.parametrize(
    ("lines", "error"),
    [
        ("[cmake.options]\nCMAKE_INSTALL_LIBDIR = 'x'", "set folders.libdir"),
        ("[cmake.options]\nCMAKE_C_FLAGS = '-O3'", "would replace the distro's flags"),
        ("[meson.options]\nwerror = true", "as cmake builds the project"),
        ("[options]\nchecks = true", "cannot be rendered for CMake"),
    ],
)
def test_what_cannot_hold_is_a_config_error(wee, lines, error):
    wee.append("buildkit.toml", lines)
    assert error in wee.buildkit("render", code=2).stderr


def test_bump_changes_the_version_in_project(wee):
    wee.buildkit("render")
    wee.commit()
    wee.buildkit("bump", "1.1.0")
    assert "project(wee VERSION 1.1.0 " in wee.read("CMakeLists.txt")


@pytest.mark.roots
def test_a_config_file_that_names_a_missing_target_fails_verify(tmp_path, root_cache):
    wee = Project(tmp_path / "wee", "wee", root_cache)
    needs = "find_package(Threads)\ntarget_link_libraries(wee PUBLIC Threads::Threads)"
    wee.append("CMakeLists.txt", needs)
    wee.buildkit("package", "-t", "ubuntu")
    said = wee.buildkit("verify", "-t", "ubuntu", code=1)
    assert "through find_package cannot" in said.stdout + said.stderr
    assert "Threads::Threads" in said.stdout + said.stderr


@pytest.mark.roots
def test_a_cross_build_runs_its_tests_under_the_emulator(tmp_path, root_cache):
    wee = Project(tmp_path / "wee", "wee", root_cache)
    variants = wee.json("package", "--arch", "aarch64")["variants"]
    assert [variant["tests"]["passed"] for variant in variants] == [1, 1]
    library = wee.packages("ubuntu-aarch64-release")["libwee1"]
    assert "/usr/lib/aarch64-linux-gnu/libwee.so.1" in files_in(library)
