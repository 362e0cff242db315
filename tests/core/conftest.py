import ctypes
import importlib
import os
import sys
from pathlib import Path

import pytest

# The tests and the benchmark generate their models with the same module.
sys.path.append(str(Path(__file__).parents[2] / "benchmarks/core"))

from core_support import Command, build, call


@pytest.fixture(scope="session")
def release_build(tmp_path_factory):
    """A build folder, installed under `prefix` inside it. NNCORE_TEST_BUILD names one to reuse."""
    if reused := os.environ.get("NNCORE_TEST_BUILD"):
        folder = Path(reused)
    else:
        options = ["--prefix=/prefix", "--libdir=lib", "-Denable-python=true"]
        folder = build(tmp_path_factory.mktemp("release"), options)
    call("meson", "install", "-C", folder, "--destdir", folder)
    return folder


@pytest.fixture(scope="session")
def prefix(release_build):
    return release_build / "prefix"


@pytest.fixture
def nncore(prefix, tmp_path):
    return Command(prefix, tmp_path)


@pytest.fixture(scope="session")
def module(prefix):
    """The installed Python module."""
    ctypes.CDLL(str(prefix / "lib/libnncore.so.0"))
    [package] = prefix.parent.glob("**/*-packages/nncore")
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(package.parent)
        patch.setattr(sys, "dont_write_bytecode", True)
        return importlib.import_module("nncore")


@pytest.fixture(scope="session")
def kernel_sets(prefix):
    return Command(prefix, prefix).json("info")["kernels"]


@pytest.fixture(scope="session")
def shared_data():
    if not (folder := os.environ.get("NNCORE_TEST_DATA")):
        pytest.skip("NNCORE_TEST_DATA is not set")
    return Path(folder)
