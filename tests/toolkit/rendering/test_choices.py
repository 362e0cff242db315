"""Conditions with alternatives, switches and versions, as the distros' own tools read them."""

import itertools
import re

import pytest
from harness import run

from buildkit.facts.arches import ARCHES

EITHER = """
[packages.extra]
files = ["{datadir}/extra"]
when = [{ feature = "gpu", arch = "aarch64" }, { profile = "ci", feature = "!blas" }]
depends = [{ name = "sed", when = [{ arch = "x86_64" }, { feature = "blas" }] }]
"""
TV = '[features.tv]\nswitch = "profile=tv"\noptions = { threads = 7 }\n'


def make(project, *arguments, env):
    return run("make", "-s", "-f", "debian/rules", *arguments, cwd=project.folder, env=env).stdout


@pytest.mark.slow
def test_a_package_with_alternatives_is_built_just_where_one_holds(echo):
    echo.append("buildkit.toml", EITHER)
    echo.buildkit("render")
    for arch, gpu, ci, blas in itertools.product(("x86_64", "aarch64"), *[(False, True)] * 3):
        expected = (gpu and arch == "aarch64") or (ci and not blas)
        choices = {"gpu": gpu, "ci": ci, "noblas": not blas}
        defines = {"gpu": "_with_gpu 1", "ci": "build_profile ci", "noblas": "_without_blas 1"}
        chosen = [name for name, on in choices.items() if on]
        query = ["rpmspec", "-q", "--target", arch, *(f"--define={defines[n]}" for n in chosen)]
        rpms = run(*query, "--qf", "%{name}[ %{requires}]\n", echo / "packaging/echo.spec").stdout
        assert ("echo-extra" in rpms) == expected
        assert (" sed" in rpms) == (expected and (arch == "x86_64" or blas))
        env = {"DEB_BUILD_PROFILES": " ".join(f"pkg.echo.{name}" for name in chosen)}
        env["DEB_HOST_ARCH"] = ARCHES[arch].deb
        debs = make(echo, "--eval=list:;@dh_listpackages", "list", env=env)
        assert ("echo-extra" in debs) == expected, (arch, chosen)


@pytest.mark.parametrize("value, threads", [("tv", 7), ("mobile", 3), ("", 3)])
def test_a_features_switch_acts_alike_everywhere(echo, value, threads):
    echo.append("buildkit.toml", TV)
    echo.buildkit("render")
    env = {"profile": value}
    assert f"-Dthreads={threads}" in make(echo, "-n", "override_dh_auto_configure", env=env)
    define = f"--define=profile {value or '%{nil}'}"
    spec = run("rpmspec", "-P", define, echo / "packaging/echo.spec").stdout
    assert re.findall(r"-Dthreads=(\d)", spec)[-1] == str(threads)
    (variant,) = echo.json("package", "--dry-run", "-t", "tizen", env=env)["variants"]
    assert variant["variant"].endswith("+tv") == (value == "tv")


def test_many_switched_features_give_a_short_id_of_their_own(echo):
    names = [f"framework_number_{number}" for number in range(12)]
    echo.append("buildkit.toml", "\n".join(f"[features.{name}]" for name in names))
    ids = [
        echo.json("package", "--dry-run", "-t", "tizen", "--with", ",".join(on))["variants"][0]
        for on in (names[1:], names[:-1], names[:0:-1])
    ]
    first, second, reordered = (one["variant"] for one in ids)
    assert first == reordered != second and len(first) < 40


def test_a_downgrade_is_named_in_every_run(echo):
    echo.edit("buildkit.toml", '"1.0"', '"1.0.0"')
    assert not echo.buildkit("render").stderr
    echo.edit("buildkit.toml", '"1.0.0"', '"1.0"')
    for verb in (["render"], ["render"], ["build"]):
        assert "1.0-1 is a downgrade from 1.0.0-1" in echo.buildkit(*verb).stderr


@pytest.mark.slow
@pytest.mark.parametrize("how", [[], ["--no-cache"]])
def test_another_version_than_mesons_fails_before_anything_compiles(tiny, how):
    tiny.edit("buildkit.toml", "1.0.0", "1.0.1")
    assert "but meson.build says 1.0.0" in tiny.buildkit("package", *how, code=2).stderr
    assert not list(tiny.folder.glob(".buildkit/*/package/**/*.o"))
