"""The native tests, under the sanitizers and on other CPUs."""

import json
import platform
import re
from pathlib import Path

import pytest
from core_support import CI_OPTIONS, build, call

pytestmark = pytest.mark.slow
on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs an x86-64 host")

SUITES = ["tests/engine_test", "tests/models_test"]
# The readers are the same code on any CPU, and use no threads.
WITHOUT_FUZZ = "--gtest_filter=-Fuzz.*"
GTEST = Path("/usr/src/googletest/googletest")


def passed(*command, env=None):
    """The output of a gtest program that ran and passed its tests."""
    output = call(*command, env=env).stdout
    assert re.search(r"\[  PASSED  \] [1-9]", output)
    return output


def kernel_sets_tested(output):
    return re.search(r"^kernels: (.*)$", output, re.MULTILINE)[1].split(", ")


def test_release_build_passes_a_longer_run(release_build):
    for suite in SUITES:
        passed(release_build / suite, env={"NNCORE_TEST_ROUNDS": "10"})


@pytest.mark.parametrize(
    "sanitizers", ["address,undefined", pytest.param("thread", marks=pytest.mark.thorough)]
)
def test_debug_mode_is_clean_under_sanitizers(tmp_path, sanitizers):
    flags = "-Dcpp_args=-fno-sanitize-recover=all"
    build(tmp_path, [*CI_OPTIONS, f"-Db_sanitize={sanitizers}", "-Doptimization=0", flags], SUITES)
    chosen = [WITHOUT_FUZZ] if sanitizers == "thread" else []
    for suite in SUITES:
        # The thread sanitizer of GCC 12 cannot cope with the address randomisation of new kernels.
        assert "SKIPPED" not in passed("setarch", "-R", tmp_path / suite, *chosen)


@on_x86
@pytest.mark.parametrize(
    ("cpu", "kernels"),
    [("Opteron_G1", ["sse2"]), ("SandyBridge", ["sse2"]), ("Haswell", ["avx2", "sse2"])],
)
def test_one_build_runs_on_older_x86_cpus(release_build, cpu, kernels):
    qemu = ["qemu-x86_64-static", "-cpu", cpu]
    info = json.loads(call(*qemu, release_build / "cli/nncore", "info", "--json").stdout)
    assert info["kernels"] == [*kernels, "reference"]
    for suite in SUITES:
        assert (
            kernel_sets_tested(passed(*qemu, release_build / suite, WITHOUT_FUZZ))
            == info["kernels"]
        )


@on_x86
def test_no_code_for_a_newer_cpu_can_be_linked_into_the_rest(release_build):
    layers = list(release_build.glob("src/libavx*.a.p/*.o"))
    assert len(layers) >= 2
    for compiled in layers:
        shared = call("nm", "--extern-only", "--defined-only", compiled).stdout
        assert len(shared.splitlines()) == 1, shared
        assert ".init_array" not in call("readelf", "--sections", "--wide", compiled).stdout


def cross_file(folder, triplet, family):
    """For the engine's tests, which need only gtest. The rest is configured but never built."""
    gtest = folder / "libgtest.a"
    includes = [f"-I{GTEST}", f"-I{GTEST}/include"]
    call(
        "ccache", f"{triplet}-g++", *includes, "-c", GTEST / "src/gtest-all.cc", "-o", folder / "o"
    )
    call(f"{triplet}-ar", "rcs", gtest, folder / "o")
    for name, libs in {"gtest": gtest, "jsoncpp": ""}.items():
        (folder / f"{name}.pc").write_text(
            f"Name: {name}\nDescription:\nVersion: 1\nCflags: {includes[1]}\nLibs: {libs}\n"
        )
    path = folder / "cross.ini"
    path.write_text(f"""
[binaries]
cpp = ['ccache', '{triplet}-g++']
ar = '{triplet}-ar'
pkg-config = 'pkg-config'
[properties]
pkg_config_libdir = '{folder}'
[host_machine]
system = 'linux'
cpu_family = '{family}'
cpu = '{family}'
endian = 'little'
""")
    return path


@on_x86
@pytest.mark.thorough
@pytest.mark.parametrize(
    ("triplet", "family", "cpus"),
    [
        (
            "aarch64-linux-gnu",
            "aarch64",
            {"cortex-a76": ["neon-dot", "neon"], "cortex-a53": ["neon"]},
        ),
        ("arm-linux-gnueabihf", "arm", {"cortex-a8": ["neon"], "cortex-a9,neon=off": []}),
    ],
    ids=["aarch64", "armv7"],
)
def test_kernels_hold_on_arm(tmp_path, triplet, family, cpus):
    options = [*CI_OPTIONS, f"--cross-file={cross_file(tmp_path, triplet, family)}"]
    program = build(tmp_path / "build", options, SUITES[:1]) / SUITES[0]
    for cpu, kernels in cpus.items():
        output = passed(f"qemu-{family}-static", "-L", f"/usr/{triplet}", "-cpu", cpu, program)
        assert kernel_sets_tested(output) == [*kernels, "reference"]
