"""Builds nncore, runs its command, and asks LiteRT for the right answer."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from tflite_builder import random_array

NATIVE = Path(__file__).parents[2] / "native"
CI_OPTIONS = [
    "-Denable-debug=true",
    "-Denable-logging=true",
    "-Dreduce-tolerance=false",
    "-Denable-python=false",
]


def call(*command, status=0, env=None, cwd=None, timeout=900):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    result = subprocess.run(
        [str(word) for word in command],
        capture_output=True,
        text=True,
        errors="replace",
        env={**os.environ, "PATH": path, **(env or {})},
        cwd=cwd,
        timeout=timeout,
    )
    assert result.returncode == status, result.stdout[-4000:] + result.stderr[-4000:]
    return result


def build(folder, options, targets=()):
    call("meson", "setup", folder, NATIVE, "-Ddebug=false", "-Dwerror=true", *options)
    call("ninja", "-C", folder, f"-j{os.cpu_count()}", *targets)
    return folder


class Command:
    """The installed `nncore`, run in a folder of its own."""

    def __init__(self, prefix, folder):
        self.program = prefix / "bin/nncore"
        self.env = {"LD_LIBRARY_PATH": str(prefix / "lib")}
        self.folder = folder

    def __call__(self, *arguments, status=0):
        return call(
            self.program, *arguments, status=status, env=self.env, cwd=self.folder, timeout=60
        )

    def json(self, *arguments):
        return json.loads(self(*arguments, "--json").stdout)

    def error(self, *arguments, status=1):
        message = self(*arguments, status=status).stderr
        assert message.startswith("error: ")
        return message

    def save(self, name, content):
        if isinstance(content, bytes):
            (self.folder / name).write_bytes(content)
        else:
            np.save(self.folder / name, content)
        return name

    def run(self, model, inputs, *options):
        """The one output of a model, which is a path or a file's content."""
        return self.run_all(model, inputs, 1, *options)[0]

    def run_all(self, model, inputs, outputs, *options):
        if isinstance(model, bytes):
            model = self.save("model.tflite", model)
        files = [f"--input={self.save(f'x{i}.npy', x)}" for i, x in enumerate(inputs)]
        names = [f"y{i}.npy" for i in range(outputs)]
        self("run", model, *files, *(f"--output={name}" for name in names), *options)
        return [np.load(self.folder / name) for name in names]


class Oracle:
    """LiteRT. By default it uses its reference kernels, and keeps every tensor."""

    def __init__(self, model, resolver=OpResolverType.BUILTIN_REF):
        self.interpreter = Interpreter(
            model_content=model,
            experimental_op_resolver_type=resolver,
            experimental_preserve_all_tensors=resolver == OpResolverType.BUILTIN_REF,
        )
        self.interpreter.allocate_tensors()
        self.inputs = self.interpreter.get_input_details()
        self.tensor = self.interpreter.get_tensor

    def run(self, inputs):
        return self.run_all(inputs)[0]

    def run_all(self, inputs):
        for details, values in zip(self.inputs, inputs, strict=True):
            self.interpreter.set_tensor(details["index"], values)
        self.interpreter.invoke()
        return [self.tensor(output["index"]) for output in self.interpreter.get_output_details()]

    def random_inputs(self, rng):
        return [random_array(rng, x["shape"], x["dtype"]) for x in self.inputs]


def assert_matches(actual, expected, label="", tolerance=1e-5):
    """Within one quantisation step, or the tolerance scaled by the tensor's magnitude.

    Wider integers must be equal.
    """
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape), label
    if expected.dtype.kind == "f":
        allowed = tolerance * np.abs(expected[np.isfinite(expected)]).max(initial=1)
    else:
        allowed = int(expected.itemsize == 1)
    np.testing.assert_allclose(
        actual.astype(float), expected.astype(float), rtol=0, atol=allowed, err_msg=label
    )
