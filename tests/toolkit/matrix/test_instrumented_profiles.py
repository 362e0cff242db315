"""Profiles for sanitizers and for coverage."""

from xml.etree import ElementTree

import pytest
from harness import ARCH

pytestmark = pytest.mark.slow
ANSWER = "{ return TINY_BASE + 2; }"
FAULTS = {
    "address": ("volatile char *p = malloc(4); free((void *)p); *p = 0;", "heap-use-after-free"),
    "undefined": ("volatile int most = 2147483647; most += 1;", "signed integer overflow"),
}


@pytest.mark.parametrize("sanitizer", FAULTS)
def test_a_sanitizers_report_fails_a_test_that_would_pass(tiny, sanitizer):
    fault, words = FAULTS[sanitizer]
    tiny.append("buildkit.toml", f'[profiles.checked]\nsanitize = ["{sanitizer}"]')
    tiny.buildkit("test", "-p", "checked")
    tiny.edit("src/tiny.c", "#include", "#include <stdlib.h>\n#include")
    tiny.edit("src/tiny.c", ANSWER, f"{{ {fault} return 42; }}")
    tiny.buildkit("test")
    assert words in tiny.buildkit("test", "-p", "checked", code=1).stderr
    assert words in tiny.buildkit("package", "-p", "checked", code=1).stderr
    assert not tiny.dist()


def test_coverage_counts_this_run_alone(tiny):
    tiny.append("buildkit.toml", "[profiles.coverage]\ncoverage = true")
    folder = tiny / f".buildkit/ubuntu-{ARCH.name}-coverage/coverage"
    for _ in range(2):
        assert "line coverage" in tiny.buildkit("test", "-p", "coverage").stdout
        lines = ElementTree.parse(folder / "cobertura.xml").findall(
            ".//class[@filename='src/tiny.c']/lines/line"
        )
        assert [line.get("hits") for line in lines] == ["2", "0"]
    assert (folder / "index.html").exists()
