import shutil

import pytest
import tomli
from harness import DEB, RPM, field, files_in, run
from migration import RULES, SPEC, drafted, migrate

from buildkit.adopt.legacy.existing import read_existing


def build_by_hand(project, folder):
    """With the distros' tools alone."""
    tree = shutil.copytree(project.folder, folder / "tree")
    run("dpkg-buildpackage", "-b", "-d", "--no-sign", cwd=tree)
    macros = {"_topdir": folder, "_dbpath": folder / "db", "__brp_elfperms": "true"}
    defines = (f"--define={name} {value}" for name, value in macros.items())
    run("rpmbuild", "-bb", "--build-in-place", "--nodeps", *defines, SPEC, cwd=tree)
    shutil.rmtree(tree)


def test_import_says_each_thing_once_and_changes_no_file(handmade):
    before = {file: file.read_bytes() for file in handmade.folder.rglob("*") if file.is_file()}
    report = handmade.json("import")
    assert list(report["files"]) == ["buildkit.toml"]
    assert report["conflicts"] == report["not_carried_over"] == []
    assert all(file.read_bytes() == content for file, content in before.items())
    config = tomli.loads(handmade.read("buildkit.toml"))
    assert config["profiles"] == {"unit_test": {"switch": "unit_test", "options": {"checks": True}}}
    assert config["features"] == {"gpu": {"option": ["gpu"]}}
    assert config["meson"]["options"]["simd"] == {"value": "neon", "when": {"arch": "aarch64"}}
    main, dev, tools, gpu = config["packages"].values()
    assert main["name"] == {"deb": "libgadget1", "rpm": "gadget"}
    assert [rule for rule in dev["files"] if "include" in rule] == ["{includedir}/gadget"]
    assert dev["exclude"] == ["{includedir}/gadget/cli.h"]
    assert tools["scripts"] == {"post-install": 'echo "gadget is ready"'}
    assert (tools["depends"], gpu["when"]) == (["sed >= 4"], {"feature": "gpu"})

    handmade.write("buildkit.toml", "# edited\n")
    assert "exists already" in handmade.buildkit("import", code=2).stderr
    assert handmade.read("buildkit.toml") == "# edited\n"


@pytest.mark.slow
def test_disagreements_are_marked_and_the_rest_is_listed(handmade):
    handmade.edit(RULES, "ifeq ($(unit_test),1)", "ifneq ($(unit_test),1)")
    handmade.edit(SPEC, "  1.2.0", "  1.3.0")
    handmade.edit(SPEC, 'echo "gadget is ready"', "echo other")
    handmade.edit(SPEC, "%check", "touch %{buildroot}/etc/stamp\n%check")
    handmade.edit(SPEC, "BuildRequires", "Patch0: fix.patch\nBuildRequires")
    handmade.edit(SPEC, "- First release.", "- Only the spec says this.")
    made, config = drafted(handmade)
    keys = {conflict.key for conflict in made.conflicts}
    assert keys >= {"project.version", "profiles.unit_test.options.checks"}
    assert "packages.tools.scripts.post-install" in keys
    text = made.files["buildkit.toml"]
    assert text.count("# CONFLICT:") == len(made.conflicts)
    assert config["project"]["version"] == "1.3.0"
    lines = handmade.read(SPEC).split("\n")
    left = {lines[place.line - 1].split()[0] for one in made.left_out for place in one.places}
    assert left == {"Patch0:", "touch", "*"} and "# - commands in %install" in text
    assert "Only the spec says this." in made.files["packaging/gadget.changelog"]


@pytest.mark.slow
def test_a_moved_folder_keeps_apart_from_its_usual_place(handmade):
    handmade.edit(RULES, "-- $(OPTIONS)", "-- $(OPTIONS) --bindir=lib/gadget/bin")
    handmade.edit("debian/gadget-tools.install", "usr/bin/", "usr/bin/own\nusr/lib/gadget/bin/")
    handmade.edit(SPEC, "%{checks}", "%{checks} --bindir=%{_libdir}/gadget/bin")
    handmade.edit(SPEC, "%{_bindir}/", "%{_bindir}/own\n%{_libdir}/gadget/bin/")
    made, config = drafted(handmade)
    assert config["folders"] == {"bindir": "{prefix}/lib/gadget/bin"}
    assert config["packages"]["tools"]["files"][:2] == ["/usr/bin/own", "{bindir}/gadget"]
    assert "folders.bindir" in {conflict.key for conflict in made.conflicts}


@pytest.mark.slow
def test_a_deb_that_took_folders_of_the_distro_is_narrowed_or_marked(handmade):
    (handmade / SPEC).unlink()
    handmade.append("debian/gadget-tools.install", "usr/share/gtk-doc\nusr/share/locale")
    handmade.write("debian/gadget-gpu.install", "usr/lib\n")
    made, config = drafted(handmade)
    narrowed = {"{datadir}/gtk-doc/html/*", "{localedir}/*/LC_MESSAGES/*"}
    assert narrowed <= {*config["packages"]["tools"]["files"]}
    assert [conflict.key for conflict in made.conflicts] == ["packages.gpu.files"]


@pytest.mark.slow
def test_a_template_of_a_spec_alone_brings_its_name_and_history(handmade):
    shutil.rmtree(handmade / "debian")
    for text, field_name in {"gadget": "@NAME@", "1.2.0": "@VERSION@", "MIT": "@LICENSE@"}.items():
        handmade.edit(SPEC, f"  {text}\n", f"  {field_name}\n")
    (handmade / SPEC).rename(handmade / "gadget.spec.in")
    migrate(handmade)
    project = tomli.loads(handmade.read("buildkit.toml"))["project"]
    assert (project["name"], project["version"], project["license"]) == ("gadget", "1.2.0", "MIT")
    history = run("dpkg-parsechangelog", "--all", "-SChanges", cwd=handmade.folder).stdout
    assert "gadget (1.1.0-1)" in history and "First release." in handmade.read(SPEC)


@pytest.mark.slow
def test_the_rendered_files_give_the_same_options_and_packages_for_each_switch(handmade):
    test = "%if 0%{?tizen_version_major} < 7\n%define old -Dwerror=true\n%endif\n"
    handmade.edit(SPEC, "Name:", f"{test}Name:")
    handmade.edit(SPEC, "%{checks}", "%{checks} %{?old}")
    old = read_existing(handmade.folder)
    migrate(handmade)
    new = read_existing(handmade.folder)
    assert {"6.5", "7.0"} <= {scenario.release for scenario in old.sides["rpm"].evaluations}
    for format, side in old.sides.items():
        for scenario, before in side.evaluations.items():
            after = new.sides[format].evaluations[scenario]
            assert after.binaries.keys() == before.binaries.keys(), scenario
            assert new.build.values(after.setup) == old.build.values(before.setup), scenario


@pytest.mark.slow
def test_the_new_packages_equal_the_hand_made_ones(handmade, tmp_path):
    build_by_hand(handmade, tmp_path / "old")
    migrate(handmade)
    report = handmade.json("verify", "--only=changes", "--against", tmp_path / "old")
    assert {check["variant"]: check["findings"] for check in report["checks"]} == {DEB: [], RPM: []}
    assert all(check["scope"].startswith("no difference") for check in report["checks"])
    debs, rpms = handmade.packages(DEB), handmade.packages(RPM)
    assert "/usr/include/gadget/dial.h" in files_in(debs["libgadget-dev"])
    assert "gadget is ready" in field(rpms["gadget-tools"], "POSTIN")
