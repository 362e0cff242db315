import socket

import pytest
from harness import Project
from migration import CONTROL, RULES, SPEC

from buildkit.adopt.audit.findings import CONTRADICTIONS, DIFFERENCES
from buildkit.adopt.audit.report import findings_of
from buildkit.adopt.legacy import sandbox
from buildkit.adopt.legacy.existing import read_existing
from buildkit.errors import UsageError

CONFIGURE = "\tdh_auto_configure"
MANIFEST = "%{?tizen_version_major:%manifest packaging/gadget.manifest}\n"
EXTRA = "%package extra\nSummary: More\n%description extra\nMore.\n%files extra\n\n%prep"
STRICT = "ifdef strict\nOPTIONS += -Dwerror=true\nendif\n%:"
BACKWARDS = [(RULES, "ifeq ($(unit_test),1)", "ifneq ($(unit_test),1)")]
COPY = "override_dh_clean:\n\tdpkg-vendor --is Ubuntu || cp debian/control.old debian/control\n%:"
OLD_CONTROL = """Source: gadget
Build-Depends: meson (>= 0.56)

Package: libgadget1
Architecture: any
"""
COPIED = [(RULES, "%:", COPY), ("debian/control.old", "", OLD_CONTROL)]
COPYRIGHT = "Files: *\nCopyright: 2024 gadget developers\nLicense: {}\n"
WEEKDAY = [("debian/changelog", "Tue, 04", "Wed, 04")]

# Each finding's name, the edits that cause it, and a file with the text of a line that it names.
# fmt: off
FAULTS = {
    "opposite-switch:unit_test:checks": (BACKWARDS, SPEC, "-Dchecks=true"),
    "zero-switch:unit_test": ([(RULES, "ifeq ($(unit_test),1)", "ifdef unit_test")],
                              RULES, "ifdef"),
    "unknown-option:deb:smid": ([(RULES, "-Dsimd", "-Dsmid")], RULES, "-Dsmid"),
    "invalid-value:rpm:simd": ([(SPEC, "=neon", "=sve")], SPEC, "=sve"),
    "repeated-option:rpm:checks": ([(SPEC, "%{checks}", "%{checks} -Dchecks=false")],
                                   SPEC, "-Dchecks=true"),
    "dead-macro:gpu": ([(SPEC, " %{?gpu}", "")], SPEC, "%define gpu"),
    "undefined-macro:simd": ([(SPEC, "%{?simd}", "%{simd}")], SPEC, "%{simd}"),
    "version:project": ([(SPEC, "  1.2.0", "  1.2.1")], SPEC, "Version:"),
    "meson-version:minimum": ([(CONTROL, "0.56", "0.50")], CONTROL, "0.50"),
    "orphan-install:libgadget0": ([("debian/libgadget0.install", "", "usr/lib\n")],
                                  "debian/libgadget0.install", "usr/lib"),
    "missing-sibling:deb:libgagdet1": ([(CONTROL, "Depends: libgadget1", "Depends: libgagdet1")],
                                       CONTROL, "libgagdet1"),
    "no-license:gadget": ([(SPEC, "%license LICENSE\n", "")], SPEC, "%files"),
    "changelog-date:deb:2024-06-04": (WEEKDAY, "debian/changelog", "Wed, 04"),
    "changelog-date:rpm:2024-01-01": ([(SPEC, "* Mon Jan", "* Sun Jan")], SPEC, "* Sun"),
    "option-differs:simd": ([(RULES, "arm64", "armhf")], RULES, "-Dsimd"),
    "switch-differs:gpu:simd": ([(RULES, "-Dgpu=true", "-Dgpu=true -Dsimd=neon")],
                                RULES, "-Dgpu"),
    "one-sided-switch:strict": ([(RULES, "%:", STRICT)], RULES, "ifdef strict"),
    "one-sided-package:rpm:gadget-extra": ([(SPEC, "%prep", EXTRA)], SPEC, "%package extra"),
    "one-sided-file:deb:{includedir}/gadget/dial.h": (
        [(SPEC, "%{_includedir}/gadget/dial.h\n", "")], "debian/libgadget-dev.install", "dial.h"),
    "one-sided-dependency:deb:build:libfoo-dev": ([(CONTROL, "0.56)", "0.56),\n libfoo-dev")],
                                                  CONTROL, "libfoo-dev"),
    "one-sided-dependency:rpm:gadget-tools:gawk": ([(SPEC, "sed >= 4", "sed >= 4, gawk")],
                                                   SPEC, "gawk"),
    "one-sided-dependency:rpm:gadget-devel:gadget": (
        [(CONTROL, "Depends: libgadget1 (= ${binary:Version}), ", "Depends: ")], SPEC,
        "Requires:       gadget"),
    "dependency-version:gadget-tools:sed": ([(SPEC, "sed >= 4", "sed >= 4.8")], SPEC, "sed >="),
    "dependency-version:build:zlib1g-dev": (
        [(CONTROL, "0.56)", "0.56), zlib1g-dev (>= 1:1.2)"),
         (SPEC, "0.56", "0.56, pkgconfig(zlib) >= 1.3")], CONTROL, "zlib1g-dev"),
    "license:project": ([("debian/copyright", "", COPYRIGHT.format("GPL-2+"))],
                        "debian/copyright", "GPL"),
    "copied-control:debian": (COPIED, RULES, "control.old"),
    "padded-version:project": ([("debian/changelog", "1.2.0", "1.2.0.0")],
                               "debian/changelog", "1.2.0.0"),
    "newer-meson:minimum": ([(SPEC, "0.56", "0.60")], SPEC, "0.60"),
    "borrowed-license:gadget-tools": ([(SPEC, "%license LICENSE\n%{_bindir}", "%{_bindir}")],
                                      SPEC, "%files tools"),
    "no-manifest:gadget-devel": ([(SPEC, f"devel\n{MANIFEST}", "devel\n")], SPEC, "%files devel"),
}
# fmt: on


def plant(project, edits):
    for path, old, new in edits:
        project.edit(path, old, new) if old else project.write(path, new)


def contents(project):
    return {file: file.read_bytes() for file in project.folder.rglob("*") if file.is_file()}


def test_every_kind_of_finding_has_a_fixture():
    assert {name.partition(":")[0] for name in FAULTS} == {*CONTRADICTIONS, *DIFFERENCES}


@pytest.mark.slow
@pytest.mark.parametrize("name", FAULTS)
def test_a_planted_fault_is_found_at_its_line(handmade, name):
    edits, path, text = FAULTS[name]
    plant(handmade, edits)
    found = {finding.name: finding for finding in findings_of(read_existing(handmade.folder))}
    line = next(n for n, one in enumerate(handmade.read(path).split("\n"), 1) if text in one)
    assert (path, line) in found[name].places
    if not found[name].is_contradiction:
        assert not any(finding.is_contradiction for finding in found.values())


def test_packaging_that_agrees_has_no_finding_even_as_windows_saves_it(handmade):
    for file in (
        *handmade.folder.glob("debian/*.*"),
        *map(handmade.__truediv__, (RULES, CONTROL, SPEC)),
    ):
        file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    report = handmade.json("audit")
    assert report["ok"] and report["contradictions"] == report["differences"] == []
    rows = {(row["when"], row["option"]): row for row in report["options"]}
    for key, value in {("unit_test=1", "checks"): "true", ("aarch64", "simd"): "neon"}.items():
        assert rows[key]["deb"] == rows[key]["rpm"] == {"value": value, "passed": True}


@pytest.mark.slow
def test_a_control_file_that_is_copied_into_place_is_audited(handmade):
    plant(handmade, [*COPIED, ("debian/control.old", "0.56", "0.49")])
    found = {finding.name: finding for finding in findings_of(read_existing(handmade.folder))}
    assert ("debian/control.old", 2) in found["meson-version:minimum"].places
    assert "lacks debhelper-compat (= 13), gadget-gpu" in found["copied-control:debian"].message


# Each is the same thing, as the two formats usually say it.
# fmt: off
AGREEMENTS = {
    "python": [("debian/gadget-tools.install", "etc/", "usr/lib/python3/dist-packages/g.so\netc/"),
               (SPEC, "%config", "%{python3_sitelib}/g.so\n%config")],
    "macro": [("debian/gadget-tools.install", "etc/", "var/lib/gadget/g.db\netc/"),
              (SPEC, "%config", "%{TZ_SYS_DB}/g.db\n%config")],
    "dependencies": [(CONTROL, "0.56)", "0.56), zlib1g-dev (>= 1:1.2.0), libglib2.0-dev, gcc-9"),
                     (SPEC, "0.56", "0.56, zlib-devel >= 1.2, pkgconfig(glib-2.0)"),
                     (SPEC, "sed >= 4", "sed >= 4, zlib")],
    "licence": [("debian/copyright", "",
                 COPYRIGHT.format("Expat") + "\nFiles: x/*\nLicense: BSD-3-clause\n")],
    "metapackage": [(CONTROL, "\nPackage: gadget-tools", "\nPackage: gadget-all"),
                    ("debian/gadget-all.install", "", "usr/bin/gadget\netc\nusr/include/*/cli.h"),
                    (SPEC, "%prep", EXTRA.replace("extra", "all"))],
}
# fmt: on


@pytest.mark.slow
@pytest.mark.parametrize("name", AGREEMENTS)
def test_what_each_format_says_in_its_own_way_is_no_difference(handmade, name):
    plant(handmade, AGREEMENTS[name])
    found = {finding.code for finding in findings_of(read_existing(handmade.folder))}
    assert found <= ({"orphan-install"} if name == "metapackage" else set())


@pytest.mark.slow
def test_packages_pair_across_a_moved_folder_and_a_switch(handmade):
    handmade.edit(RULES, "-- $(OPTIONS)", "-- $(OPTIONS) --libexecdir=lib/gadget")
    handmade.append(CONTROL, "\nPackage: gadget-checks\nArchitecture: any")
    handmade.write("debian/gadget-checks.install", "usr/lib/gadget/selftest/run*\n")
    package = EXTRA.replace("%files extra\n", "%files extra\n%{_libexecdir}/selftest\n%endif")
    handmade.edit(SPEC, "%prep", f"%if 0%{{?unit_test}}\n{package}")
    found = findings_of(read_existing(handmade.folder))
    assert not [finding for finding in found if finding.code.startswith("one-sided")]


def test_a_contradiction_fails_until_it_is_accepted(handmade):
    plant(handmade, BACKWARDS + WEEKDAY)
    failed = handmade.buildkit("audit", "--accept=changelog-*", "--accept=version", code=1)
    assert "unit_test turns checks on in the spec and turns it off in debian/rules" in failed.stdout
    assert "--accept version matches no finding" in failed.stderr
    names = ["opposite-switch:unit_test:checks", "changelog-date:deb:2024-06-04"]
    report = handmade.json("audit", *(f"--accept={name}" for name in names))
    assert [finding["name"] for finding in report["accepted"]] == names
    assert [finding["name"] for finding in report["differences"]] == ["option-differs:checks"]


@pytest.mark.slow
@pytest.mark.parametrize("fixture", ["tiny", "trainer"])
def test_rendered_files_have_no_finding(tmp_path, fixture):
    project = Project(tmp_path / fixture, fixture)
    project.buildkit("render")
    report = project.json("audit")
    assert report["options"] and report["contradictions"] == report["differences"] == []


def test_the_packagings_code_reaches_no_file_network_or_variable(handmade, tmp_path, monkeypatch):
    monkeypatch.setenv("PRIVATE", "leaked")
    with socket.create_server(("127.0.0.1", 0)) as server:
        targets = ["meson.build", "/source/new", f"'{handmade / 'new'}'", tmp_path / "new"]
        targets.append(f"/dev/tcp/127.0.0.1/{server.getsockname()[1]}")
        code = "".join(f"echo x >{target}; " for target in targets) + "echo ran$PRIVATE"
        handmade.edit(
            RULES, "-- $(OPTIONS)", f'-- -Dsimd=$(shell bash -c "{code.replace("$", "$$")}")'
        )
        handmade.edit(SPEC, "%{?simd}", f'-Dsimd=%(bash -c "{code}")')
        before = contents(handmade)
        sides = read_existing(handmade.folder).sides.values()
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert [side.usual.setup.options["simd"] for side in sides] == ["ran", "ran"]
    assert contents(handmade) == before and not (tmp_path / "new").exists()


@pytest.mark.slow
def test_code_that_never_ends_is_stopped(handmade, monkeypatch):
    monkeypatch.setattr(sandbox, "TIME_LIMIT", 0.5)
    (handmade / RULES).unlink()
    handmade.edit(SPEC, "%build\n", "%build\ntail -f /dev/null\n")
    with pytest.raises(UsageError, match="ran for over"):
        read_existing(handmade.folder)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        ((SPEC, "%endif\n", ""), "packaging/gadget.spec cannot be evaluated"),
        ((RULES, CONFIGURE, "        dh_auto_configure"), "debian/rules:20: missing separator"),
        ((CONTROL, "Section: libs", "Section libs"), "dpkg cannot read debian/control"),
        (("meson.build", "project(", "project(("), "meson.build:"),
        (("packaging/other.spec", "", "Name: other\n"), "choose one with --spec"),
    ],
    ids=["spec", "rules", "control", "meson", "two specs"],
)
def test_files_that_cannot_be_evaluated_are_named(handmade, edit, cause):
    plant(handmade, [edit])
    with pytest.raises(UsageError) as raised:
        read_existing(handmade.folder)
    assert cause in f"{raised.value.message} {raised.value.hint} {raised.value.detail}"


@pytest.mark.slow
def test_rules_without_an_override_get_debhelpers_options(handmade):
    handmade.write(RULES, "%:\n\tdh $@\n")
    (handmade / SPEC).unlink()
    assert read_existing(handmade.folder).sides["deb"].usual.setup.options["buildtype"] == "plain"


def test_a_folder_without_packaging_is_refused(tiny):
    assert "neither a debian/rules nor a spec" in tiny.buildkit("audit", code=2).stderr
