import itertools

import pytest
from harness import run
from hypothesis import given, settings
from hypothesis import strategies as st

from buildkit.model.versions import Version

numbers = st.lists(st.integers(0, 12), min_size=3, max_size=3)
words = st.sampled_from(["alpha", "beta", "rc1", "rc2", "alpha-beta", "pre.3"])


def dotted(parts):
    return ".".join(map(str, parts))


def assert_rising(*versions):
    """In dpkg's order and in rpm's."""
    pairs = list(itertools.pairwise(versions))
    for low, high in pairs:
        run("dpkg", "--compare-versions", low.full, "lt", high.full)
    tests = (f"%{{lua:print(rpm.vercmp('{low.full}', '{high.full}'))}}" for low, high in pairs)
    assert run("rpm", "--eval", " ".join(tests)).stdout.split() == ["-1"] * len(pairs)


@pytest.mark.parametrize(
    ("version", "spelt"),
    [
        (Version("1.0.0-rc1"), "1.0.0~rc1-1"),
        (Version("1.0.0rc1"), "1.0.0~rc1-1"),
        (Version("1.0.0-rc1", "2"), "1.0.0~rc1-2"),
        (Version("1.2.3-alpha-beta"), "1.2.3~alpha.beta-1"),
        (Version("1.0", epoch=1), "1:1.0-1"),
    ],
)
def test_spelling(version, spelt):
    assert version.full == spelt


@settings(max_examples=40)
@given(st.tuples(numbers, numbers).filter(lambda pair: pair[0] != pair[1]).map(sorted), words)
def test_a_prerelease_lies_between_two_releases(pair, word):
    old, new = map(dotted, pair)
    assert_rising(Version(old, "9"), Version(f"{new}-{word}"), Version(new), Version(old, epoch=1))


@settings(max_examples=40)
@given(numbers, st.integers(1, 11), st.sampled_from(["ci", "a_b", "zz-top", "host2"]))
def test_other_profiles_and_host_builds_sort_below_the_release(parts, revision, profile):
    version = Version(dotted(parts), str(revision))
    earlier = version._replace(revision=str(revision - 1))
    assert_rising(earlier, version.built(profile, True), version.built("release", True), version)
    assert_rising(earlier, version.built(profile, False), version)
