"""`init`, `audit` and `import` for CMake projects."""

import sys

import pytest
from harness import DEB, Project, files_in

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

pytestmark = pytest.mark.slow

OLD_FILES = {
    "debian/changelog": "wee (1.0.0-1) unstable; urgency=low\n\n  * First.\n\n"
    " -- wee developers <wee@example.org>  Mon, 01 Jan 2024 00:00:00 +0000\n",
    "debian/control": "Source: wee\nMaintainer: wee developers <wee@example.org>\n"
    "Build-Depends: debhelper-compat (= 13), cmake (>= 3.16)\n\n"
    "Package: wee\nArchitecture: any\nDescription: Wee library\n It knows one answer.\n",
    "debian/wee.install": "usr/bin/*\nusr/include/wee\nusr/lib/*/libwee.so*\n"
    "usr/lib/*/cmake/wee\nusr/lib/*/pkgconfig/wee.pc\n",
    "debian/rules": "#!/usr/bin/make -f\n%:\n\tdh $@\noverride_dh_auto_configure:\n"
    "\tdh_auto_configure -- -DWEE_GREETING=hello -DWEE_CHECKS:BOOL=OFF\n",
    "packaging/wee.spec": """Name: wee
Version: 1.0.0
Release: 1
Summary: Wee library
License: MIT
BuildRequires: cmake >= 3.16
%description
It knows one answer.
%prep
%build
mkdir build && cd build
%cmake .. -DWEE_GREETING=hello -DWEE_CHECKS=%{?unit_test}%{!?unit_test:0}
make
%check
cd build && ctest
%files
%license LICENSE
%{_bindir}/*
%{_includedir}/wee
%{_libdir}/libwee.so*
%{_libdir}/cmake/wee
%{_libdir}/pkgconfig/wee.pc
""",
}
SPEC = "packaging/wee.spec"


@pytest.fixture
def wee(tmp_path):
    wee = Project(tmp_path / "wee", "wee")
    (wee / "buildkit.toml").unlink()
    return wee


@pytest.fixture
def by_hand(wee):
    for path, text in OLD_FILES.items():
        wee.write(path, text)
    return wee


def test_init_makes_safe_choices_and_its_config_packages(wee, tmp_path):
    base = Project(tmp_path / "base")
    base.write("CMakeLists.txt", "project(base VERSION 9.9 LANGUAGES NONE)")
    base.commit()
    base.git("tag", "v9.9")
    wee.edit("CMakeLists.txt", "VERSION 1.0.0 LANG", "LANG")
    wee.edit("cmake/wee.pc.in", "@PROJECT_VERSION@", "")
    wee.append(
        "CMakeLists.txt",
        f"""option(WEE_NATIVE "For this machine" ON)
if(WEE_NATIVE)
  target_compile_options(wee PRIVATE -march=native)
endif()
find_package(ZLIB REQUIRED)
include(FetchContent)
FetchContent_Declare(base GIT_REPOSITORY file://{base.folder} GIT_TAG v9.9)
FetchContent_MakeAvailable(base)
add_library(wee-cpu MODULE src/main.c)
target_link_libraries(wee-cpu wee)
install(TARGETS wee-cpu DESTINATION lib/wee)""",
    )
    wee.commit()
    wee.git("tag", "wee-v2.5.0")
    wee.buildkit("init")
    config = tomllib.loads(wee.read("buildkit.toml"))
    assert config["project"]["version"] == "2.5.0"
    assert {"deb": "zlib1g-dev", "rpm": "pkgconfig(zlib)"} in config["project"]["build-deps"]
    assert config["cmake"]["options"]["WEE_NATIVE"] is False
    assert config["sources"][0]["commit"] == base.git("rev-parse", "HEAD").strip()
    wee.buildkit("package", "-t", "ubuntu")
    assert "/usr/lib/wee/libwee-cpu.so" in files_in(wee.packages(DEB)["wee-plugins"])


def test_audit_reads_cmake_calls(by_hand):
    by_hand.edit("debian/rules", "-DWEE_GREETING=hello", "-DWEE_GRETING=hello")
    by_hand.edit("CMakeLists.txt", "wee VERSION 1.0.0", "wee VERSION 1.0.1")
    found = {one["name"] for one in by_hand.json("audit", code=1)["contradictions"]}
    assert {"unknown-option:deb:WEE_GRETING", "version:project"} <= found


def test_import_keeps_the_options_and_packages(by_hand):
    by_hand.buildkit("import")
    config = tomllib.loads(by_hand.read("buildkit.toml"))
    assert config["cmake"]["options"]["WEE_GREETING"] == "hello"
    assert "WEE_CHECKS" in str(config["profiles"])
    by_hand.buildkit("render", "--force")
    assert by_hand.json("package", "-t", "ubuntu")["variants"][0]["tests"]["passed"] == 1


def test_audit_checks_the_rest_where_the_build_call_cannot_be_read(by_hand):
    by_hand.edit(SPEC, "%cmake .. ", "./configure.sh ")
    by_hand.edit(SPEC, "Version: 1.0.0", "Version: 1.1.0")
    report = by_hand.json("audit", code=1)
    assert [one["name"] for one in report["contradictions"]] == ["version:project"]
    assert "the build options" in report["not_evaluated"][0] and SPEC in report["not_evaluated"][0]
    assert "cannot be read" in by_hand.buildkit("import", code=2).stderr
