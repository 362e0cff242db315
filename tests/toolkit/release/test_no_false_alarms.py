"""Shapes that public projects have, and that verify must not take for faults."""

import pytest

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
