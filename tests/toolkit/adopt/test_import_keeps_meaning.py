"""What the old files did, the config still does, or the import says that it does not."""

import os
import re

import pytest
import tomli
from harness import DEB, RPM, Project, field, files_in, run
from migration import CONTROL, RULES, SPEC, drafted, migrate

from buildkit.adopt.legacy.checks import checks_of_script
from buildkit.adopt.legacy.existing import read_existing

pytestmark = pytest.mark.slow

PYTHON = "usr/lib/python3/dist-packages"
# As such scripts are: it knows the build folder by name, and passes if it finds nothing to run.
SCRIPT = """#!/bin/bash
pushd build || exit 0
[ "$GADGET_CONF" -ef "$OLDPWD/gadget.conf" ] && ./gadget && [ ! -e "$OLDPWD/$1" ]
"""
IN_RULES = """
export GADGET_CONF = $(CURDIR)/gadget.conf
override_dh_auto_build:
	ninja -C build
override_dh_auto_test:
	-./run-tests.sh gadget.c
	cd packaging && cd .. && ./run-tests.sh broken && echo passed
	@echo done
"""
IN_SPEC = """ninja -C build
export GADGET_CONF=$(pwd)/gadget.conf
pushd packaging
popd
bash $(pwd)/run-tests.sh broken
%if 0%{?unit_test}
bash run-tests.sh broken-in-ci
%endif
"""


def lines_of(project, remarks):
    places = (place for remark in remarks for place in remark.places)
    return {project.read(file).split("\n")[line - 1].strip() for file, line in places}


def expanded_spec(project, *defines):
    (spec,) = project.folder.glob("packaging/*.spec")
    return run("rpmspec", "-P", spec, *(f"--define={one}" for one in defines)).stdout


@pytest.fixture(scope="module")
def migrated(tmp_path_factory):
    """Packaging with the habits of Tizen's projects, imported and built."""
    project = Project(tmp_path_factory.mktemp("habits") / "gadget", "handmade")
    project.write("run-tests.sh", SCRIPT)
    (project / "run-tests.sh").chmod(0o755)
    project.edit(RULES, "dh $@", "dh $@ --builddirectory=build")
    project.append(RULES, IN_RULES)
    project.edit(SPEC, "ninja -C build\n", IN_SPEC)
    project.edit(SPEC, "%check\nmeson test -C build\n", "")
    project.edit("debian/changelog", "1.2.0-1", "1.2.0.0")
    project.edit(SPEC, "Release:        1", "Release:        0")
    project.edit(CONTROL, "Source: gadget", "Source: gadget-api")
    project.edit(CONTROL, "pkg.gadget.", "pkg.gadget-api.")
    project.edit(RULES, "pkg.gadget.", "pkg.gadget-api.")
    project.append("meson_options.txt", "option('db', type: 'string', value: '/var/lib/gadget')")
    project.append("meson.build", "install_data('gadget.conf', install_dir: get_option('db'))")
    project.append("debian/gadget-tools.install", "var/lib/gadget/gadget.conf")
    project.edit(SPEC, "%{checks} ", "%{checks} -Ddb=%{TZ_SYS_GLOBALUSER_DB} ")
    database = "%{TZ_SYS_GLOBALUSER_DB}/gadget.conf\n"
    project.edit(SPEC, "%{_bindir}/gadget\n", f"%{{_bindir}}/gadget\n{database}")
    project.append("meson.build", "install_data('g.py', install_dir: get_option('python'))")
    project.append("meson_options.txt", "option('python', type: 'string')")
    project.write("g.py", "")
    project.edit(RULES, "-- $(OPTIONS)", f"-- $(OPTIONS) -Dpython=/{PYTHON}")
    project.append("debian/gadget-tools.install", f"{PYTHON}/g.py")
    project.write("debian/gadget-tools.links", f"etc/gadget.conf {PYTHON}/g.conf\n")
    project.edit(SPEC, "-Ddb=", "-Dpython=%{python3_sitelib} -Ddb=")
    project.edit(SPEC, "%config", "%{python3_sitelib}/g.py\n%{python3_sitelib}/g.conf\n%config")
    link = "ln -s /etc/gadget.conf %{buildroot}%{python3_sitelib}/g.conf"
    project.edit(SPEC, "build install\n", f"build install\n{link}\n")
    project.report = migrate(project)
    project.buildkit("package")
    return project


def test_the_versions_sort_above_the_old_ones(migrated):
    deb = field(migrated.packages(DEB)["libgadget1"], "Version")
    run("dpkg", "--compare-versions", deb, "gt", "1.2.0.0")
    rpm = field(migrated.packages(RPM)["gadget"], "EVR")
    assert run("rpm", "--eval", f'%{{lua:print(rpm.vercmp("{rpm}", "1.2.0-0"))}}').stdout == "1\n"
    report = migrated.json("verify", "--only=lintian", code=None)
    codes = [finding["code"] for check in report["checks"] for finding in check["findings"]]
    assert not [code for code in codes if "revision" in code]


def test_each_format_keeps_its_source_name(migrated):
    assert field(migrated.packages(DEB)["libgadget1"], "Source").split()[0] == "gadget-api"
    assert field(migrated.packages(RPM)["gadget"], "SOURCERPM").startswith("gadget-1.2.0")


def test_a_macro_of_the_distro_stays_one(migrated):
    for variant in (DEB, RPM):
        assert "/var/lib/gadget/gadget.conf" in files_in(migrated.packages(variant)["gadget-tools"])
    on_tizen = expanded_spec(migrated, "TZ_SYS_GLOBALUSER_DB /opt/dbspace")
    assert "-Ddb=/opt/dbspace" in on_tizen and "/opt/dbspace/gadget.conf" in on_tizen
    assert "/var/lib/gadget" not in on_tizen


def test_pythons_folder_is_the_distros_in_an_option_a_file_and_a_link(migrated):
    deb, rpm = (files_in(migrated.packages(variant)["gadget-tools"]) for variant in (DEB, RPM))
    assert {f"/{PYTHON}/g.py", f"/{PYTHON}/g.conf"} <= deb
    assert any(path.endswith("/site-packages/g.py") for path in rpm)
    on_tizen = expanded_spec(migrated, "python3_sitelib /usr/lib/python3.7/site-packages")
    assert "-Dpython=/usr/lib/python3.7/site-packages" in on_tizen
    assert "\n/usr/lib/python3.7/site-packages/g.conf\n" in on_tizen


def test_scripts_that_tested_still_gate_the_packages(migrated):
    listed = [one for one in migrated.report["not_carried_over"] if "_test" in one["message"]]
    assert [len(one["places"]) for one in listed] == [1]  # the one whose result make ignored
    migrated.write("broken-in-ci", "")
    migrated.buildkit("test", "-t", "tizen")
    assert not os.path.lexists(migrated / "build")
    migrated.buildkit("test", "-t", "tizen", env={"unit_test": "1"}, code=1)
    migrated.write("broken", "")
    said = migrated.buildkit("package", code=1).stderr
    assert said.count("1 test failed") >= 2 and not migrated.dist()


def test_a_folder_in_the_links_place_fails_the_tests(migrated):
    (migrated / "build").mkdir()
    done = migrated.buildkit("test", "-v", code=1)
    assert "build is in the way" in done.stdout + done.stderr and (migrated / "build").is_dir()


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("./configure.sh\nninja\nlcov -c -o test.info\ndoxygen", []),
        ("ninja && ./check.sh", ["./check.sh"]),
        ("ninja\ncd t\nmkdir out\nssat\ncd -\nsh a.sh", ["t: mkdir out\nssat", "sh a.sh"]),
        ("ninja\nfor t in a b; do\n./$t\ndone\n./c", ["for t in a b; do\n./$t\ndone", "./c"]),
        ("ninja\nT=x\nU=y\nexport PATH=.:$PATH\n./t $T", ["T=x\nexport PATH=.:$PATH\n./t $T"]),
        ("ninja\n./t || r=$?\ncat log\nexit $r", ["./t || r=$?\ncat log\nexit $r"]),
        ("ninja\nmeson test -C b || (cat log; false)", [""]),
        ("ninja\nmeson test -C b && ./more.sh", ["", "./more.sh"]),
    ],
)
def test_tests_are_told_from_the_other_commands_of_a_build(script, expected):
    checks = checks_of_script(script, is_test_section=False)
    assert [f"{c.folder}: {c.run}".removeprefix(".: ") for c in checks] == expected


def test_a_check_that_cannot_be_kept_is_a_conflict(handmade):
    handmade.edit(SPEC, "meson test -C build", "meson test -C build\nvalidate %{buildroot}/x")
    made, _ = drafted(handmade)
    assert lines_of(handmade, made.conflicts) == {"validate %{buildroot}/x"}


def test_builders_choose_with_the_macros_that_they_already_pass(handmade):
    choices = (
        '%if "%{?profile}" == "tv"\n%define tv -Dsimd=neon\n%endif\n'
        "%if 0%{?gcov:1}\n%define coverage -Db_coverage=true\n%endif\n"
        "%{!?strict:%global strict 1}\n%if %{strict}\n%define werror -Dwerror=true\n%endif\n"
    )
    handmade.edit(SPEC, "Name:", f"{choices}Name:")
    handmade.edit(SPEC, "%{checks}", "%{checks} %{?tv} %{?coverage} %{?werror}")
    migrate(handmade)

    def options(*defines):
        build = re.search(r"(?ms)^export CFLAGS.*?(?=^ninja)", expanded_spec(handmade, *defines))[0]
        words = run("sh", "-c", f'meson() {{ echo "$@"; }}\n{build}').stdout.split()
        return {word[2:] for word in words if word.startswith("-D")} - {"b_pie=true"}

    usual = options()
    assert "werror=true" in usual and options("profile mobile") == usual
    assert options("profile tv") - usual == {"simd=neon"}
    assert options("gcov 1", "unit_test 1") - usual == {"b_coverage=true", "checks=true"}
    assert usual - options("strict 0") == {"werror=true"}
    assert "Release:        1\n" in expanded_spec(handmade, "profile tv")


def test_what_a_build_computes_is_listed_and_not_frozen(handmade):
    for name in ("stamp", "commit", "built"):
        handmade.append("meson_options.txt", f"option('{name}', type: 'string', value: '')")
    computed = [
        "COMMIT := $(shell git rev-parse HEAD)",
        "OPTIONS += -Dstamp=$(shell date +%Y%m%d) -Dwerror=true",
        "OPTIONS += -Dcommit=$(COMMIT)",
        "OPTIONS += $(shell ./missing-script)",
    ]
    handmade.edit(RULES, "%:", "\n".join([*computed, "%:"]))
    handmade.edit(SPEC, "Name:", "%define built -Dbuilt=%(date +%s)\nName:")
    handmade.edit(SPEC, "%{checks}", "%{checks} %{built} -Dwerror=true")
    made, config = drafted(handmade)
    assert config["meson"]["options"].keys() == {"checks", "werror", "simd"}
    assert config["targets"] == {"ubuntu": {}, "tizen": {}}
    expected = {*computed, "%define built -Dbuilt=%(date +%s)"}
    assert lines_of(handmade, made.left_out) == expected


def test_a_control_file_that_is_copied_into_place_is_imported_for_its_target(handmade):
    control = handmade.read(CONTROL)
    handmade.write("debian/control.debian", control.replace("0.56)", "0.56), libfoo-dev"))
    handmade.write("debian/control.jammy", control.partition("\nPackage: gadget-gpu")[0])
    handmade.append(
        RULES,
        "override_dh_clean:\n\tdh_clean\n"
        "\tdpkg-vendor --is Ubuntu || cp debian/control.debian debian/control\n"
        "ifeq ($(shell lsb_release -cs),jammy)\n\tcp debian/control.jammy debian/control\nendif",
    )
    assert {"debian/control.debian", "debian/control.jammy"} <= {*migrate(handmade)["superseded"]}
    config = tomli.loads(handmade.read("buildkit.toml"))
    assert config["targets"]["jammy"] == {"distro": "ubuntu", "release": "22.04"}
    assert config["project"]["build-deps"] == [{"deb": "libfoo-dev", "when": {"target": "debian"}}]
    assert config["packages"]["gpu"]["when"]["target"] == ["ubuntu", "debian", "tizen"]


def test_a_package_of_either_condition_is_built_under_just_those(handmade):
    either = '%if %{with gpu} || (0%{?unit_test} && "%{_target_cpu}" == "aarch64")\n%'
    for section in ("package", "files"):
        handmade.edit(SPEC, f"%if %{{with gpu}}\n%{section}", either + section)
    handmade.edit(CONTROL, "<pkg.gadget.gpu>", "<pkg.gadget.gpu> <pkg.gadget.all>")
    old = read_existing(handmade.folder)
    assert not migrate(handmade)["conflicts"]
    new = read_existing(handmade.folder)
    assert len(tomli.loads(handmade.read("buildkit.toml"))["packages"]["gpu"]["when"]) == 3
    for format, side in old.sides.items():
        shared = side.evaluations.keys() & new.sides[format].evaluations.keys()
        assert len(shared) > 10
        for scenario in shared:
            after = new.sides[format].evaluations[scenario]
            if format == "rpm" or "unit_test" not in scenario.flipped:
                assert after.binaries.keys() == side.evaluations[scenario].binaries.keys(), scenario


def test_the_higher_revision_is_kept_and_a_downgrade_is_a_conflict(handmade):
    handmade.edit(SPEC, "Release:        1", "Release:        5")
    assert drafted(handmade)[1]["project"]["revision"] == "5"
    handmade.edit("debian/changelog", "1.2.0-1", "1.2.0+dfsg-1")
    assert any(
        "downgrade from 1.2.0+dfsg-1" in one.message for one in drafted(handmade)[0].conflicts
    )


def test_what_only_one_distro_chooses_is_no_conflict(handmade):
    handmade.edit(SPEC, "%{checks}", "%{checks} -Dwerror=true")
    handmade.edit(SPEC, "The library.", "Other words.")
    extra = "%package extra\nSummary: More\n%description extra\nMore.\n%files extra\n\n%prep"
    handmade.edit(SPEC, "%prep", extra)
    made, config = drafted(handmade)
    assert not made.conflicts and config["packages"]["extra"]["formats"] == ["rpm"]
    handmade.edit(RULES, "-- $(OPTIONS)", "-- $(OPTIONS) -Dwerror=false")
    assert [one.key for one in drafted(handmade)[0].conflicts] == ["targets.tizen.options.werror"]


def test_a_files_mode_and_owner_and_an_early_dependency_are_kept(handmade):
    handmade.edit(SPEC, "%config", "%attr(640,-,adm) %config")
    handmade.edit(SPEC, "Requires:       sed", "Requires(pre): gawk\nRequires:       sed")
    made, config = drafted(handmade)
    tools, path = config["packages"]["tools"], "{sysconfdir}/gadget.conf"
    assert (tools["modes"], tools["owners"]) == ({path: "0640"}, {path: "root:adm"})
    assert tools["pre-depends"] == [{"rpm": "gawk"}] and not made.left_out


def test_texts_that_the_linters_refuse_are_mended_where_no_word_changes(handmade):
    handmade.edit(CONTROL, "Programs of gadget", "gadget-tools has programs")
    handmade.edit(CONTROL, " They turn", " " + "Very " * 20 + "turn")
    handmade.write("debian/copyright", "Files: *\nLicense: MIT\n")
    made, config = drafted(handmade)
    tools = config["packages"]["tools"]
    assert tools["summary"] == "Programs of gadget" and "unmanaged" not in config["project"]
    assert max(map(len, tools["description"].split("\n"))) < 80
    assert tools["description"].split() == [*["Very"] * 20, "turn", "100%", "of", "gadgets."]
    assert {place.file for one in made.left_out for place in one.places} == {
        SPEC,
        "debian/copyright",
    }
