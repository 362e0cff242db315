import pytest

from buildkit.errors import UsageError
from buildkit.system.inputs import Inputs
from buildkit.workspace.workspace import compile_workspace

TOOLS = "[packages.tools]"
# What is replaced, by what, and the words that the error must hold.
MISTAKES = {
    "key": ("summary", "sumary", ["project.sumary", "did you mean summary?"]),
    "table": ("[options]", "[option]", ["option is not a known key", "options?"]),
    "option": ("{ checks =", "{ check =", ["profiles.ci.options.check", "mean checks?"]),
    "target": ("targets.tizen", "targets.tizn", ["targets.tizn", "did you mean tizen?"]),
    "release": ("[targets.ubuntu]", '[targets.ubuntu]\nrelease = "24.4"', ["24.04?"]),
    "arch": ("[targets.tizen]", '[targets.tizen]\narch = ["arch64"]', ["aarch64?"]),
    "missing key": ('license = "MIT"', "", ["project.license is required"]),
    "unquoted version": ('"1.0.0"', "1.10", ["project.version", 'version = "1.10"']),
    "unquoted long version": ('"1.0.0"', "1.2.3", ["line 3", "in quotes"]),
    "curly quotes": ('"MIT"', "\u201cMIT\u201d", ["line 6", "curly quotes"]),
    "quoted default": ("= false", '= "false"', ["options.checks.default", "drop the quotes"]),
    "quoted setting": ("= true", '= "true"', ["profiles.ci.options.checks", "drop the quotes"]),
    "quoted key": ("[options]", 'debug-packages = "false"\n[options]', ["debug-packages = false"]),
    "no address": (" <tiny@example.org>", "", ["project.maintainer", "Name <user@host>"]),
    "sibling": (TOOLS, f'{TOOLS}\ndepends = ["@runtim"]', ["tools.depends[0]", "runtime?"]),
    "range": (TOOLS, f'{TOOLS}\ndepends = ["zlib ~ 1"]', ["tools.depends[0]", "not valid"]),
    "folder": (TOOLS, f'{TOOLS}\nfiles = ["{{bindr}}/x"]', ["tools.files[0]", "bindir?"]),
    "condition": (TOOLS, f'{TOOLS}\nwhen = {{ profile = "cii" }}', ["when.profile", "ci?"]),
    "whose release": (TOOLS, f'{TOOLS}\nwhen = {{ release = "> 6" }}', ["more than one distro"]),
    "same name": (TOOLS, f'{TOOLS}\nname = "libtiny1"', ["as packages.runtime does"]),
    "no reason": (TOOLS, f'{TOOLS}\n[[tests.skip]]\ntest = "a"', ["skip[0].reason is required"]),
    "two lines": ("Tiny library", "Tiny\\nRequires: x", ["project.summary must be one line"]),
    "name with a path": ('name = "tiny"', 'name = "../tiny"', ["project.name"]),
    "package with a path": (TOOLS, f'{TOOLS}\nname = "../x"', ["packages.tools.name"]),
    "target with a path": ("targets.tizen", 'targets."../x"', ["targets.../x"]),
    "profile with a path": ("profiles.ci", 'profiles."../x"', ["profiles.../x"]),
    "outer source": ("[options]", 'source = ".."\n[options]', ["leaves the project"]),
    "outer file": ("[options]", 'version-file = "/tmp/v"\n[options]', ["leaves the project"]),
    "file in .git": ("[options]", 'version-file = ".git/config"\n[options]', ["leaves the"]),
    "outer rule": (TOOLS, f'{TOOLS}\nexclude = ["/../../x"]', ["holds '..'"]),
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_mistake_is_named_with_its_fix(tiny, mistake):
    old, new, words = MISTAKES[mistake]
    tiny.edit("buildkit.toml", old, new)
    with pytest.raises(UsageError) as caught:
        compile_workspace(Inputs(tiny.folder))
    for word in ("buildkit.toml", *words):
        assert word in f"{caught.value.message}\n{caught.value.hint}"


def test_a_bad_config_exits_with_2_and_writes_nothing(tiny):
    tiny.edit("buildkit.toml", "{ checks =", "{ check =")
    before = sorted(tiny.folder.rglob("*"))
    assert "did you mean checks?" in tiny.buildkit("package", code=2).stderr
    assert "is not a declared option" in tiny.json("render", code=2)["error"]["message"]
    assert sorted(tiny.folder.rglob("*")) == before


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("package -p cii", "did you mean ci?"),
        ("package -t ubunto", "did you mean ubuntu?"),
        ("build --arch arm65", "did you mean arm64?"),
        ("build --with gpu", "there is no feature gpu"),
        ("build -Dcheck=true", "did you mean checks?"),
        ("package -Dchecks=true", "only to build and test"),
    ],
)
def test_a_misspelt_argument_exits_with_2(tiny, arguments, words):
    assert words in tiny.buildkit(*arguments.split(), code=2).stderr


def test_a_config_past_the_size_limit_is_refused_unread(tiny):
    with (tiny / "buildkit.toml").open("ab") as config:
        config.truncate(50 * 2**30)
    assert "larger than the limit of 2 MB" in tiny.buildkit("render", code=2).stderr


def test_a_config_that_is_not_utf8_is_refused_with_its_line(tiny):
    text = tiny.read("buildkit.toml").replace("Tiny library", "Zoé")
    (tiny / "buildkit.toml").write_bytes(text.encode("latin-1"))
    assert "buildkit.toml:4: the text is not UTF-8" in tiny.buildkit("render", code=2).stderr


def test_profiles_are_checked_against_the_projects_own_options(tiny):
    tiny.edit("buildkit.toml", "[options]\nchecks", "# checks")
    tiny.write("meson.options", "option('chekcs', type: 'boolean', value: false)\n")
    assert "did you mean chekcs?" in tiny.buildkit("render", code=2).stderr
