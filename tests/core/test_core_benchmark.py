"""The speed benchmark runs, and what it times is right. No time is judged here."""

import re
import sys

import numpy as np
import pytest
from core_support import NATIVE, Oracle, assert_matches, call
from generated_models import generated_models
from tflite_builder import random_array

pytestmark = pytest.mark.slow


def test_generated_float_models_match_litert(nncore, kernel_sets):
    for name, model in generated_models().items():
        if not name.endswith("float32"):
            continue
        oracle = Oracle(model)
        inputs = [random_array(np.random.default_rng(0), oracle.inputs[0]["shape"], "float32")]
        expected = oracle.run(inputs)
        for kernels in kernel_sets:
            actual = nncore.run(model, inputs, "--kernels", kernels)
            assert_matches(actual, expected, f"{name}, {kernels}")


def test_benchmark_has_a_row_for_each_generated_model(release_build):
    script = NATIVE.parent / "benchmarks/core/speed.py"
    options = ["--build", release_build, "--rounds=1"]
    tables = call(sys.executable, script, *options, env={"NNCORE_TEST_DATA": ""}).stdout
    assert re.findall(r"^\| (\w+) \| \d", tables, re.MULTILINE) == list(generated_models())
    assert re.search(r"^A call from Python: \d", tables, re.MULTILINE)
