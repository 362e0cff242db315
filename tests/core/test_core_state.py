"""Variables and LSTMs against LiteRT, over several runs."""

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from core_support import Oracle, assert_matches
from tflite_builder import Builder, random_array

pytestmark = pytest.mark.slow

DEPTH, UNITS = 7, 21


def lstm(dtype, time_major=False, clip=0.0, weights=None):
    b = Builder(dtype)
    quantised = dtype == "int8"
    x = b.input(5, 2, DEPTH) if time_major else b.input(2, 5, DEPTH)
    hidden = b.tensor([2, UNITS], scale=1 / 140, zero_point=-9)
    cell = b.tensor([2, UNITS], "int16" if quantised else dtype, scale=2**-12)
    b.graph.tensors[hidden].isVariable = b.graph.tensors[cell].isVariable = True

    def matrix(depth):
        values = np.maximum(random_array(b.rng, (UNITS, depth), "int8"), -127)
        if quantised or weights == "int8":
            return b.constant(values, scale=b.rng.uniform(0.003, 0.005))
        return b.constant(np.float32(values * 0.004))

    def bias():
        return b.constant(
            b.rng.integers(-5000, 5000, UNITS, np.int32)
            if quantised
            else random_array(b.rng, [UNITS], dtype)
        )

    matrices = [matrix(depth) for depth in [DEPTH] * 4 + [UNITS] * 4]
    inputs = [x, *matrices, -1, -1, -1, *(bias() for _ in range(4)), -1, -1, hidden, cell]
    output = b.like(hidden)
    operator = b.operator(
        "UNIDIRECTIONAL_SEQUENCE_LSTM",
        inputs + [-1] * 4,
        [output],
        "UnidirectionalSequenceLSTM",
        fusedActivationFunction=schema.ActivationFunctionType.TANH,
        cellClip=clip,
        timeMajor=time_major,
    )
    if quantised:
        operator.intermediates = [*(b.tensor([0], "float32") for _ in range(4)), b.like(hidden)]
    return b.finish(output)


def streaming(dtype):
    """A window over the last five frames, as wake word models keep it."""
    b = Builder(dtype)
    x = b.input(1, 1, 1, 6)
    quantization = b.graph.tensors[x].quantization

    def handle():
        return b.op("VAR_HANDLE", [], b.tensor(dtype="resource"), "VarHandle", sharedName="past")

    b.operator("CALL_ONCE", [], [], "CallOnce", initSubgraphIndex=1)
    variable, past = handle(), b.like(x)
    b.graph.tensors[past].shape = [1, 4, 1, 6]
    frames = b.concatenate([b.op("READ_VARIABLE", [variable], past), x], 1)
    b.operator("ASSIGN_VARIABLE", [variable, b.moved("SLICE", frames, [0, 1, 0, 0], [-1] * 4)], [])
    b.graph.outputs = [b.conv(frames, (6, 9), (5, 1), padding="valid")]

    b.graph = schema.SubGraphT(tensors=[], inputs=[], outputs=[], operators=[])
    b.model.subgraphs.append(b.graph)
    first = b.constant(random_array(b.rng, (1, 4, 1, 6), dtype))
    b.graph.tensors[first].quantization = quantization
    b.operator("ASSIGN_VARIABLE", [handle(), first], [])
    return b.finish()


MODELS = {
    "lstm": lambda: lstm("float32"),
    "lstm, time major and clipped": lambda: lstm("float32", time_major=True, clip=0.4),
    "int8 lstm": lambda: lstm("int8", clip=10.0),
    "int8 lstm, time major and clipped": lambda: lstm("int8", time_major=True, clip=0.4),
    "variables": lambda: streaming("float32"),
    "int8 variables": lambda: streaming("int8"),
}


@pytest.mark.parametrize("name", MODELS)
def test_state_lasts_as_in_litert_until_it_is_reset(module, kernel_sets, name):
    content = MODELS[name]()
    oracle, rng = Oracle(content), np.random.default_rng(0)
    frames = [oracle.random_inputs(rng) for _ in range(6)]
    expected = [oracle.run(frame) for frame in frames]
    assert not np.array_equal(Oracle(content).run(frames[-1]), expected[-1])
    for kernels in kernel_sets:
        model = module.load(content, kernels=kernels)
        assert model.has_state
        for _ in range(2):
            for frame, answer in zip(frames, expected, strict=True):
                assert_matches(model.run(*frame)[0], answer, kernels)
            model.reset()


def test_float_lstm_with_int8_weights_is_near_litert(module):
    content = lstm("float32", weights="int8")
    oracle = Oracle(content)
    inputs = oracle.random_inputs(np.random.default_rng(0))
    # LiteRT also rounds the activations to 8 bits.
    assert_matches(module.load(content).run(*inputs)[0], oracle.run(inputs), tolerance=0.02)


def test_command_must_be_told_what_state_does_in_a_batch(nncore):
    content = streaming("float32")
    frames = random_array(np.random.default_rng(0), (3, 1, 1, 6), "float32")
    stream = Oracle(content)
    kept = np.concatenate([stream.run([frame[None]]) for frame in frames])
    apart = np.concatenate([Oracle(content).run([frame[None]]) for frame in frames])
    assert_matches(nncore.run(content, [frames], "--state=keep"), kept)
    assert_matches(nncore.run(content, [frames], "--state=reset"), apart)
    assert "set the option state" in nncore.error(
        "run", "model.tflite", "--input=x0.npy", "--output=y.npy"
    )


def test_backbone_with_state_sees_each_sample_alone(module, tmp_path):
    (tmp_path / "backbone").write_bytes(streaming("float32"))
    frames = random_array(np.random.default_rng(0), (4, 1, 1, 6), "float32")
    head = module.train(frames, [0, 1, 0, 1], backbone=tmp_path / "backbone")
    assert_matches(head.run(frames[::-1])[0][::-1], head.run(frames)[0])
