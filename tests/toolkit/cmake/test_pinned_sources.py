"""Pinned downloads, from a server on the loopback address and from a local repository."""

import hashlib
import http.server
import io
import json
import re
import tarfile
import threading
import zipfile

import pytest
from harness import DEB, Project, run

from buildkit.release.sbom import bill_of_materials
from buildkit.workspace.workspace import open_workspace

pytestmark = pytest.mark.slow

BASE = {
    "base-1.0/base.h": "#define BASE_EXTRA 0\n",
    "base-1.0/CMakeLists.txt": "add_library(base INTERFACE)\n"
    "target_include_directories(base INTERFACE .)\n",
}
FETCH = """include(FetchContent)
FetchContent_Declare(Base {})
FetchContent_MakeAvailable(Base)
target_link_libraries(wee-tool base)
"""


class Server(http.server.ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.files, self.asked, self.cut = {}, [], 0

    def offer(self, name, content):
        self.files[f"/{name}"] = content
        return f"http://127.0.0.1:{self.server_port}/{name}", hashlib.sha256(content).hexdigest()


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        content = self.server.files[self.path]
        self.send_response(200)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content[: len(content) - self.server.cut])

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server():
    with Server() as serving:
        threading.Thread(target=serving.serve_forever, args=[0.02], daemon=True).start()
        yield serving
        serving.shutdown()


@pytest.fixture
def wee(tmp_path):
    wee = Project(tmp_path / "wee", "wee")
    wee.env["no_proxy"] = "127.0.0.1"
    return wee


def tarball(files, links=()):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w:gz") as archive:
        for name, target in links:
            item = tarfile.TarInfo(name)
            item.type, item.linkname = tarfile.SYMTYPE, target
            archive.addfile(item)
        for name, text in files.items():
            item = tarfile.TarInfo(name)
            item.size = len(text)
            archive.addfile(item, io.BytesIO(text.encode()))
    return buffer.getvalue()


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return buffer.getvalue()


def pin(project, **keys):
    lines = (f"{key} = {json.dumps(value)}" for key, value in keys.items())
    project.append("buildkit.toml", "\n".join(["[[sources]]", *lines]))


def follow_the_advice(project, *command):
    """Adds the entry that the error gives."""
    said = project.buildkit(*command, code=1).stderr
    assert "while it configures" in said
    entry = re.search(r"\[\[sources\]\](\n +\w+ = .*)+", said)[0]
    project.append("buildkit.toml", entry)
    return entry


def use_base(wee, lines):
    wee.append("CMakeLists.txt", lines)
    wee.append("src/main.c", '#include "base.h"')


def test_fetchcontent_gets_a_pin_that_is_fetched_once_shipped_and_listed(wee, server, tmp_path):
    url, sha = server.offer("base.tar.gz", tarball(BASE))
    use_base(wee, FETCH.format(f"URL {url} URL_HASH SHA256={sha}"))
    follow_the_advice(wee, "package", "-t", "ubuntu")
    assert server.asked == []
    wee.buildkit("package")
    wee.buildkit("build")
    wee.commit()
    wee.buildkit("package", "--source", "-t", "ubuntu")
    assert server.asked == ["/base.tar.gz"] and not (wee / "third_party").exists()

    (dsc,) = wee.folder.glob("dist/ubuntu-source/*.dsc")
    run("dpkg-source", "-x", dsc, tmp_path / "unpacked")
    run("dpkg-buildpackage", "-b", "-uc", "-d", cwd=tmp_path / "unpacked")
    assert list(tmp_path.glob("wee-tools_*.deb"))
    (listed,) = bill_of_materials(open_workspace(wee.folder).project, "", {})["components"]
    assert (listed["name"], listed["hashes"][0]["content"]) == ("base", sha)


def test_a_commit_is_taken_whatever_the_branch_has_become(wee, tmp_path):
    base = Project(tmp_path / "base")
    for path, text in BASE.items():
        base.write(path.partition("/")[2], text)
    base.commit()
    commit = base.git("rev-parse", "HEAD").strip()
    base.write("base.h", "#error a later commit\n")
    base.commit()
    use_base(wee, FETCH.format(f"GIT_REPOSITORY file://{base.folder} GIT_TAG {commit}"))
    assert commit in follow_the_advice(wee, "build")
    wee.buildkit("build")


def test_a_second_cmake_cannot_download_and_its_option_is_named(wee, server):
    url, sha = server.offer("base.zip", zipped(BASE))
    wee.write(
        "cmake/download.cmake",
        "cmake_minimum_required(VERSION 3.16)\nproject(download NONE)\ninclude(ExternalProject)\n"
        f"ExternalProject_Add(base URL {url} URL_HASH SHA256={sha}\n"
        '  SOURCE_DIR ${CMAKE_BINARY_DIR}/base CONFIGURE_COMMAND "" BUILD_COMMAND "")\n',
    )
    use_base(
        wee,
        """if(NOT DEFINED BASE_SOURCE_DIR)
  configure_file(cmake/download.cmake download/CMakeLists.txt)
  execute_process(COMMAND cmake -GNinja . WORKING_DIRECTORY ${CMAKE_BINARY_DIR}/download)
  execute_process(COMMAND cmake --build . WORKING_DIRECTORY ${CMAKE_BINARY_DIR}/download)
  set(BASE_SOURCE_DIR ${CMAKE_BINARY_DIR}/base CACHE STRING "")
endif()
add_subdirectory(${BASE_SOURCE_DIR} base-build)
target_link_libraries(wee-tool base)""",
    )
    assert 'option = "BASE_SOURCE_DIR"' in follow_the_advice(wee, "build")
    assert server.asked == []
    wee.buildkit("build")


def test_a_download_that_fails_in_silence_is_an_error_and_one_file_can_be_pinned(wee, server):
    url, sha = server.offer("model.pt", content := zipped(BASE))
    model = "${PROJECT_SOURCE_DIR}/third_party/model.pt"
    wee.append("CMakeLists.txt", f"if(NOT EXISTS {model})\nfile(DOWNLOAD {url} {model})\nendif()")
    said = wee.buildkit("package", "-t", "tizen", "--no-cache", code=1).stderr
    assert url in said and server.asked == []
    pin(wee, path="third_party/model.pt", url=url, sha256=sha)
    wee.buildkit("build")
    assert (wee / f".buildkit/{DEB}/sources/third_party/model.pt").read_bytes() == content


def test_a_wrap_gets_its_pin_with_the_projects_overlay(tiny, server):
    tiny.env["no_proxy"] = "127.0.0.1"
    url, sha = server.offer("base.tar.gz", tarball(BASE))
    tiny.write(
        "subprojects/base.wrap",
        f"[wrap-file]\ndirectory = base-1.0\nsource_url = {url}\nsource_filename = base.tar.gz\n"
        f"source_hash = {sha}\npatch_directory = base\n",
    )
    tiny.write("subprojects/packagefiles/base/meson.build", "project('base')\nfiles('base.h')\n")
    tiny.append("meson.build", "subproject('base')")
    follow_the_advice(tiny, "build")
    assert server.asked == []
    tiny.buildkit("build")
    tiny.edit("buildkit.toml", "subprojects/base-1.0", "third_party/base")
    tiny.buildkit("package", "-t", "ubuntu")


@pytest.mark.parametrize(
    ("content", "cut", "checksum", "error"),
    [
        (tarball(BASE), 0, "0" * 64, "does not have the pinned checksum"),
        (tarball(BASE), 20, "", "was cut off"),
        (tarball(BASE)[:-60], 0, "", "archive"),
        (tarball({"a/b": "", "a/../../escaped": ""}), 0, "", "leads outside its folder"),
        (zipped({"../escaped": ""}), 0, "", "leads outside its folder"),
        (tarball({"a/up/escaped": ""}, [("a/up", "../..")]), 0, "", "leads outside its folder"),
        (tarball({"a/b": ""}, [("a/x", "."), ("a/y", "x/..")]), 0, "", "leads outside its folder"),
    ],
    ids=["checksum", "cut", "damaged", "dots", "zip", "through a link", "chain of links"],
)
def test_a_bad_download_is_refused(wee, server, tmp_path, content, cut, checksum, error):
    url, sha = server.offer("base.tar.gz", content)
    pin(wee, path="third_party/base", url=url, sha256=checksum or sha)
    server.cut = cut
    for _ in range(2):
        assert error in wee.buildkit("build", code=1).stderr
    assert not list(tmp_path.rglob("escaped"))


def test_a_damaged_cache_entry_is_fetched_again(wee, server, tmp_path):
    url, sha = server.offer("base.tar.gz", tarball(BASE))
    pin(wee, path="third_party/base", url=url, sha256=sha)
    wee.buildkit("render")
    wee.commit()
    wee.buildkit("package", "--source", "-t", "tizen")
    next(tmp_path.glob(f"cache/sources/*/{'?' * 64}")).write_text("changed")
    wee.buildkit("package", "--source", "-t", "tizen")
    assert len(server.asked) == 2
    wee.buildkit("clean", "--cache")
    assert not list(tmp_path.glob("cache/sources/*/*"))


def test_a_download_by_another_program_is_stopped_and_named(wee, tiny, server):
    url, _ = server.offer("base.git", b"")
    wee.append("CMakeLists.txt", f"execute_process(COMMAND git ls-remote {url})")
    tiny.append("meson.build", f"run_command('git', 'ls-remote', '{url}', check: true)")
    for project in (wee, tiny):
        assert f'git = "{url}"' in project.buildkit("build", code=1).stderr
    assert server.asked == []


def test_compiles_reach_a_server_though_configuring_does_not(wee, server):
    url, _ = server.offer("compiled", b"")
    script = (
        f'#!/bin/sh\npython3 -c "import urllib.request as r; r.urlopen(\'{url}\')" && exec "$@"'
    )
    wee.write("../remote", script)
    (wee / "../remote").chmod(0o755)
    wee.buildkit(
        "package", "-t", "ubuntu", env={"CCACHE_PREFIX": str(wee.folder.parent / "remote")}
    )
    assert len(server.asked) == 3


@pytest.mark.parametrize(
    ("keys", "error"),
    [
        ({"url": "https://example.org/a.zip"}, "sha256 is required with url"),
        ({"git": "https://example.org/a", "commit": "v1.0"}, "40 hexadecimal digits"),
        ({"name": "base"}, "exactly one of url and git"),
        ({"path": "debian", "git": "https://example.org/a", "commit": "0" * 40}, "may not replace"),
    ],
)
def test_an_entry_that_pins_nothing_is_a_config_error(wee, keys, error):
    pin(wee, **{"path": "third_party/base", **keys})
    assert error in wee.buildkit("render", code=2).stderr
