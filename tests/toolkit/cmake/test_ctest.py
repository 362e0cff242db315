"""Tests through ctest."""

import pytest
from harness import Project

pytestmark = pytest.mark.slow

CASES = """#include <gtest/gtest.h>
TEST(Sum, Small) { std::cout << std::string(5000, 'x') << std::endl; }
TEST(Sum, Large) {}
TEST(Sum, Broken) { FAIL() << "not yet"; }
"""
GTEST = """enable_language(CXX)
find_package(GTest REQUIRED)
include(GoogleTest)
add_executable(sums sums.cpp)
target_link_libraries(sums GTest::gtest_main)
add_test(NAME sums COMMAND sums)
gtest_discover_tests(sums)
"""


@pytest.fixture
def wee(tmp_path):
    return Project(tmp_path / "wee", "wee")


def counts(wee, *arguments, code=0):
    tests = wee.json("test", *arguments, code=code)["variants"][0]["tests"]
    return tests["passed"], tests["failed"], tests["skipped"]


def test_gtest_cases_are_counted_and_skipped_however_they_are_registered(wee):
    wee.write("sums.cpp", CASES)
    wee.append("CMakeLists.txt", GTEST)
    assert counts(wee, code=1) == (5, 2, 0)
    wee.append("buildkit.toml", '[[tests.skip]]\ncase = "Sum.Br*"\nreason = "not yet"')
    assert counts(wee) == (5, 0, 2)
    retried = wee.buildkit("test", "--skipped")
    assert "still fails: Sum.Broken" in retried.stdout + retried.stderr


def test_each_of_ctests_verdicts_is_read(wee):
    wee.append(
        "CMakeLists.txt",
        """add_test(NAME expected COMMAND false)
set_tests_properties(expected PROPERTIES WILL_FAIL ON)
add_test(NAME declines COMMAND sh -c "exit 77")
set_tests_properties(declines PROPERTIES SKIP_RETURN_CODE 77)
add_test(NAME absent COMMAND no-such-program)
add_test(NAME slow COMMAND sleep 5)
set_tests_properties(slow PROPERTIES TIMEOUT 10)""",
    )
    wee.append("buildkit.toml", "[tests]\ntimeout-multiplier = 0.1")
    assert counts(wee, code=1) == (2, 2, 1)


def test_a_run_that_executes_nothing_fails(wee):
    wee.append("CMakeLists.txt", "set_tests_properties(answer PROPERTIES DISABLED ON)")
    assert "no test was executed" in wee.buildkit("test", code=1).stderr


def test_a_sanitizer_reaches_a_project_that_overwrites_its_flags(wee):
    wee.append("buildkit.toml", '[profiles.ubsan]\nsanitize = ["undefined"]')
    wee.edit("src/wee.c", "return WEE_BASE + 2;", "volatile int n = 40; return (1 << n) * 0 + 42;")
    assert "runtime error: shift exponent" in wee.buildkit("test", "-p", "ubsan", code=1).stderr
