import jsonschema
import pytest
import tomli
from harness import ARCH, FIXTURES, REPOSITORY

from buildkit.config.reference import json_schema, reference_page

CONFIGS = [REPOSITORY / "buildkit.toml", *sorted(FIXTURES.glob("*/buildkit.toml"))]


def test_each_option_shows_the_layer_that_won(echo):
    def threads(*arguments):
        (options,) = echo.json("show", "options", "-t", "tizen", *arguments)["options"].values()
        return tuple(options["threads"].values())

    assert threads() == (3, "targets.tizen.options.threads")
    assert threads("--with", "gpu") == (4, "features.gpu.options.threads")
    assert threads("--with", "gpu", "-p", "ci") == (1, "profiles.ci.options.threads")


def test_variants_carry_their_switched_features(echo):
    listed = echo.buildkit("show", "variants", "--with", "gpu", "--without", "blas").stdout.split()
    assert len(listed) == 2 * 3 * 3 and f"tizen-{ARCH.name}-ci+noblas+gpu" in listed


def test_a_roles_defaults_are_shown_as_such(tiny):
    (shown,) = tiny.json("show", "packages", "-t", "ubuntu")["packages"].values()
    assert shown["packages.runtime.name"] == {"value": "libtiny1", "origin": "the role's default"}


@pytest.mark.parametrize("config", CONFIGS, ids=lambda config: config.parent.name)
def test_the_schema_accepts_a_real_config_and_refuses_a_misspelt_one(config):
    table = tomli.loads(config.read_text(encoding="utf-8"))
    jsonschema.validate(table, json_schema())
    table["project"]["sumary"] = "x"
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(table, json_schema())


def test_the_reference_page_is_current():
    assert (REPOSITORY / "docs/config.md").read_text(encoding="utf-8") == reference_page()


def test_the_shell_completes_the_configs_profiles(echo):
    words = {"COMP_WORDS": "buildkit package -p b", "COMP_CWORD": "3"}
    assert echo.buildkit(env={"_BUILDKIT_COMPLETE": "complete_bash", **words}).stdout == "big_run\n"
