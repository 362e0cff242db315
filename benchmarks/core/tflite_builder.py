"""Writes .tflite models with seeded random weights, for the benchmark and for tests/core."""

from collections.abc import Sequence
from typing import Any

import flatbuffers  # type: ignore[import-untyped]
import numpy as np
from ai_edge_litert import schema_py_generated as schema  # type: ignore[import-untyped]
from numpy.typing import NDArray

Pair = tuple[int, int]

ACTIVATIONS = {"none": 0, "relu": 1, "relu_n1_to_1": 2, "relu6": 3}
PADDINGS = {"same": 0, "valid": 1}


def serialize(model: Any) -> bytes:
    builder = flatbuffers.Builder(1024)
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    return bytes(builder.Output())


def random_array(rng: np.random.Generator, shape: Sequence[int], dtype: Any) -> NDArray[Any]:
    """Floats in [-1, 1], or integers over their whole range."""
    if np.dtype(dtype).kind == "f":
        return rng.uniform(-1, 1, shape).astype(dtype)
    limits = np.iinfo(dtype)
    return np.asarray(rng.integers(limits.min, limits.max, shape, dtype, endpoint=True))


class Builder:
    """A model whose activations have one type. Methods take and return tensor indices.

    Results are stored without a shape, as both runtimes work it out.
    """

    def __init__(self, dtype: str, seed: int = 0) -> None:
        self.dtype = dtype
        self.rng = np.random.default_rng(seed)
        self.graph = schema.SubGraphT(tensors=[], inputs=[], outputs=[], operators=[])
        self.model = schema.ModelT(
            version=3, operatorCodes=[], subgraphs=[self.graph], buffers=[schema.BufferT()]
        )

    def tensor(
        self,
        shape: Sequence[int] = (),
        dtype: str | None = None,
        scale: Any = None,
        zero_point: int = 0,
        axis: int = 0,
    ) -> int:
        dtype = dtype or self.dtype
        index = len(self.graph.tensors)
        tensor = schema.TensorT(
            shape=list(shape), type=getattr(schema.TensorType, dtype.upper()), name=f"t{index}"
        )
        if scale is not None and not dtype.startswith("float"):
            scales = np.atleast_1d(scale)
            tensor.quantization = schema.QuantizationParametersT(
                scale=list(scales), zeroPoint=[zero_point] * len(scales), quantizedDimension=axis
            )
        self.graph.tensors.append(tensor)
        return index

    def activations(self, shape: Sequence[int] = (), dtype: str | None = None) -> int:
        """A tensor that covers about [-2, 2], with its own scale and zero point."""
        middle = 128 if (dtype or self.dtype) == "uint8" else 0
        zero_point = middle + int(self.rng.integers(-20, 20))
        return self.tensor(shape, dtype, self.rng.uniform(0.012, 0.02), zero_point)

    def like(self, source: int) -> int:
        """A tensor quantised as `source` is."""
        index = self.tensor()
        self.graph.tensors[index].type = self.graph.tensors[source].type
        self.graph.tensors[index].quantization = self.graph.tensors[source].quantization
        return index

    def probabilities(self) -> int:
        return self.tensor(scale=1 / 256, zero_point=-128 if self.dtype == "int8" else 0)

    def input(self, *shape: int, dtype: str | None = None) -> int:
        self.graph.inputs.append(self.activations(shape, dtype))
        return int(self.graph.inputs[-1])

    def constant(self, values: NDArray[Any], **quantization: Any) -> int:
        index = self.tensor(values.shape, values.dtype.name, **quantization)
        self.graph.tensors[index].buffer = len(self.model.buffers)
        self.model.buffers.append(schema.BufferT(data=np.frombuffer(values.tobytes(), np.uint8)))
        return index

    def integers(self, values: Any) -> int:
        return self.constant(np.array(values, np.int32))

    def op(self, name: str, inputs: list[int], output: int, kind: str = "", **options: Any) -> int:
        self.operator(name, inputs, [output], kind, **options)
        return output

    def operator(
        self, name: str, inputs: list[int], outputs: list[int], kind: str = "", **options: Any
    ) -> Any:
        """A name that TFLite lacks is a custom operator's."""
        code = getattr(schema.BuiltinOperator, name, schema.BuiltinOperator.CUSTOM)
        operator = schema.OperatorT(len(self.model.operatorCodes), inputs, outputs)
        if kind:
            operator.builtinOptionsType = getattr(schema.BuiltinOptions, f"{kind}Options")
            operator.builtinOptions = getattr(schema, f"{kind}OptionsT")(**options)
        self.graph.operators.append(operator)
        opcode = schema.OperatorCodeT(deprecatedBuiltinCode=min(code, 127), builtinCode=code)
        if code == schema.BuiltinOperator.CUSTOM:
            opcode.customCode = name
        self.model.operatorCodes.append(opcode)
        return operator

    def moved(self, name: str, source: int, *lists: Any, kind: str = "", **options: Any) -> int:
        """An operator that keeps its input's quantisation, and takes constant integers."""
        inputs = [source, *map(self.integers, lists)]
        return self.op(name, inputs, self.like(source), kind, **options)

    def weights(self, source: int, shape: Sequence[int], axis: int, per_channel: bool) -> list[int]:
        """Weights and a bias that keep the result about as large as the input."""
        channels = shape[axis]
        size = np.sqrt(2 * channels / np.prod(shape))
        bias = self.rng.uniform(-0.3, 0.3, channels)
        if self.dtype == "float32":
            values = random_array(self.rng, shape, "float32") * np.float32(size)
            return [self.constant(values), self.constant(bias.astype(np.float32))]
        signed = self.dtype == "int8"
        scales = size / 127 * self.rng.uniform(0.5, 1, channels if signed and per_channel else 1)
        zero_point = 0 if signed else int(self.rng.integers(110, 146))
        values = np.maximum(random_array(self.rng, shape, self.dtype), -127 if signed else 0)
        bias_scales = scales * self.graph.tensors[source].quantization.scale[0]
        return [
            self.constant(values, scale=scales, zero_point=zero_point, axis=axis),
            self.constant((bias / bias_scales).astype(np.int32), scale=bias_scales),
        ]

    def conv(
        self,
        source: int,
        channels: Pair,
        size: Pair = (1, 1),
        stride: Pair = (1, 1),
        dilation: Pair = (1, 1),
        padding: str = "same",
        activation: str = "none",
        depthwise: bool = False,
    ) -> int:
        """`channels` are those of the input and of the output."""
        options = {
            **window(stride, padding, activation),
            "dilationHFactor": dilation[0],
            "dilationWFactor": dilation[1],
        }
        if depthwise:
            name, kind = "DEPTHWISE_CONV_2D", "DepthwiseConv2D"
            weights = self.weights(source, (1, *size, channels[1]), 3, per_channel=True)
            options["depthMultiplier"] = channels[1] // channels[0]
        else:
            name, kind = "CONV_2D", "Conv2D"
            weights = self.weights(source, (channels[1], *size, channels[0]), 0, per_channel=True)
        return self.op(name, [source, *weights], self.activations(), kind, **options)

    def dense(
        self,
        source: int,
        channels: Pair,
        activation: str = "none",
        keep_dims: bool = False,
        per_channel: bool = False,
    ) -> int:
        inputs = [source, *self.weights(source, channels[::-1], 0, per_channel)]
        options = {"fusedActivationFunction": ACTIVATIONS[activation], "keepNumDims": keep_dims}
        return self.op("FULLY_CONNECTED", inputs, self.activations(), "FullyConnected", **options)

    def pool(
        self,
        kind: str,
        source: int,
        size: Pair,
        stride: Pair,
        padding: str = "same",
        activation: str = "none",
    ) -> int:
        options = window(stride, padding, activation)
        options |= {"filterHeight": size[0], "filterWidth": size[1]}
        return self.op(f"{kind}_POOL_2D", [source], self.like(source), "Pool2D", **options)

    def binary(self, kind: str, left: int, right: int, activation: str = "none") -> int:
        options = {"fusedActivationFunction": ACTIVATIONS[activation]}
        return self.op(kind.upper(), [left, right], self.activations(), kind, **options)

    def mean(self, source: int, axes: Sequence[int], keep_dims: bool = False) -> int:
        inputs = [source, self.integers(axes)]
        return self.op("MEAN", inputs, self.activations(), "Reducer", keepDims=keep_dims)

    def reshape(self, source: int, *shape: int) -> int:
        return self.moved("RESHAPE", source, shape)

    def concatenate(self, sources: list[int], axis: int) -> int:
        if self.dtype == "int8":  # TFLite rescales only uint8.
            for source in sources:
                self.graph.tensors[source].quantization = self.graph.tensors[
                    sources[0]
                ].quantization
        return self.op("CONCATENATION", sources, self.like(sources[0]), "Concatenation", axis=axis)

    def pad(self, source: int, paddings: Sequence[Pair]) -> int:
        return self.moved("PAD", source, paddings)

    def resize(self, source: int, size: Pair, **options: bool) -> int:
        return self.moved("RESIZE_BILINEAR", source, size, kind="ResizeBilinear", **options)

    def softmax(self, source: int, beta: float = 1) -> int:
        return self.op("SOFTMAX", [source], self.probabilities(), "Softmax", beta=beta)

    def logistic(self, source: int) -> int:
        return self.op("LOGISTIC", [source], self.probabilities())

    def finish(self, *outputs: int) -> bytes:
        self.graph.outputs = list(outputs)
        return serialize(self.model)


def window(stride: Pair, padding: str, activation: str) -> dict[str, int]:
    return {
        "strideH": stride[0],
        "strideW": stride[1],
        "padding": PADDINGS[padding],
        "fusedActivationFunction": ACTIVATIONS[activation],
    }
