"""Public models, conformance vectors and the five-class task, from NNCORE_TEST_DATA."""

import json
import re

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from core_support import Oracle, assert_matches
from tflite_builder import ACTIVATIONS, Builder, random_array, window

pytestmark = pytest.mark.slow

MODELS = [
    "ad01_int8",
    "conv4_60classes",
    "hello_world_float",
    "kws_ref_model",
    "micro_speech_quantized",
    "mobilenet_v1_0.25_128_quant",
    "mobilenet_v2_1.0_224_quant",
    "pretrainedResnet",
    "pretrainedResnet_quant",
    "tf2_mobilenet_v2_1.0_224_ptq",
    "vww_96_int8",
]
PEAK_LIVE_KIB = {
    "pretrainedResnet": 192,
    "vww_96_int8": 54,
    "kws_ref_model": 15,
    "mobilenet_v2_1.0_224_quant": 1470,
}


@pytest.fixture(params=MODELS)
def model(request, shared_data):
    return shared_data / f"models/{request.param}.tflite"


def sample(shared_data, details, index):
    """A photograph for a model that takes one, and noise for the others."""
    shape, dtype = details["shape"], np.dtype(details["dtype"])
    if len(shape) != 4 or shape[3] != 3:
        return random_array(np.random.default_rng(index), shape, dtype)
    image = np.load(shared_data / "five-class/test_x.npy")[index * 5]
    rows = np.arange(shape[1]) * len(image) // shape[1]
    pixels = (image[rows][:, rows][None] - image.min()) / np.ptp(image) * 255
    return (pixels - (128 if dtype == np.int8 else 0)).astype(dtype)


def layer_alone(whole, operator):
    """A model of one operator, and which tensors of the whole model are its inputs."""
    b = Builder("float32")
    fed = []
    for index in [*operator.inputs, *operator.outputs]:
        tensor = schema.TensorT(**vars(whole.subgraphs[0].tensors[index]))
        buffer = whole.buffers[tensor.buffer]
        if (buffer.data is None or not len(buffer.data)) and index not in operator.outputs:
            fed.append(index)
            b.graph.inputs.append(len(b.graph.tensors))
        tensor.buffer = len(b.model.buffers)
        b.model.buffers.append(buffer)
        b.graph.tensors.append(tensor)
    *inputs, output = range(len(b.graph.tensors))
    b.graph.operators = [
        schema.OperatorT(**vars(operator) | {"inputs": inputs, "outputs": [output]})
    ]
    b.model.operatorCodes = whole.operatorCodes
    return b.finish(output), fed


def test_each_layer_matches_litert_on_its_input(nncore, kernel_sets, shared_data, model):
    oracle = Oracle(model.read_bytes())
    oracle.run([sample(shared_data, oracle.inputs[0], 0)])
    whole = schema.ModelT.InitFromPackedBuf(model.read_bytes(), 0)
    for index, operator in enumerate(whole.subgraphs[0].operators):
        layer, fed = layer_alone(whole, operator)
        for kernels in kernel_sets:
            actual = nncore.run(layer, map(oracle.tensor, fed), "--kernels", kernels)
            assert_matches(actual, oracle.tensor(operator.outputs[0]), f"{index}, {kernels}")


def test_whole_model_has_the_top_class_of_litert(nncore, kernel_sets, shared_data, model):
    """On the 5 of 15 samples that LiteRT is surest of: rounding alone decides a near tie."""
    oracle = Oracle(model.read_bytes())
    samples = [sample(shared_data, oracle.inputs[0], index) for index in range(15)]
    answers = [(x, oracle.run([x]).ravel().astype(float)) for x in samples]
    answers.sort(key=lambda answer: np.ptp(np.sort(answer[1])[-2:]))
    for x, expected in answers[-5:]:
        for kernels in kernel_sets:
            actual = nncore.run(model, [x], "--kernels", kernels)
            assert expected[actual.argmax()] == expected.max(), kernels


def test_threads_do_not_change_the_result(nncore, shared_data, model):
    inputs = [sample(shared_data, Oracle(model.read_bytes()).inputs[0], 0)]
    expected = nncore.run(model, inputs)
    for threads in (2, 5):
        np.testing.assert_array_equal(nncore.run(model, inputs, f"--threads={threads}"), expected)


def test_planner_is_within_a_tenth_of_the_peak(nncore, model):
    info = nncore.json("info", model)
    peak = info["peak_live_bytes"]
    assert peak <= info["arena_bytes"] <= 1.1 * peak
    assert nncore.json("info", model, "--planner=basic")["arena_bytes"] > info["arena_bytes"]
    if model.stem in PEAK_LIVE_KIB:
        assert peak // 1024 == PEAK_LIVE_KIB[model.stem]


def nnapi_model(case):
    def array(role):
        return np.array(case[role]["values"], case[role]["dtype"]).reshape(case[role]["shape"])

    def quantization(role):
        return {key: case[role][key] for key in ("scale", "zero_point") if key in case[role]}

    b = Builder(case["input"]["dtype"])
    b.graph.inputs = [b.tensor(case["input"]["shape"], **quantization("input"))]
    constants = [b.constant(array(role), **quantization(role)) for role in ("weights", "bias")]
    if case["op"] == "FULLY_CONNECTED":
        kind = "FullyConnected"
        options = {"fusedActivationFunction": ACTIVATIONS[case["activation"]]}
    else:
        kind = "DepthwiseConv2D"
        options = window(case["stride"], case["padding"], case["activation"])
    output = b.tensor(**quantization("output"))
    b.op(case["op"], b.graph.inputs + constants, output, kind, **options)
    return b.finish(output), array("input"), array("output")


@pytest.mark.parametrize("index", range(16))
def test_nnapi_vector(nncore, kernel_sets, shared_data, index):
    case = json.loads((shared_data / "nnapi-vectors.json").read_text())[index]
    model, given, expected = nnapi_model(case)
    for kernels in kernel_sets:
        assert_matches(nncore.run(model, [given], "--kernels", kernels), expected, case["name"])


@pytest.mark.parametrize(
    "recipe", [[], ["--optimizer=sgd", "--rate=1", "--batch=100", "--epochs=300"]], ids=str
)
def test_head_on_conv4_reaches_the_published_accuracy(nncore, shared_data, recipe):
    task = shared_data / "five-class"
    log = nncore(
        "train",
        f"--backbone={shared_data}/models/conv4_60classes.tflite",
        f"--input={task}/train_x.npy",
        f"--labels={task}/train_y.npy",
        f"--test-input={task}/test_x.npy",
        f"--test-labels={task}/test_y.npy",
        "--output=head.nncore",
        *recipe,
    ).stdout
    predicted = nncore.run("head.nncore", [np.load(task / "test_x.npy")]).argmax(1)
    accuracy = 100 * np.mean(predicted == np.load(task / "test_y.npy"))
    assert accuracy >= 73.3
    assert re.search(rf"^test .* accuracy {accuracy:.2f}%$", log, re.MULTILINE)
