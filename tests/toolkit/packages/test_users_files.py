"""buildkit removes only what it can show that it made."""

import os

import pytest
from harness import RPM

pytestmark = pytest.mark.slow
TIZEN = ("package", "-t", "tizen")


def test_trimming_and_cleaning_spare_other_files_in_shared_folders(tiny, tmp_path):
    (tmp_path / "scratch").mkdir()
    (tiny / ".buildkit").symlink_to(tmp_path / "scratch")
    theirs = [
        *(f"cache/{name}" for name in ("configs/prod.yaml", f"configs/{'a' * 64}", "ccache/notes")),
        *(f"cache/{name}/file" for name in ("packages/mine", f"packages/{'b' * 64}", "roots/mine")),
        *(f"scratch/{name}" for name in ("thesis", "build/file", f"{RPM}/notes", "report/mine")),
    ]
    for file in (tmp_path / path for path in theirs):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("mine")
        os.utime(file, (1e9, 1e9))
    tiny.buildkit(*TIZEN, env={"BUILDKIT_CACHE_SIZE": "1"})
    tiny.buildkit(*TIZEN)
    assert list(tmp_path.glob("cache/ccache/?/?/*R")) and list(tmp_path.glob("cache/*/*/entry"))
    tiny.buildkit("clean", "--all")
    assert [path for path in theirs if not (tmp_path / path).exists()] == []
    for pattern in ("cache/ccache/?/?/*R", "cache/*/*/entry", "scratch/*/package"):
        assert not list(tmp_path.glob(pattern))


def test_a_staging_link_to_someone_elses_folder_is_not_followed(tiny, tmp_path):
    (theirs := tmp_path / "buildkit-theirs").mkdir()
    (theirs / "file").write_text("mine")
    for verb in (TIZEN, ("clean",)):
        tiny.buildkit("clean")
        (link := tiny / f".buildkit/{RPM}/package").parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(theirs)
        tiny.buildkit(*verb)
        assert os.listdir(theirs) == ["file"] and not link.is_symlink()


@pytest.mark.parametrize("damage", ["{", "", '{"variant": "x", "packages": 1}', None])
def test_a_failed_variant_leaves_no_package_whatever_its_manifest(tiny, damage):
    tiny.buildkit(*TIZEN)
    manifest, before = tiny / f"dist/{RPM}/manifest.json", tiny.packages(RPM).values()
    manifest.unlink() if damage is None else manifest.write_text(damage)
    tiny.append("src/main.c", "oops")
    tiny.buildkit(*TIZEN, code=1)
    assert not tiny.dist()
    kept = {file.name for file in tiny.folder.glob(".buildkit/backups/*/*.rpm")}
    assert kept == {file.name for file in before}
