"""A source package holds what git tracks or the config names, and nothing stands in for a file."""

import tarfile

import pytest
from harness import ARCH, Project, run

pytestmark = pytest.mark.slow
SOURCE = ("package", "--source", "-t", "ubuntu")
POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'7' * 64}\nsize 9000000\n"


def published(project):
    (tarball,) = project.folder.glob("dist/ubuntu-source/*.orig.tar.gz")
    with tarfile.open(tarball) as archive:
        return {name.partition("/")[2] for name in archive.getnames()}


@pytest.fixture
def committed(tiny):
    tiny.write(".gitignore", "*.pem\n")
    tiny.buildkit("render")
    tiny.commit()
    return tiny


def test_untracked_files_are_left_out_and_listed_unless_the_config_names_them(committed):
    for name in (".env", "key.pem", "model.pem"):
        committed.write(name, "secret")
    committed.append("buildkit.toml", '[[sources]]\npath = "model.pem"')
    said = committed.buildkit(*SOURCE).stderr
    assert published(committed) & {".env", "key.pem", "model.pem"} == {"model.pem"}
    assert "\n  .env\n" in said and "model.pem" not in said


def test_without_a_repository_an_ignore_file_still_counts(tiny):
    tiny.write(".gitignore", ".env\n")
    tiny.write(".env", "secret")
    tiny.buildkit(*SOURCE)
    assert published(tiny) & {".env", "src/main.c"} == {"src/main.c"}


def test_a_repository_that_tracks_nothing_publishes_nothing(tiny):
    tiny.git("init")
    assert "git add" in tiny.buildkit(*SOURCE, code=2).stderr


def test_a_checkout_that_git_refuses_is_an_error_in_gits_words(committed):
    foreign = {"GIT_TEST_ASSUME_DIFFERENT_OWNER": "1", "GIT_CONFIG_GLOBAL": "/dev/null"}
    foreign["GIT_CONFIG_SYSTEM"] = "/dev/null"
    committed.buildkit(*SOURCE)
    assert "dubious ownership" in committed.buildkit(*SOURCE, env=foreign, code=1).stderr
    assert not committed.dist()


def test_behind_a_link_only_the_repositorys_own_files_are_published(tmp_path):
    project = Project(tmp_path / "repository/tiny", "tiny", tmp_path / "cache")
    for path in ("private/id_rsa", "repository/common/shared.h", "named/model"):
        (tmp_path / path).parent.mkdir()
        (tmp_path / path).write_text("text")
    for name, target in {"keys": "../../private", "common": "../common"}.items():
        (project / name).symlink_to(target)
    (project / "models").symlink_to(tmp_path / "named")
    project.append("buildkit.toml", '[[sources]]\npath = "models"')
    Project(tmp_path / "repository").commit()
    (tmp_path / "repository/common/.env").write_text("secret")
    said = project.buildkit(*SOURCE).stderr
    behind = {
        path for path in published(project) if path.startswith(("keys", "common/", "models/"))
    }
    assert behind == {"common/shared.h", "models/model"}
    assert "\n  keys\n" in said and "\n  common/.env\n" in said


def test_tracked_files_in_dist_are_sources(tiny):
    tiny.write("dist/tiny.desktop", "[Desktop Entry]")
    tiny.buildkit("render")
    tiny.commit()
    for _ in range(2):
        tiny.buildkit(*SOURCE)
        assert {path for path in published(tiny) if "dist/" in path} == {"dist/tiny.desktop"}
    assert tiny.git("status", "--porcelain") == ""


def test_an_lfs_pointer_is_refused_where_it_would_ship(tiny):
    tiny.write("model", POINTER)
    tiny.buildkit("package", "-t", "tizen")
    assert "git lfs pull" in tiny.buildkit(*SOURCE, code=1).stderr
    tiny.append("src/main.c", 'asm(".data; .incbin \\"../model\\"; .text");')
    said = tiny.buildkit("package", "-t", "tizen", code=1).stderr
    assert "model is a git LFS pointer" in said


def test_a_submodule_that_is_not_checked_out_is_refused_where_it_is_needed(committed):
    commit = committed.git("rev-parse", "HEAD").strip()
    committed.git("update-index", "--add", "--cacheinfo", f"160000,{commit},vendor/leftpad")
    (committed / "vendor/leftpad").mkdir(parents=True)
    assert "\n  vendor/leftpad\n" in committed.buildkit(*SOURCE).stderr
    committed.edit("meson.build", "'src/main.c',", "'src/main.c', 'vendor/leftpad/pad.c',")
    for arguments in (SOURCE, ("build",), ("package", "-t", "tizen")):
        assert "git submodule update --init" in committed.buildkit(*arguments, code=1).stderr


def test_a_release_is_built_from_what_its_source_package_holds(committed, tmp_path):
    (tmp_path / "private.h").write_text("int secret;")
    (committed / "src/private.h").symlink_to(tmp_path / "private.h")
    committed.append("src/main.c", '#include "private.h"')
    committed.commit()
    arguments = ("--unsigned", "-t", "tizen", "--source-only", "tizen", "--arch", ARCH.name)
    said = committed.buildkit("release", *arguments, code=1).stderr
    assert "\n  src/private.h\n" in said and "private.h was not found" in said
    assert not run("git", "tag", cwd=committed.folder).stdout
