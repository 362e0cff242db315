"""Shapes that public projects have, and that verify must not take for faults."""

import pytest
from harness import RPM
from shipping import DEBIAN, findings, library, statuses

pytestmark = pytest.mark.slow


def test_a_plain_library_with_aliased_pages_and_docs_passes(tiny):
    tiny.edit("buildkit.toml", 'name = "tiny"', 'name = "libtiny"')
    tiny.edit("buildkit.toml", 'description = "It knows one answer."\n', "")
    tiny.edit("buildkit.toml", "Tiny library", "Answers " + "the one question, " * 3 + "at once")
    tiny.append("buildkit.toml", "[packages.doc]")
    tiny.write("alias.1", ".so man1/tiny.1\n")
    tiny.write("guide.txt", "Ask.\n")
    tiny.append("meson.build", "install_man('alias.1')")
    tiny.append("meson.build", "install_data('guide.txt', install_dir: 'share/doc/libtiny')")
    report = tiny.json("verify", "--only", "lintian,rpmlint,parity")
    assert [check["status"] for check in report["checks"]] == ["passed"] * 3


_INNER = '#ifndef TINY_INSIDE\n#error "Include tiny/all.h"\n#endif\n'
_HEADERS = {
    "all.h": '#define TINY_INSIDE\n#include "a-part.h"\n#undef TINY_INSIDE\n',
    "a-part.h": _INNER,
    "after-stdio.h": "extern FILE *tiny_log;\n",
    "narrow.h": "typedef int tiny_size;\n",
    "wide.h": "typedef long tiny_size;\n",
    "windows.h": '#ifndef W_H\n#define W_H\n#ifndef _WIN32\n#error "Not here"\n#endif\n#endif\n',
}
_OLD_ADDRESS = "// For the GNU General Public License, write to 675 Mass Ave, Cambridge."
# lintian knows a copy of expat by this text.
_EXPAT = 'const char *text(void) { return "requested feature requires XML_DTD support in Expat"; }'
_LIBRARIES = """
shared_library('expat', 'expat.c', soversion: '1', install: true)
executable('near', 'src/main.c', dependencies: tiny, install: true,
  install_rpath: get_option('prefix') / get_option('libdir'))
shared_library('copier', 'expat.c', soversion: '1', install: true)
shared_library('underlinked', 'puts.c', soversion: '1', install: true,
  link_args: '-nostdlib', override_options: 'b_lundef=false')
"""


def _with_headers(project, headers):
    for name, text in headers.items():
        project.write(f"more/{name}", text)
        project.append("meson.build", f"install_headers('more/{name}', subdir: 'tiny')")
    return project


@pytest.fixture(scope="module")
def upstream(tmp_path_factory, root_cache):
    """What is sound stands beside the fault that looks most like it."""
    project = _with_headers(library(tmp_path_factory.mktemp("upstream"), root_cache), _HEADERS)
    project.append("src/tiny.c", _OLD_ADDRESS)
    project.write("expat.c", _EXPAT)
    project.write("puts.c", '#include <stdio.h>\nint greet(void) { return puts("hello"); }\n')
    project.append("meson.build", _LIBRARIES)
    return project.json("verify", "--only", "install,lintian,rpmlint,elf", code=1)


def _errors(report, variant):
    checks = (check for check in report["checks"] if check["variant"] == variant)
    found = (finding for check in checks for finding in check["findings"])
    return [one for one in found if one["severity"] == "error" and not one["accepted"]]


@pytest.mark.roots
@pytest.mark.parametrize("variant", [DEBIAN, RPM])
def test_headers_that_cannot_stand_alone_or_together_pass(upstream, variant):
    assert statuses(upstream, variant)["install"] == "passed"
    assert findings(upstream, variant)["install/header"] == ["/usr/include/tiny/windows.h"]


@pytest.mark.roots
@pytest.mark.parametrize("variant", [DEBIAN, RPM])
def test_an_rpath_to_the_systems_own_folder_is_only_a_warning(upstream, variant):
    assert findings(upstream, variant)["elf/rpath"] == ["tiny-tools: /usr/bin/near"]
    assert not [error for error in _errors(upstream, variant) if "near" in error["place"]]


@pytest.mark.roots
def test_only_a_copy_of_another_library_counts_as_embedded(upstream):
    (place,) = findings(upstream, DEBIAN)["lintian/embedded-library"]
    assert "libcopier" in place


@pytest.mark.roots
def test_a_library_needs_libc_only_if_it_uses_it(upstream):
    (place,) = findings(upstream, DEBIAN)["lintian/shared-library-lacks-prerequisites"]
    assert "libunderlinked" in place


@pytest.mark.roots
def test_the_sources_in_a_debug_package_are_not_linted(upstream):
    assert "rpmlint/incorrect-fsf-address" in str(upstream)
    assert "rpmlint/incorrect-fsf-address" not in findings(upstream, RPM)
    assert all("libunderlinked" in error["place"] for error in _errors(upstream, RPM))


@pytest.mark.roots
@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('#include "never-installed.h"\n', "never-installed.h: No such file"),
        ('#ifndef B_H\n#define B_H\n#error "Unfinished"\n#endif\n', "Unfinished"),
    ],
    ids=["lacks a header", "always refuses"],
)
def test_a_broken_header_among_those_still_fails(tmp_path, root_cache, text, said):
    project = _with_headers(library(tmp_path, root_cache), _HEADERS | {"broken.h": text})
    (error,) = _errors(project.json("verify", "-t", "tizen", "--only", "install", code=1), RPM)
    assert error["code"] == "install/consumer" and said in error["detail"]
