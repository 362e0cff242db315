"""Each operator against LiteRT, on generated models and with every kernel set."""

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import OpResolverType
from core_support import Oracle, assert_matches
from flatbuffers import flexbuffers
from operator_cases import CASES, FLOAT_CASES, IMAGE
from tflite_builder import Builder, random_array

pytestmark = pytest.mark.slow


@pytest.fixture
def check(nncore, kernel_sets):
    def check(builder, outputs, resolver=OpResolverType.BUILTIN_REF, tolerance=1e-5):
        model = builder.finish(*np.atleast_1d(outputs))
        oracle = Oracle(model, resolver)
        inputs = oracle.random_inputs(builder.rng)
        expected = oracle.run_all(inputs)
        assert len(np.unique(expected[0])) > min(4, expected[0].size - 1)
        for kernels in kernel_sets:
            actual = nncore.run_all(model, inputs, len(expected), "--kernels", kernels)
            for ours, theirs in zip(actual, expected, strict=True):
                assert_matches(ours, theirs, kernels, tolerance)

    return check


@pytest.mark.parametrize("dtype", ["float32", "uint8", "int8"])
@pytest.mark.parametrize("case", CASES)
def test_operator_matches_litert(check, case, dtype):
    builder = Builder(dtype)
    check(builder, CASES[case](builder))


@pytest.mark.parametrize("case", FLOAT_CASES)
def test_float_operator_matches_litert(check, case):
    builder = Builder("float32")
    check(builder, FLOAT_CASES[case](builder))


@pytest.mark.parametrize("case", ["squared difference", "abs", "exp"])
def test_float_operator_matches_litert_in_int8(check, case):
    builder = Builder("int8")
    check(builder, FLOAT_CASES[case](builder))


@pytest.mark.parametrize("dtype", ["uint8", "int8"])
@pytest.mark.parametrize(
    "case",
    [
        "average pool",
        "max pool valid",
        "resize",
        "nearest",
        "pad",
        "reshape",
        "gather",
        "slice",
        "transpose rows",
        "maximum",
    ],
)
def test_stored_values_are_kept_when_the_output_has_another_scale(check, case, dtype):
    b = Builder(dtype)
    output = CASES[case](b)
    b.graph.tensors[output].quantization = b.graph.tensors[
        b.tensor(scale=0.05, zero_point=20)
    ].quantization
    check(b, output)


def test_reshape_takes_bytes_without_a_scale_to_a_scalar(check):
    b = Builder("uint8")
    b.graph.inputs = [b.tensor([1, 1])]
    check(b, b.moved("RESHAPE", b.graph.inputs[0], []))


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
    inputs = exact.random_inputs(b.rng)
    actual = nncore.run(model, inputs)
    assert_matches(actual, exact.run(inputs))
    # On this model LiteRT also rounds the activations to 8 bits, which nncore does not.
    assert_matches(actual, Oracle(model).run(inputs), tolerance=0.02)


@pytest.mark.parametrize("case", ["conv 1x1", "dense"])
def test_uint8_weights_in_a_float_model_are_signed_as_in_litert(nncore, check, case):
    b = Builder("float32")
    output = CASES[case](b)
    operator, weights = stored_weights(b)
    signed = np.maximum(random_array(b.rng, weights.shape, "int8"), -127)
    operator.inputs[1] = b.constant(signed.view(np.uint8), scale=0.001)
    check(b, output, tolerance=0.02)
    b.graph.tensors[operator.inputs[1]].quantization.zeroPoint = [128]
    assert "must have zero point 0" in nncore.error("info", nncore.save("m", b.finish(output)))


@pytest.mark.parametrize("case", ["conv 3x3", "depthwise 3x3"])
def test_int8_filters_with_a_zero_point_are_refused(nncore, case):
    b = Builder("int8")
    output = CASES[case](b)
    quantization = b.graph.tensors[b.graph.operators[-1].inputs[1]].quantization
    quantization.zeroPoint = [5] * len(quantization.scale)
    assert "must have zero point 0" in nncore.error("info", nncore.save("m", b.finish(output)))


@pytest.mark.parametrize(("name", "dtype"), [("SOFTMAX", "uint8"), ("NEG", "int8")])
def test_quantisation_that_litert_would_ignore_is_refused(nncore, name, dtype):
    b = Builder(dtype)
    model = b.finish(b.op(name, [b.input(*IMAGE)], b.tensor(scale=0.007, zero_point=21)))
    assert "and zero point 0" in nncore.error("info", nncore.save("m", model))


def test_mediapipes_transposed_conv_matches_xnnpack(check):
    b = Builder("float32")
    x, output = b.input(*IMAGE), b.tensor([2, 22, 18, 3])
    inputs = [x, *b.weights(x, (3, 4, 2, 5), 0, per_channel=False)]
    operator = b.operator("Convolution2DTransposeBias", inputs, [output])
    operator.customOptions = np.int32([1, 2, 2]).view(np.uint8)
    check(b, output, OpResolverType.AUTO)


@pytest.mark.parametrize("block", [1, 4])
def test_sparse_weights_match_litert(check, block):
    b = Builder("float32")
    kept = b.rng.random((6, 12 // block)) < 0.4
    weights = b.constant(random_array(b.rng, (kept.sum(), block), "float32"))
    columns = schema.DimensionMetadataT(
        format=schema.DimensionType.SPARSE_CSR,
        arraySegmentsType=schema.SparseIndexVector.Int32Vector,
        arraySegments=schema.Int32VectorT([0, *np.cumsum(kept.sum(1))]),
        arrayIndicesType=schema.SparseIndexVector.Uint16Vector,
        arrayIndices=schema.Uint16VectorT(list(kept.nonzero()[1])),
    )
    levels = [
        schema.DimensionMetadataT(denseSize=6),
        columns,
        schema.DimensionMetadataT(denseSize=block),
    ]
    b.graph.tensors[weights].shape = [6, 12]
    b.graph.tensors[weights].sparsity = schema.SparsityParametersT([0, 1, 2], [1], levels)
    dense = b.op("DENSIFY", [weights], b.tensor([6, 12]))
    check(b, b.op("FULLY_CONNECTED", [b.input(3, 12), dense, -1], b.tensor(), "FullyConnected"))


@pytest.mark.parametrize(
    ("dtype", "options"),
    [
        ("float32", {}),
        ("uint8", {}),
        ("float32", {"max_classes_per_detection": 2}),
        ("float32", {"use_regular_nms": True, "detections_per_class": 5}),
        ("uint8", {"use_regular_nms": True, "nms_score_threshold": 1.5, "max_detections": 200}),
    ],
)
def test_detection_matches_litert(check, dtype, options):
    b = Builder(dtype)
    sizes = b.rng.integers(30, 100, (300, 4))
    anchors = b.constant((sizes / 100 if dtype == "float32" else sizes).astype(dtype), scale=0.01)
    outputs = [b.tensor(dtype="float32") for _ in range(4)]
    inputs = [b.input(1, 300, 4), b.input(1, 300, 4), anchors]
    defaults = {
        **{"num_classes": 3, "max_detections": 12, "max_classes_per_detection": 1},
        **{"nms_score_threshold": 0.1, "nms_iou_threshold": 0.4},
        **{"y_scale": 10.0, "x_scale": 8.0, "h_scale": 5.0, "w_scale": 4.0},
    }
    operator = b.operator("TFLite_Detection_PostProcess", inputs, outputs)
    operator.customOptions = list(flexbuffers.Dumps(defaults | options))
    check(b, outputs)


def test_index_out_of_range_is_an_error(nncore):
    b = Builder("float32")
    table = b.constant(np.float32([[1, 2], [3, 4], [5, 6]]))
    b.graph.inputs = [b.tensor([1, 2], "int32")]
    model = b.finish(b.op("GATHER", [table, *b.graph.inputs], b.tensor(), "Gather"))
    assert nncore.run(model, [np.array([2, 0])]).tolist() == [[[5, 6], [1, 2]]]
    nncore.save("x.npy", np.array([2, 3]))
    message = nncore.error("run", "model.tflite", "--input=x.npy", "--output=y.npy")
    assert "index 3 is out of range: the model takes 0 to 2" in message
