import os
from pathlib import Path

import hypothesis
import pytest
from harness import Project

from buildkit.system.files import cache_folder

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")


@pytest.fixture
def tiny(tmp_path):
    """A C library with a program and one test, and a cache of its own."""
    return Project(tmp_path / "tiny", "tiny")


@pytest.fixture(scope="session")
def root_cache():
    """A cache that outlives the test run, since a root takes a minute to make."""
    return Path(os.environ.get("BUILDKIT_TEST_CACHE") or f"{cache_folder()}-tests")


@pytest.fixture
def echo(tmp_path):
    """A project with many options that compiles nothing."""
    return Project(tmp_path / "echo", "echo")
