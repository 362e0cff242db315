"""Both formats share one compile, and each keeps debug packages that lead gdb to the sources."""

import pytest
from harness import DEB, RPM, Project, run, unpack

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module", params=["tiny", "wee"])
def packaged(request, tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("once") / "project", request.param)
    project.env["CCACHE_LOGFILE"] = str(project.folder.parent / "ccache.log")
    project.buildkit("package")
    return project


def test_the_second_format_compiles_nothing(packaged):
    compiles = {DEB: [], RPM: []}
    log = (packaged.folder.parent / "ccache.log").read_text()
    for line in log.splitlines():
        if "] Executing " in line and "/package/compile " in line:
            compiles[DEB if DEB in line else RPM].append(line)
    assert compiles[DEB] and compiles[RPM] == []
    assert log.count("Result: direct_cache_hit") == len(compiles[DEB])


def test_the_bytes_are_those_of_two_compiles(packaged):
    shared = packaged.dist()
    packaged.buildkit("package", "--no-cache")
    assert [name for name, data in packaged.dist().items() if data != shared[name]] == []


@pytest.mark.parametrize("variant", [DEB, RPM])
def test_gdb_finds_the_sources(packaged, variant):
    root, name = packaged.folder.parent / variant, packaged.manifest(variant)["project"]
    unpack(packaged.packages(variant).values(), root)
    sources = packaged.folder if variant == DEB else root / "usr/src/debug" / name
    settings = (f"debug-file-directory {root}/usr/lib/debug", "debuginfod enabled off")
    settings += (f"substitute-path /usr/src/debug/{name} {sources}",)
    options = [word for setting in settings for word in ("-iex", f"set {setting}")]
    program = min(root.glob("usr/bin/*"))
    assert "int main(" in run("gdb", "-batch", *options, "-ex", "list main", program).stdout
