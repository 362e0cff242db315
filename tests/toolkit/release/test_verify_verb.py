"""What verify compares with, and what it does not call a pass."""

import pytest
from harness import ARCH, RPM, run
from shipping import DEBIAN, findings, library, path_with, path_without, statuses

_SPEC = """Name: tiny-tools
Version: 0.9
Release: 3
Summary: By hand
License: MIT
Requires: perl
AutoReqProv: no
%description
By hand.
%install
install -D /dev/null %{buildroot}/usr/bin/old-tiny
%files
/usr/bin/old-tiny
"""


@pytest.fixture(scope="module")
def packaged(tmp_path_factory):
    project = library(tmp_path_factory.mktemp("packaged"))
    project.buildkit("package")
    return project


def _deb_by_hand(folder, name, version, arch=ARCH.deb):
    tree = folder.parent / f"{name}-{version}-{arch}"
    for path, text in {
        "DEBIAN/control": f"Package: {name}\nVersion: {version}\nArchitecture: {arch}\n"
        f"Depends: perl,\n libtiny1 (= {version})\nMaintainer: A <a@example.org>\nDescription: x\n",
        "usr/bin/old-tiny": "",
        "usr/bin/tiny": "",
    }.items():
        (tree / path).parent.mkdir(parents=True, exist_ok=True)
        (tree / path).write_text(text)
    folder.mkdir(exist_ok=True)
    run("dpkg-deb", "--build", "--root-owner-group", tree, folder)


@pytest.mark.slow
def test_hand_made_packages_are_compared_by_names_files_and_dependencies(packaged, tmp_path):
    old = tmp_path / "old packages"
    _deb_by_hand(old, "tiny-tools", "0.9-3")
    _deb_by_hand(old, "tiny-extras", "0.9-3", "all")
    _deb_by_hand(old, "tiny-foreign", "0.9-3", "s390x")
    (tmp_path / "old.spec").write_text(_SPEC)
    run("rpmbuild", "-ba", f"--define=_topdir {tmp_path}/rpm", tmp_path / "old.spec")
    (tmp_path / "rpm").rename(old / "rpm")
    report = packaged.json("verify", "--no-build", "--only", "changes", "--against", old)
    deb, rpm = findings(report, DEBIAN), findings(report, RPM)
    assert deb["changes/package-removed"] == ["tiny-extras"]
    assert deb["changes/package-added"] == ["libtiny-dev", "libtiny1"]
    assert deb["changes/dependency-removed"] == ["tiny-tools: Depends perl"]
    assert "tiny-tools: /usr/bin/tiny" not in deb["changes/file-added"]
    assert rpm["changes/package-added"] == ["tiny", "tiny-devel"]
    assert rpm["changes/dependency-removed"] == ["tiny-tools: Requires perl"]
    for found in (deb, rpm):
        assert found["changes/file-removed"] == ["tiny-tools: /usr/bin/old-tiny"]
        assert "tiny-tools: /etc/tiny.conf" in found["changes/file-added"]


@pytest.mark.slow
def test_a_folder_with_two_releases_is_not_guessed_at(packaged, tmp_path):
    for version in ("0.8-1", "0.9-1"):
        _deb_by_hand(tmp_path / "old", "tiny-tools", version)
    said = packaged.buildkit("verify", "--no-build", "--against", tmp_path / "old", code=2).stderr
    assert "tiny-tools 0.8-1 and 0.9-1" in said


@pytest.mark.slow
def test_a_folder_with_nothing_to_compare_is_not_a_pass(packaged, tmp_path):
    _deb_by_hand(tmp_path / "old", "tiny-tools", "0.9-1", "s390x")
    said = packaged.buildkit("verify", "--against", tmp_path / "old", code=2).stderr
    assert "holds no binary packages to compare with" in said


@pytest.mark.slow
def test_a_missing_or_crashing_tool_is_not_a_pass(packaged, tmp_path):
    arguments = ("verify", "--no-build", "--only", "lintian,rpmlint,elf")
    report = packaged.json(*arguments, env=path_without(tmp_path / "bin", "lintian"), code=4)
    assert not report["ok"]
    assert statuses(report, DEBIAN) == {"lintian": "not checked", "elf": "passed"}
    for tool, variant, check in (("rpmlint", RPM, "rpmlint"), ("lintian", DEBIAN, "lintian")):
        env = path_with(tmp_path / tool, tool, "exit 1")
        report = packaged.json("verify", "--no-build", "--only", check, env=env, code=4)
        assert statuses(report, variant) == {check: "not checked"}


@pytest.mark.slow
def test_a_package_that_changed_since_its_build_is_refused(packaged):
    file = packaged.packages(DEBIAN)["libtiny1"]
    built = file.read_bytes()
    file.write_bytes(built + b"\n")
    said = packaged.buildkit("verify", "--no-build", code=1).stderr
    file.write_bytes(built)
    assert f"{file.name} is not the package that was built" in said


@pytest.mark.slow
def test_a_difference_that_the_config_states_is_no_fault(tmp_path):
    project = library(tmp_path)
    project.append("buildkit.toml", "options = { checks = true }")
    rule = '[{ path = "{mandir}/man1/*", when = { format = "rpm" } }]'
    project.edit("buildkit.toml", "[options]", f"not-installed = {rule}\n[options]")
    (parity,) = project.json("verify", "--only", "parity")["checks"]
    assert {finding["place"] for finding in parity["findings"]} == {
        "{mandir}/man1/tiny.1",
        "checks",
    }
    assert parity["status"] == "passed"


@pytest.mark.parametrize("name", ["old.deb", "old.rpm"])
def test_a_damaged_previous_package_is_named(tiny, name):
    tiny.write(f"old/{name}", "junk")
    said = tiny.buildkit("verify", "--against", "old", code=1).stderr
    assert f"{name} is not a readable package" in said


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (("--against", "nowhere"), "nowhere is not a folder with .deb or .rpm files"),
        (("--only", "lintain"), "did you mean lintian?"),
        (("--no-build",), "holds no packages"),
    ],
)
def test_bad_arguments_are_named(tiny, arguments, said):
    assert said in tiny.buildkit("verify", *arguments, code=2).stderr
