"""Public models, conformance vectors and the five-class task, from NNCORE_TEST_DATA."""

import json

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import OpResolverType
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
MORE_MODELS = [
    "deeplabv3_mnv2_dm05_pascal_quant",
    "dtln_quant_2",
    "face_detection_full_range_sparse",
    "face_detection_short_range",
    "face_landmark",
    "hand_recrop",
    "mobilenet_v1_0.25_224_1_default_1",
    "mobilenet_v2_quantized_1x3x224x224",
    "movie_review",
    "okay_nabu",
    "selfie_segmentation",
    "traffic_model",
    "trained_lstm",
    "trained_lstm_int8",
    "vad",
]
DEEP_QUANTISED = [
    "deeplabv3_mnv2_dm05_pascal_quant",
    "mobilenet_v2_quantized_1x3x224x224",
    "traffic_model",
]
SAMPLES = 15
# Its scores are bytes made float, and LiteRT's spread in them is just under one step.
LEAST_SPREAD = {"traffic_model": 1.5 / 256}
# Without operators that work in place.
PEAK_LIVE_KIB = {
    "pretrainedResnet": 192,
    "vww_96_int8": 54,
    "kws_ref_model": 15,
    "mobilenet_v2_1.0_224_quant": 1470,
}


@pytest.fixture(params=MODELS)
def model(request, shared_data):
    return shared_data / f"models/{request.param}.tflite"


@pytest.fixture(params=MODELS + MORE_MODELS)
def any_model(request, shared_data):
    folder = "models" if request.param in MODELS else "more-models"
    return shared_data / f"{folder}/{request.param}.tflite"


def sample(shared_data, details, index):
    """A photograph for a model that takes one, words for a text model, and else noise."""
    shape, dtype = tuple(details["shape"]), np.dtype(details["dtype"])
    if dtype == np.int32:
        return np.random.default_rng(index).integers(0, 10_000, shape, dtype)
    if len(shape) != 4 or 3 not in (shape[1], shape[3]):
        return random_array(np.random.default_rng(index), shape, dtype)
    image = np.load(shared_data / "five-class/test_x.npy")[index * 5]
    rows = np.arange(shape[2]) * len(image) // shape[2]
    pixels = (image[rows][:, rows][None] - image.min()) / np.ptp(image)
    if shape[3] != 3:
        pixels = pixels.transpose(0, 3, 1, 2)
    if dtype.kind == "f":
        return pixels.astype(dtype)
    return (pixels * 255 + np.iinfo(dtype).min).astype(dtype)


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
    inputs = list(range(len(operator.inputs)))
    outputs = list(range(len(inputs), len(b.graph.tensors)))
    b.graph.operators = [
        schema.OperatorT(**vars(operator) | {"inputs": inputs, "outputs": outputs})
    ]
    b.model.operatorCodes = whole.operatorCodes
    return b.finish(*outputs), fed


@pytest.mark.parametrize("any_model", MODELS + DEEP_QUANTISED, indirect=True)
def test_each_layer_matches_litert_on_its_input(module, kernel_sets, shared_data, any_model):
    content = any_model.read_bytes()
    oracle = Oracle(content)
    oracle.run([sample(shared_data, port, 0) for port in oracle.inputs])
    whole = schema.ModelT.InitFromPackedBuf(content, 0)
    for index, operator in enumerate(whole.subgraphs[0].operators):
        quantization = whole.subgraphs[0].tensors[operator.outputs[0]].quantization
        if quantization and quantization.scale is not None and quantization.scale[0] < 1e-30:
            continue  # LiteRT's fixed-point multiplier overflows. Any byte there stands for zero.
        layer, fed = layer_alone(whole, operator)
        for kernels in kernel_sets:
            results = module.load(layer, kernels=kernels).run(*map(oracle.tensor, fed))
            for actual, output in zip(results, operator.outputs, strict=True):
                assert_matches(actual, oracle.tensor(output), f"{index}, {kernels}")


def litert_answers(model, samples):
    """Each output for all samples, run in order, from each set of LiteRT's kernels that can."""
    answers = []
    for resolver in ["BUILTIN_REF", "BUILTIN_WITHOUT_DEFAULT_DELEGATES", "AUTO"]:
        if resolver != "AUTO" and b"Convolution2DTransposeBias" in model:
            continue
        oracle = Oracle(model, OpResolverType[resolver])
        answers.append(
            [np.stack(output) for output in zip(*map(oracle.run_all, samples), strict=True)]
        )
    return answers


def distances(a, b):
    """For each sample, the root of the mean square."""
    return np.sqrt(np.square(a.astype(float) - b).reshape(len(a), -1).mean(1))


def test_whole_model_is_within_litert_s_own_spread(nncore, kernel_sets, shared_data, any_model):
    """LiteRT's three sets of kernels round differently, and a deep model amplifies that.

    On every sample, nncore must be as near to one of them as they can be to each other.
    """
    content = any_model.read_bytes()
    ports = Oracle(content, OpResolverType.AUTO).inputs
    samples = [[sample(shared_data, port, index) for port in ports] for index in range(SAMPLES)]
    answers = litert_answers(content, samples)
    batches = [np.stack(batch) for batch in zip(*samples, strict=True)]
    # The reference kernels take seconds on a large model. The tests of each layer cover them.
    for kernels in kernel_sets[:-1]:
        options = ["--state=keep", f"--kernels={kernels}"]
        outputs = nncore.run_all(any_model, batches, len(answers[0]), *options)
        for ours, *theirs in zip(outputs, *answers, strict=True):
            assert (ours.dtype, ours.shape) == (theirs[0].dtype, theirs[0].shape)
            spread = max(distances(a, b).max() for a in theirs for b in theirs)
            floor = 1e-5 * np.abs(theirs[0]).max() if ours.dtype.kind == "f" else 0
            nearest = np.min([distances(ours, answer) for answer in theirs], axis=0)
            assert nearest.max() <= max(spread, floor, LEAST_SPREAD.get(any_model.stem, 0)), kernels


def test_threads_and_planners_do_not_change_the_result(nncore, module, shared_data, any_model):
    model = module.load(any_model)
    inputs = [sample(shared_data, vars(port), 0) for port in model.inputs]
    expected = model.run(*inputs)
    for option in ["--threads=2", "--threads=5", "--planner=basic"]:
        np.testing.assert_equal(nncore.run_all(any_model, inputs, len(expected), option), expected)


def test_planner_is_within_a_tenth_of_the_peak(nncore, model):
    info = nncore.json("info", model)
    peak = info["peak_live_bytes"]
    assert peak <= info["arena_bytes"] <= 1.1 * peak
    assert nncore.json("info", model, "--planner=basic")["arena_bytes"] > info["arena_bytes"]
    if model.stem in PEAK_LIVE_KIB:
        assert peak // 1024 <= PEAK_LIVE_KIB[model.stem]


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


def test_default_head_reaches_the_published_accuracy_at_the_median_seed(module, shared_data):
    """nntrainer publishes 73.3% for this task, which is 55 of the 75 test images."""
    x, y, *test = (
        np.load(shared_data / f"five-class/{part}.npy")
        for part in ["train_x", "train_y", "test_x", "test_y"]
    )
    backbone = shared_data / "models/conv4_60classes.tflite"
    correct = []
    for seed in range(9):
        head = module.train(x, y, test=test, backbone=backbone, seed=seed)
        correct.append(np.sum(head.run(test[0])[0].argmax(1) == test[1]))
        assert head.metrics.accuracy == pytest.approx(correct[-1] / len(test[1]))
    assert np.median(correct) >= 55, correct
