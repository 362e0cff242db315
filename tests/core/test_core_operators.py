"""Each operator against LiteRT, on generated models and with every kernel set."""

import numpy as np
import pytest
from core_support import Oracle, assert_matches
from tflite_builder import Builder, random_array

pytestmark = pytest.mark.slow

IMAGE = (2, 11, 9, 5)


def without_bias(b, output):
    b.graph.operators[-1].inputs[2] = -1
    return output


def reshape_by_options(b):
    x = b.input(*IMAGE)
    return b.op("RESHAPE", [x], b.like(x), "Reshape", newShape=[-1, 45])


def random_constant(b, *shape):
    return b.constant(random_array(b.rng, shape, b.dtype), scale=0.01, zero_point=100)


CASES = {
    "conv 1x1": lambda b: b.conv(b.input(1, 7, 7, 32), (32, 70)),
    "conv 3x3": lambda b: b.conv(b.input(*IMAGE), (5, 7), (3, 3), activation="relu"),
    "conv strided": lambda b: b.conv(b.input(*IMAGE), (5, 19), (4, 3), (2, 3), activation="relu6"),
    "conv dilated": lambda b: b.conv(b.input(*IMAGE), (5, 3), (3, 2), (2, 1), (2, 3)),
    "conv valid": lambda b: b.conv(
        b.input(*IMAGE), (5, 33), (2, 5), (1, 2), (3, 1), "valid", "relu_n1_to_1"
    ),
    "depthwise 3x3": lambda b: b.conv(b.input(1, 9, 9, 40), (40, 40), (3, 3), depthwise=True),
    "depthwise multiplied": lambda b: b.conv(
        b.input(2, 8, 7, 3), (3, 6), (2, 3), (2, 1), activation="relu", depthwise=True
    ),
    "depthwise dilated": lambda b: b.conv(
        b.input(*IMAGE), (5, 5), (5, 3), (1, 2), (2, 3), "valid", "relu6", depthwise=True
    ),
    "depthwise of one channel": lambda b: b.conv(
        b.input(1, 13, 12, 1), (1, 8), (6, 4), (2, 2), depthwise=True
    ),
    "dense": lambda b: b.dense(b.input(1, 130), (130, 67), "relu"),
    "dense of rank 4": lambda b: b.dense(b.input(*IMAGE), (33, 4)),
    "dense per channel": lambda b: b.dense(b.input(3, 20), (20, 9), per_channel=True),
    "dense keeping dims": lambda b: b.dense(b.input(2, 3, 8), (8, 5), keep_dims=True),
    "dense without bias": lambda b: without_bias(b, b.dense(b.input(3, 20), (20, 9))),
    "add": lambda b: b.binary("Add", b.input(*IMAGE), b.input(*IMAGE), "relu"),
    "add both broadcast": lambda b: b.binary("Add", b.input(2, 1, 9, 1), b.input(11, 1, 5)),
    "add constant": lambda b: b.binary("Add", b.input(*IMAGE), random_constant(b, 5)),
    "mul": lambda b: b.binary("Mul", b.input(*IMAGE), b.input(*IMAGE), "relu_n1_to_1"),
    "mul per channel": lambda b: b.binary("Mul", b.input(2, 1, 1, 5), b.input(*IMAGE)),
    "mul scalar": lambda b: b.binary("Mul", b.input(*IMAGE), random_constant(b)),
    "average pool": lambda b: b.pool("AVERAGE", b.input(*IMAGE), (3, 4), (2, 1), "same", "relu"),
    "average pool valid": lambda b: b.pool("AVERAGE", b.input(*IMAGE), (11, 9), (1, 1), "valid"),
    "max pool": lambda b: b.pool("MAX", b.input(*IMAGE), (3, 2), (2, 2)),
    "max pool valid": lambda b: b.pool("MAX", b.input(*IMAGE), (2, 3), (3, 1), "valid", "relu6"),
    "mean of pixels": lambda b: b.mean(b.input(*IMAGE), (1, 2), keep_dims=True),
    "mean of the last axis": lambda b: b.mean(b.input(*IMAGE), (-1,)),
    "mean of separate axes": lambda b: b.mean(b.input(*IMAGE), (0, 2)),
    "reshape": lambda b: b.reshape(b.input(*IMAGE), 5, -1, 2),
    "reshape by options": reshape_by_options,
    "concatenate channels": lambda b: b.concatenate([b.input(*IMAGE), b.input(2, 11, 9, 3)], -1),
    "concatenate rows": lambda b: b.concatenate([b.input(2, n, 4) for n in (1, 3, 2)], 1),
    "pad": lambda b: b.pad(b.input(*IMAGE), [(0, 1), (2, 0), (1, 3), (1, 2)]),
    "resize": lambda b: b.resize(b.input(*IMAGE), (31, 4)),
    "resize corners": lambda b: b.resize(b.input(*IMAGE), (7, 40), alignCorners=True),
    "resize centres": lambda b: b.resize(b.input(*IMAGE), (23, 50), halfPixelCenters=True),
    "softmax": lambda b: b.softmax(b.input(3, 4, 7)),
    "softmax with beta": lambda b: b.softmax(b.input(2, 100), beta=9),
    "logistic": lambda b: b.logistic(b.input(*IMAGE)),
}


def inputs_for(oracle, rng):
    return [random_array(rng, x["shape"], x["dtype"]) for x in oracle.inputs]


@pytest.fixture
def check(nncore, kernel_sets):
    def check(builder, output):
        model = builder.finish(output)
        oracle = Oracle(model)
        inputs = inputs_for(oracle, builder.rng)
        expected = oracle.run(inputs)
        assert np.ptp(expected.astype(float)) > (0 if expected.dtype.kind == "f" else 4)
        for kernels in kernel_sets:
            assert_matches(nncore.run(model, inputs, "--kernels", kernels), expected, kernels)

    return check


@pytest.mark.parametrize("dtype", ["float32", "uint8", "int8"])
@pytest.mark.parametrize("case", CASES)
def test_operator_matches_litert(check, case, dtype):
    builder = Builder(dtype)
    check(builder, CASES[case](builder))


@pytest.mark.parametrize("source", ["float32", "uint8", "int8"])
@pytest.mark.parametrize("quantized", ["uint8", "int8"])
def test_quantize_matches_litert(check, source, quantized):
    b = Builder(source)
    check(b, b.op("QUANTIZE", [b.input(*IMAGE)], b.activations(dtype=quantized)))


@pytest.mark.parametrize("quantized", ["uint8", "int8"])
def test_dequantize_matches_litert(check, quantized):
    b = Builder(quantized)
    check(b, b.op("DEQUANTIZE", [b.input(*IMAGE)], b.tensor(dtype="float32")))


def stored_weights(b):
    operator = b.graph.operators[-1]
    tensor = b.graph.tensors[operator.inputs[1]]
    return operator, b.model.buffers[tensor.buffer].data.view(np.float32).reshape(tensor.shape)


@pytest.mark.parametrize("case", ["conv 3x3", "depthwise 3x3", "dense"])
def test_float16_weights_match_litert(check, case):
    b = Builder("float32")
    output = CASES[case](b)
    operator, weights = stored_weights(b)
    halves = b.constant(weights.astype(np.float16))
    operator.inputs[1] = b.op("DEQUANTIZE", [halves], b.tensor(weights.shape))
    b.graph.operators.reverse()
    check(b, output)


@pytest.mark.parametrize(("case", "axis"), [("conv 3x3", 0), ("depthwise 3x3", 3), ("dense", 0)])
def test_int8_weights_in_a_float_model_match_litert(nncore, case, axis):
    b = Builder("float32")
    output = CASES[case](b)
    operator, weights = stored_weights(b)
    scales = np.abs(weights).max(tuple(set(range(weights.ndim)) - {axis}), keepdims=True) / 127
    steps = np.round(weights / scales).astype(np.int8)
    operator.inputs[1] = b.constant(steps * scales)
    exact = Oracle(b.finish(output))
    operator.inputs[1] = b.constant(steps, scale=scales.ravel(), axis=axis)
    model = b.finish(output)
    inputs = inputs_for(exact, b.rng)
    actual = nncore.run(model, inputs)
    assert_matches(actual, exact.run(inputs))
    # On this model LiteRT also rounds the activations to 8 bits, which nncore does not.
    assert_matches(actual, Oracle(model).run(inputs), tolerance=0.02)
