"""Small models, each a function from a Builder to its output or outputs."""

import numpy as np
from tflite_builder import random_array, window

IMAGE = (2, 11, 9, 5)


def without_bias(b, output):
    b.graph.operators[-1].inputs[2] = -1
    return output


def reshape_by_options(b):
    x = b.input(*IMAGE)
    return b.op("RESHAPE", [x], b.like(x), "Reshape", newShape=[-1, 45])


def random_constant(b, *shape):
    return b.constant(random_array(b.rng, shape, b.dtype), scale=0.01, zero_point=100)


def unary(name, kind="", **options):
    return lambda b: b.op(name, [b.input(*IMAGE)], b.activations(), kind, **options)


def moved(name, *lists, shape=IMAGE, **options):
    return lambda b: b.moved(name, b.input(*shape), *lists, **options)


def strided_slice(*lists, **masks):
    return moved("STRIDED_SLICE", *lists, kind="StridedSlice", **masks)


def nearest(size, **options):
    return moved("RESIZE_NEAREST_NEIGHBOR", size, kind="ResizeNearestNeighbor", **options)


def alike(b, *shapes):
    """Inputs with one quantisation."""
    inputs = [b.input(*shape) for shape in shapes]
    for index in inputs:
        b.graph.tensors[index].quantization = b.graph.tensors[inputs[0]].quantization
    return inputs


def of_alike(name, *shapes, kind="", **options):
    def case(b):
        inputs = alike(b, *shapes)
        return b.op(name, inputs, b.like(inputs[0]), kind, **options)

    return case


def parts(name, count, operands, kind, **options):
    def case(b):
        x = b.input(*IMAGE)
        outputs = [b.like(x) for _ in range(count)]
        b.operator(name, operands(b, x), outputs, kind, **options)
        return outputs

    return case


def with_fixed_range(name, kind=""):
    """For an operator whose quantised output must cover [-1, 1]."""
    return lambda b: b.op(
        name,
        [b.input(*IMAGE)],
        b.tensor(scale=1 / 128, zero_point=128 * (b.dtype == "uint8")),
        kind,
    )


def arg_max(axis, dtype, shape=IMAGE):
    def case(b):
        output = b.tensor(dtype=dtype)
        inputs = [b.input(*shape), b.integers(axis)]
        return b.op("ARG_MAX", inputs, output, "ArgMax", outputType=b.graph.tensors[output].type)

    return case


def pad_with_a_value(b):
    x = b.input(*IMAGE)
    value = random_constant(b, 1)
    b.graph.tensors[value].quantization = b.graph.tensors[x].quantization
    return b.op("PADV2", [x, b.integers([(0, 1), (2, 0), (1, 3), (1, 2)]), value], b.like(x))


def grouped_conv(b):
    return b.conv(b.input(1, 6, 7, 12), (4, 9), (3, 2), activation="relu")


def transposed_conv(size, stride, padding, result):
    def case(b):
        x = b.input(*IMAGE)
        weights, bias = b.weights(x, (3, *size, 5), 0, per_channel=True)
        inputs = [b.integers([2, *result, 3]), weights, x, bias]
        options = window(stride, padding, "none")
        return b.op("TRANSPOSE_CONV", inputs, b.activations(), "TransposeConv", **options)

    return case


def padded_conv(depthwise, stride):
    def case(b):
        x = b.pad(b.input(1, 8, 9, 40), [(0, 0), (2, 0), (1, 2), (0, 0)])
        return b.conv(x, (40, 40), (3, 3), stride, padding="valid", depthwise=depthwise)

    return case


def residual(channels, extra):
    """The block that face detectors are made of, which nncore runs as one step."""

    def case(b):
        x = b.input(1, 37, 29, channels)
        y = b.conv(x, (channels, channels + extra))
        y = b.binary("Add", b.pad(x, [(0, 0), (0, 0), (0, 0), (0, extra)]), y)
        if b.dtype != "float32":  # A step of the convolution should be less than one of the sum.
            b.graph.tensors[y].quantization.scale = [0.04]
        return b.op("RELU", [y], b.like(y))

    return case


def gated(b):
    x = b.input(1, 40, 33, 21)
    y = b.op(
        "HARD_SWISH",
        [b.conv(x, (21, 21), (3, 3), dilation=(3, 2), depthwise=True)],
        b.activations(),
    )
    return b.op("PRELU", [b.binary("Sub", x, y), random_constant(b, 1, 1, 21)], b.activations())


def integer_arithmetic(b):
    index = arg_max(1, "int32")(b)
    results = []
    for name in ["ADD", "SUB", "MUL", "DIV", "FLOOR_DIV", "FLOOR_MOD", "MAXIMUM"]:
        results.append(b.op(name, [index, b.integers([-3, 2, 4, -7, 1])], b.like(index)))
    return results


def casts(b):
    scaled = b.binary("Mul", b.input(*IMAGE), b.constant(np.float32(99)))
    whole = b.op("CAST", [scaled], b.tensor(dtype="int32"))
    low_bits = b.op("CAST", [whole], b.tensor(dtype="uint8"))
    return [
        whole,
        b.op("CAST", [low_bits], b.tensor()),
        b.op("CAST", [whole], b.tensor(dtype="int64")),
    ]


def computed_shape(b):
    x = b.input(*IMAGE)
    shape = b.op("SHAPE", [x], b.tensor([4], "int32"), "Shape", outType=2)
    rows = b.moved("STRIDED_SLICE", shape, [1], [2], [1], kind="StridedSlice", shrinkAxisMask=1)
    wanted = b.op("PACK", [b.integers(-1), rows], b.tensor([2], "int32"), "Pack", valuesCount=2)
    return b.op("RESHAPE", [x, wanted], b.like(x))


def reshape_ignoring_its_input(b):
    x = b.input(*IMAGE)
    return b.op("RESHAPE", [x, b.integers([[45, -1]])], b.like(x), "Reshape", newShape=[-1, 45])


# Those that LiteRT has in float32, uint8 and int8.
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
    "conv in groups": grouped_conv,
    "conv transposed": transposed_conv((3, 4), (2, 2), "same", (22, 17)),
    "conv transposed valid": transposed_conv((2, 5), (3, 1), "valid", (33, 13)),
    "dense of rank 1": lambda b: b.dense(b.input(20), (20, 9)),
    "pad and conv": padded_conv(False, (2, 1)),
    "pad and depthwise": padded_conv(True, (1, 1)),
    "pad and strided depthwise": padded_conv(True, (2, 2)),
    "residual": residual(24, 0),
    "residual of more channels": residual(24, 4),
    "residual of few channels": residual(3, 2),
    "sub": lambda b: b.binary("Sub", b.input(2, 1, 9, 1), b.input(*IMAGE), "relu6"),
    "maximum": of_alike("MAXIMUM", IMAGE, (9, 1)),
    "minimum": of_alike("MINIMUM", (5,), IMAGE),
    "prelu": lambda b: b.op(
        "PRELU", [b.input(*IMAGE), random_constant(b, 1, 1, 5)], b.activations()
    ),
    "relu": unary("RELU"),
    "relu6": unary("RELU6"),
    "relu 0 to 1": unary("RELU_0_TO_1"),
    "relu -1 to 1": unary("RELU_N1_TO_1"),
    "leaky relu": unary("LEAKY_RELU", "LeakyRelu", alpha=0.3),
    "hard swish": unary("HARD_SWISH"),
    "tanh": with_fixed_range("TANH"),
    "l2 normalization": with_fixed_range("L2_NORMALIZATION", "L2Norm"),
    "sum": lambda b: b.op("SUM", [b.input(*IMAGE), b.integers([0, 3])], b.activations(), "Reducer"),
    "reduce max": moved("REDUCE_MAX", [1], kind="Reducer", keepDims=True),
    "reduce max of the last axis": moved("REDUCE_MAX", [-1], kind="Reducer"),
    "arg max": arg_max(-1, "int64", (3, 40, 21)),
    "arg max of rows": arg_max(1, "int32"),
    "reshape ignoring its input": reshape_ignoring_its_input,
    "squeeze": moved("SQUEEZE", shape=(1, 7, 1, 9), kind="Squeeze"),
    "squeeze one axis": moved("SQUEEZE", shape=(1, 7, 1, 9), kind="Squeeze", squeezeDims=[-2]),
    "expand dims": moved("EXPAND_DIMS", -2),
    "transpose to planes": moved("TRANSPOSE", [0, 3, 1, 2]),
    "transpose rows": moved("TRANSPOSE", [2, 1, 0, 3]),
    "slice": moved("SLICE", [1, 2, 0, 1], [1, -1, 4, 3]),
    "strided slice": strided_slice([0, -2, 1, 9], [9, 0, -1, -9], [1, -3, 2, -1]),
    "strided slice masked": strided_slice(
        [1, -4, 3], [0, 0, 0], [1, 1, 1], beginMask=4, endMask=6, shrinkAxisMask=1
    ),
    "strided slice with an ellipsis": strided_slice(
        [0, 0, -1], [0, 0, 0], [1, 1, 1], newAxisMask=1, ellipsisMask=2, shrinkAxisMask=4
    ),
    "split": parts("SPLIT", 3, lambda b, x: [b.integers(2), x], "Split", numSplits=3),
    "split unevenly": parts(
        "SPLIT_V",
        3,
        lambda b, x: [x, b.integers([2, -1, 5]), b.integers(-3)],
        "SplitV",
        numSplits=3,
    ),
    "unpack": parts("UNPACK", 5, lambda b, x: [x], "Unpack", num=5, axis=-1),
    "unpack the batch": parts("UNPACK", 2, lambda b, x: [x], "Unpack", num=2),
    "pack": of_alike("PACK", IMAGE, IMAGE, kind="Pack", valuesCount=2, axis=-1),
    "pad with a value": pad_with_a_value,
    "mirror pad": moved("MIRROR_PAD", [(0, 1), (2, 0), (8, 3), (1, 2)], kind="MirrorPad"),
    "mirror pad symmetric": moved(
        "MIRROR_PAD", [(2, 0), (0, 0), (1, 3), (0, 5)], kind="MirrorPad", mode=1
    ),
    "tile": moved("TILE", [2, 1, 3, 2]),
    "depth to space": moved(
        "DEPTH_TO_SPACE", shape=(2, 3, 4, 18), kind="DepthToSpace", blockSize=3
    ),
    "space to depth": moved("SPACE_TO_DEPTH", shape=(2, 6, 4, 3), kind="SpaceToDepth", blockSize=2),
    "space to batch": moved("SPACE_TO_BATCH_ND", [2, 3], [(1, 0), (1, 2)]),
    "batch to space": moved("BATCH_TO_SPACE_ND", [2, 3], [(1, 0), (1, 2)], shape=(12, 3, 4, 5)),
    "sequence to batch": moved("SPACE_TO_BATCH_ND", [4], [(1, 2)], shape=(2, 9, 5)),
    "batch to sequence": moved("BATCH_TO_SPACE_ND", [4], [(1, 2)], shape=(8, 3, 5)),
    "gather": moved("GATHER", [(8, 0), (3, 3)], kind="Gather", axis=-2),
    "gather nd": moved("GATHER_ND", [(1, 10), (0, 4), (1, 0)]),
    "nearest": nearest((22, 31)),
    "nearest corners": nearest((7, 17), alignCorners=True),
    "nearest centres": nearest((25, 4), halfPixelCenters=True),
}

FLOAT_CASES = {
    "div": lambda b: b.binary("Div", b.input(9, 1), b.input(*IMAGE), "relu6"),
    "squared difference": lambda b: b.op(
        "SQUARED_DIFFERENCE", [b.input(*IMAGE), b.input(9, 1)], b.activations()
    ),
    **{
        name.lower(): unary(name)
        for name in ["SQUARE", "SQRT", "RSQRT", "ABS", "NEG", "EXP", "LOG"]
    },
    "gated": gated,
    "integer arithmetic": integer_arithmetic,
    "casts": casts,
    "computed shape": computed_shape,
}
