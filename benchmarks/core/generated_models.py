"""Small networks with the shapes that public models avoid."""

from collections.abc import Callable
from random import Random

from ai_edge_litert.interpreter import Interpreter, OpResolverType  # type: ignore[import-untyped]
from tflite_builder import Builder


def odd_channels(b: Builder) -> int:
    x, depth = b.conv(b.input(1, 115, 87, 3), (3, 13), (3, 3), (2, 2), activation="relu6"), 13
    for wide, narrow, stride in [(53, 19, 2), (75, 19, 1), (101, 37, 2), (211, 37, 1)]:
        y = b.conv(x, (depth, wide), activation="relu6")
        y = b.conv(y, (wide, wide), (3, 3), (stride, stride), activation="relu6", depthwise=True)
        y = b.conv(y, (wide, narrow))
        x, depth = b.binary("Add", x, y) if stride == 1 else y, narrow
    return b.softmax(b.dense(b.mean(x, (1, 2)), (depth, 11)))


def large_kernels(b: Builder) -> int:
    x = b.conv(b.input(1, 90, 90, 3), (3, 20), (7, 7), (2, 2), activation="relu")
    x = b.conv(x, (20, 40), (5, 5), activation="relu", depthwise=True)
    x = b.conv(b.pool("MAX", x, (3, 3), (2, 2)), (40, 56), (5, 5), activation="relu")
    x = b.conv(x, (56, 56), (9, 9), depthwise=True)
    return b.conv(b.pool("AVERAGE", x, (2, 2), (2, 2)), (56, 30), (1, 7), padding="valid")


def dilated(b: Builder) -> int:
    x = b.pad(b.input(1, 65, 65, 4), [(0, 0), (1, 1), (1, 1), (0, 0)])
    x = b.conv(x, (4, 28), (3, 3), (2, 2), padding="valid", activation="relu")
    x = b.conv(x, (28, 28), (3, 3), dilation=(2, 2), activation="relu", depthwise=True)
    branches = [b.conv(x, (28, 20), (3, 3), dilation=(d, d), activation="relu") for d in (1, 3, 6)]
    x = b.conv(b.concatenate(branches, 3), (60, 21))
    return b.softmax(b.resize(x, (65, 65), alignCorners=True))


def batched(b: Builder) -> int:
    x = b.conv(b.input(5, 28, 28, 1), (1, 24), (3, 3), activation="relu")
    x = b.conv(b.pool("MAX", x, (2, 2), (2, 2)), (24, 72), (3, 3), activation="relu")
    gate = b.conv(b.mean(x, (1, 2), keep_dims=True), (72, 18), activation="relu")
    x = b.binary("Mul", x, b.logistic(b.conv(gate, (18, 72))))
    x = b.reshape(b.pool("AVERAGE", x, (2, 2), (2, 2)), 5, 7 * 7 * 72)
    return b.softmax(b.dense(b.dense(x, (7 * 7 * 72, 100), "relu"), (100, 10)))


def drawn(b: Builder) -> int:
    """Shapes drawn at random. Tune nothing to them, or else change the seed."""
    draw = Random(1)
    x = b.input(draw.randint(2, 3), draw.randint(60, 100), draw.randint(60, 100), 3)
    depth = draw.randint(9, 40)
    x = b.conv(x, (3, depth), (draw.randint(2, 7), draw.randint(2, 7)), (2, 2), activation="relu")
    for stride in (1, 2, 1, 2, 1):
        wide, narrow = draw.randint(30, 200), draw.randint(9, 90)
        size, gap = draw.choice([3, 5, 7]), draw.randint(1, 3 if stride == 1 else 1)
        x = b.conv(x, (depth, wide), draw.choice([(1, 1), (3, 3)]), activation="relu6")
        x = b.conv(x, (wide, wide), (size, size), (stride, stride), (gap, gap), depthwise=True)
        x, depth = b.conv(b.binary("Mul", x, b.logistic(x)), (wide, narrow)), narrow
    return b.softmax(b.dense(b.mean(x, (1, 2)), (depth, draw.randint(5, 500))))


def build(network: Callable[[Builder], int], dtype: str) -> bytes:
    """With the shape of every tensor, as a converter writes it and XNNPACK needs it."""
    b = Builder(dtype)
    output = network(b)
    interpreter = Interpreter(
        model_content=b.finish(output), experimental_op_resolver_type=OpResolverType.BUILTIN_REF
    )
    interpreter.allocate_tensors()
    for details in interpreter.get_tensor_details()[: len(b.graph.tensors)]:
        b.graph.tensors[details["index"]].shape = details["shape"]
    return b.finish(output)


def generated_models() -> dict[str, bytes]:
    return {
        f"{network.__name__}_{dtype}": build(network, dtype)
        for dtype in ("int8", "uint8", "float32")
        for network in (odd_channels, large_kernels, dilated, batched, drawn)
    }
