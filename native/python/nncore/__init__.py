"""Runs .tflite models on NumPy arrays, and trains a head on a frozen backbone."""

from __future__ import annotations

import math
import os
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _native
from ._native import Error

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

__all__ = ["Error", "Metrics", "Model", "Port", "load", "train"]
__version__ = _native.version()


@dataclass(frozen=True)
class Port:
    """An input or an output. The scale is 0 if it is not quantised."""

    name: str
    signature_name: str
    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    scale: float
    zero_point: int

    def dequantize(self, stored: ArrayLike) -> NDArray[np.float32]:
        """The real values of an array as this port stores it."""
        values = np.asarray(stored, np.float32)
        return (values - self.zero_point) * np.float32(self.scale) if self.scale else values


@dataclass(frozen=True)
class Metrics:
    """The accuracy is from 0 to 1, or None for a regression."""

    loss: float
    accuracy: float | None


class Model:
    """What `load` and `train` return. Threads that share one take turns."""

    def __init__(self, handle: object, metrics: Metrics | None = None) -> None:
        self._handle = handle
        self._lock = threading.Lock()
        inputs, outputs, self.has_state = _native.describe(handle)
        self.inputs, self.outputs = (
            tuple(Port(*fields) for fields in ports) for ports in (inputs, outputs)
        )
        self.metrics = metrics

    def run(self, /, *arrays: ArrayLike, **named: ArrayLike) -> list[NDArray[Any]]:
        """A new array for each output, as stored. Inputs go by position, or else by name."""
        inputs = self._in_order(arrays, named) if named else arrays
        with self._lock:
            return _native.run(self._handle, [_dense(array) for array in inputs])

    def reset(self) -> None:
        """Puts variables and LSTM states back to what they were after loading."""
        with self._lock:
            _native.reset(self._handle)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Saves a trained network, backbone included."""
        with self._lock:
            _native.save(self._handle, os.fsencode(path))

    def _in_order(
        self, arrays: Sequence[ArrayLike], named: dict[str, ArrayLike]
    ) -> Sequence[ArrayLike]:
        names = [port.signature_name or port.name for port in self.inputs[len(arrays) :]]
        if sorted(names) != sorted(named):
            raise Error(f"the inputs left to name are {names}, not {list(named)}")
        return [*arrays, *(named[name] for name in names)]


def load(
    source: str | os.PathLike[str] | bytes | bytearray | memoryview,
    *,
    threads: int | None = None,
    cut: str | int | None = None,
    state: str | None = None,
    kernels: str | None = None,
) -> Model:
    """A .tflite model or a saved network, from a path or from a file's content.

    To give a model with state many samples at once, set `state` to "keep" or "reset".
    """
    options = _options(threads=threads, cut=cut, state=state, kernels=kernels)
    if isinstance(source, (bytes, bytearray, memoryview)):
        return Model(_native.parse(bytes(source), options))
    return Model(_native.load(os.fsencode(source), options))


def train(
    inputs: ArrayLike,
    labels: ArrayLike,
    *,
    test: tuple[ArrayLike, ArrayLike] | None = None,
    layers: Sequence[str] = (),
    on_epoch: Callable[[int, Metrics], object] | None = None,
    **options: str | float | os.PathLike[str] | None,
) -> Model:
    """Trains a head. The options are those of `nncore train`, such as backbone, epochs and rate.

    The result's `metrics` is the score on `test`, or without one that of the last epoch.
    """

    def progress(epoch: int, loss: float, accuracy: float) -> None:
        if on_epoch:
            on_epoch(epoch, _metrics(loss, accuracy))

    if isinstance(layers, str):
        layers = [layers]
    if test is not None and len(test) != 2:
        raise Error("test should be a pair of inputs and labels")
    arrays = [_dense(array) for array in (inputs, labels, *(() if test is None else test))]
    pairs = [*_options(**options), *((b"layer", layer.encode()) for layer in layers)]
    handle, loss, accuracy = _native.train(arrays, pairs, progress)
    return Model(handle, _metrics(loss, accuracy))


def _dense(values: ArrayLike) -> NDArray[Any]:
    array = np.asarray(values, order="C")
    if array.dtype.kind not in "fiub":
        raise Error(f"an array of {array.dtype} does not hold real numbers")
    if array.dtype.isnative and array.flags.aligned:
        return array
    return array.astype(array.dtype.newbyteorder("="))


def _options(**values: object) -> list[tuple[bytes, bytes]]:
    return [
        (name.encode(), os.fsencode(value if isinstance(value, os.PathLike) else str(value)))
        for name, value in values.items()
        if value is not None
    ]


def _metrics(loss: float, accuracy: float) -> Metrics:
    return Metrics(loss, None if math.isnan(accuracy) else accuracy)
