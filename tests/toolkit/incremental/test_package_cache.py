import pytest
from harness import RPM, Project

pytestmark = pytest.mark.slow

TIZEN = ("package", "-t", "tizen")


def test_a_fresh_checkout_comes_from_the_cache_and_says_so(tiny, tmp_path):
    tiny.buildkit("package")
    tiny.commit()
    assert tiny.git("status", "--porcelain", "--ignored") == "!! .buildkit/\n!! dist/\n"
    tiny.git("clone", ".", tmp_path / "elsewhere")
    clone = Project(tmp_path / "elsewhere")
    said = clone.buildkit("package").stdout
    assert "ok (cached)" in said and "1 passed" in said and "come from the cache" in said
    assert clone.dist() == tiny.dist()


def test_a_miss_says_what_changed(tiny):
    tiny.buildkit(*TIZEN)
    tiny.append("src/main.c", "// more")
    assert "sources changed (src/main.c)" in tiny.buildkit(*TIZEN).stderr
    said = tiny.buildkit(*TIZEN, env={"CFLAGS": "-O1"}).stderr
    assert "the environment changed (CFLAGS)" in said


def test_no_cache_uses_neither_packages_nor_objects(tiny, tmp_path):
    tiny.buildkit(*TIZEN, "--no-cache")
    assert not list(tmp_path.glob("cache/ccache/?/?/*"))
    tiny.buildkit("clean", "--cache")
    tiny.buildkit(*TIZEN)
    assert list(tmp_path.glob("cache/ccache/?/?/*"))
    assert not tiny.json(*TIZEN, "--no-cache")["variants"][0]["cached"]


@pytest.mark.parametrize("victim", ["tiny-1*.rpm", "entry"])
def test_a_damaged_entry_is_built_again(tiny, tmp_path, victim):
    tiny.buildkit(*TIZEN)
    good = tiny.dist()
    (file,) = tmp_path.glob(f"cache/packages/*/{victim}")
    file.write_bytes(file.read_bytes().replace(b"tiny", b"tony"))
    assert "its entry is damaged" in tiny.buildkit(*TIZEN).stderr
    assert tiny.dist() == good
    assert tiny.json(*TIZEN)["variants"][0]["cached"]


def test_the_oldest_entries_go_when_the_cache_is_full(tiny, tmp_path):
    tiny.buildkit(*TIZEN)
    (first,) = tmp_path.glob("cache/packages/*")
    limit = {"BUILDKIT_CACHE_SIZE": str(sum(f.stat().st_size for f in first.iterdir()) * 3 // 2)}
    tiny.append("src/main.c", "// more")
    tiny.buildkit(*TIZEN, env=limit)
    (second,) = tmp_path.glob("cache/packages/*")
    assert second != first
    assert "5G" in tiny.buildkit(*TIZEN, env={"BUILDKIT_CACHE_SIZE": "big"}, code=2).stderr


def test_a_package_that_was_changed_in_dist_is_kept_aside(tiny):
    tiny.buildkit(*TIZEN)
    signed = tiny.packages(RPM)["tiny"]
    signed.write_bytes(b"signed")
    tiny.buildkit(*TIZEN)
    (kept,) = tiny.folder.glob(f".buildkit/backups/*/{signed.name}")
    assert kept.read_bytes() == b"signed" != signed.read_bytes()
