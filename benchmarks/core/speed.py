"""Times nncore against LiteRT, interleaved, and prints every figure."""

import argparse
import ctypes
import importlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import timeit
from collections.abc import Callable, Iterable
from dataclasses import astuple, dataclass
from functools import partial
from math import inf
from pathlib import Path
from statistics import geometric_mean, median
from time import perf_counter
from typing import Any

import ai_edge_litert  # type: ignore[import-untyped]
import numpy as np
from ai_edge_litert.interpreter import Interpreter, OpResolverType  # type: ignore[import-untyped]
from generated_models import build, generated_models
from tflite_builder import random_array

NATIVE = Path(__file__).parents[2] / "native"
SECONDS = 0.02  # For each contender in each round.
SHORTEST = 5  # Microseconds. A model that takes LiteRT less is left out of the means.
RESTARTS = 3  # As many as `nncore bench` makes.
# Prints LiteRT's time to load and run in a new process, leaving out Python's start and the import.
LITERT_STARTUP = """
import sys, time
from ai_edge_litert.interpreter import Interpreter, OpResolverType
resolver = OpResolverType[sys.argv[2]]
start = time.perf_counter()
interpreter = Interpreter(sys.argv[1], num_threads=1, experimental_op_resolver_type=resolver)
interpreter.allocate_tensors()
for index in sys.argv[3:]:
    interpreter.tensor(int(index))().fill(0)
interpreter.invoke()
print((time.perf_counter() - start) * 1e6)
"""


@dataclass(frozen=True)
class Times:
    """The least seen, in microseconds."""

    run: float
    startup: float  # Load and first run, in a new process.
    restart: float  # The same, repeated in a process that has done it before.

    @staticmethod
    def best(all_times: Iterable["Times"]) -> "Times":
        return Times(*map(min, zip(*map(astuple, all_times), strict=True)))


@dataclass(frozen=True)
class Result:
    model: str
    quantised: bool
    times: dict[str, Times]

    @property
    def litert(self) -> Times:
        return Times.best([self.times["xnnpack"], self.times["built-in"]])

    @property
    def speedup(self) -> float:
        return self.litert.run / self.times["nncore"].run

    @property
    def thread_speedup(self) -> float:
        return self.times["nncore"].run / self.times["two threads"].run

    @property
    def startup_speedup(self) -> float:
        return self.litert.startup / self.times["nncore"].startup

    @property
    def restart_speedup(self) -> float:
        return self.litert.restart / self.times["nncore"].restart


def microseconds(body: Callable[[], object]) -> float:
    start = perf_counter()
    body()
    return (perf_counter() - start) * 1e6


def time_litert(model: Path, resolver: Any, call_overhead: float = 0) -> Times:
    interpreters = []
    # Inputs of wide integers are indices, which must be in range.
    inputs = Interpreter(str(model)).get_input_details()
    indices = [given["index"] for given in inputs if given["dtype"] == np.int32]

    def start() -> None:
        interpreter = Interpreter(str(model), num_threads=1, experimental_op_resolver_type=resolver)
        interpreter.allocate_tensors()
        for index in indices:
            interpreter.tensor(index)().fill(0)
        interpreter.invoke()
        interpreters.append(interpreter)

    try:
        start()
    except RuntimeError:  # Only XNNPACK has MediaPipe's custom operator.
        return Times(inf, inf, inf)
    command = [sys.executable, "-c", LITERT_STARTUP, str(model), resolver.name, *map(str, indices)]
    startup = float(subprocess.run(command, capture_output=True, check=True).stdout)
    restarts = []
    for _ in range(RESTARTS):
        interpreters.clear()
        restarts.append(microseconds(start))
    [interpreter] = interpreters
    for given in inputs:
        values = random_array(np.random.default_rng(0), given["shape"], given["dtype"])
        if given["index"] not in indices:
            interpreter.set_tensor(given["index"], values)
    runs: list[float] = []
    end = perf_counter() + SECONDS
    while len(runs) < 3 or perf_counter() < end:
        runs.append(microseconds(interpreter.invoke))
    return Times(min(runs) - call_overhead, startup, min(restarts))


def idle_model() -> bytes:
    return build(lambda b: b.reshape(b.input(1), 1), "float32")


def call_overhead(folder: Path) -> float:
    """What Python adds to each of LiteRT's runs: the time of a model that does next to nothing."""
    model = folder / "nothing.tflite"
    model.write_bytes(idle_model())
    resolver = OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    return Times.best(time_litert(model, resolver) for _ in range(5)).run


def ask(nncore: Path, *arguments: str | Path) -> Any:
    return json.loads(subprocess.check_output([nncore, *arguments, "--json"]))


def time_nncore(model: Path, nncore: Path, kernels: str, threads: int = 1) -> Times:
    options = [f"--seconds={SECONDS}", f"--kernels={kernels}", f"--threads={threads}"]
    answer = ask(nncore, "bench", model, *options)
    return Times(answer["min_us"], answer["startup_us"], answer["restart_us"])


def measure(
    models: list[Path], nncore: Path, contenders: dict[str, Callable[[Path], Times]], rounds: int
) -> list[Result]:
    """Each round visits every model, so that a slow spell of the machine spoils no model's best."""
    seen: dict[Path, dict[str, list[Times]]] = {model: {} for model in models}
    for _ in range(rounds):
        for model in models:
            for name, contender in contenders.items():
                seen[model].setdefault(name, []).append(contender(model))
    return [
        Result(
            model.stem,
            ask(nncore, "info", model)["inputs"][0]["type"] in ("int8", "uint8"),
            {name: Times.best(times) for name, times in seen[model].items()},
        )
        for model in models
    ]


def print_table(header: list[str], rows: Iterable[list[str]]) -> None:
    for row in [header, ["---"] + ["--:"] * (len(header) - 1), *rows]:
        print("|", " | ".join(row), "|")
    print()


def figure(value: float) -> str:
    if value == inf:
        return "fails"
    return f"{value:,.{0 if value >= 100 else 1 if value >= 10 else 2}f}"


def print_models(results: list[Result]) -> None:
    def row(result: Result) -> list[str]:
        return [
            result.model,
            *(figure(result.times[name].run) for name in ("xnnpack", "built-in", "nncore")),
            f"{result.speedup:.2f}",
            f"{result.thread_speedup:.2f}",
            f"{figure(result.times['nncore'].startup)} ({result.startup_speedup:.1f})",
            f"{figure(result.times['nncore'].restart)} ({result.restart_speedup:.1f})",
        ]

    header = ["XNNPACK", "Built-in", "nncore", "Speed-up", "Two threads", "Start", "Restart"]
    print_table(["Model", *header], map(row, results))


def print_summary(groups: dict[str, list[Result]]) -> None:
    def row(name: str, results: list[Result]) -> list[str]:
        speedups = [result.speedup for result in results]
        return [
            name,
            str(len(results)),
            *(f"{of(speedups):.2f}" for of in (geometric_mean, median, min)),
            f"{geometric_mean(result.startup_speedup for result in results):.2f}",
            f"{geometric_mean(result.restart_speedup for result in results):.2f}",
        ]

    parts = {
        f"{group}, {kind}": [
            result
            for result in results
            if result.quantised == (kind == "quantised") and result.litert.run > SHORTEST
        ]
        for group, results in groups.items()
        for kind in ("quantised", "float")
    }
    header = ["Speed-up", "Models", "Geometric mean", "Median", "Least", "Start", "Restart"]
    print_table(header, (row(name, results) for name, results in parts.items() if results))


def print_sizes(build_folder: Path, scratch: Path) -> None:
    stripped = scratch / "stripped.so"
    subprocess.run(["strip", "-o", stripped, build_folder / "src/libnncore.so"], check=True)
    theirs = Path(ai_edge_litert.__file__).with_name("libLiteRt.so")
    ours, litert = (path.stat().st_size / 1e6 for path in (stripped, theirs))
    print(f"Stripped library: {ours:.2f} MB (LiteRT {ai_edge_litert.__version__}: {litert:.1f} MB)")


def print_python_overhead(build_folder: Path, scratch: Path) -> None:
    """The whole time of a call, on a model that takes no step."""
    package = shutil.copytree(NATIVE / "python/nncore", scratch / "python/nncore")
    [extension] = build_folder.glob("python/_native*.so")
    (package / extension.name).symlink_to(extension.resolve())
    ctypes.CDLL(str(build_folder / "src/libnncore.so"))
    sys.path.insert(0, str(package.parent))
    model = importlib.import_module("nncore").load(idle_model())
    value = np.zeros(1, np.float32)
    least = min(timeit.repeat(lambda: model.run(value), number=1000, repeat=50)) * 1000
    print(f"A call from Python: {least:.2f} microseconds")


def rerun_on_older_cpu(kernels: str, scratch: Path) -> None:
    source, library = Path(__file__).with_name("hide_avx512.c"), scratch / "hide_avx512.so"
    keep_vnni = f"-DKEEP_VNNI={int(kernels == 'avx-vnni')}"
    subprocess.run(["cc", "-shared", "-fPIC", keep_vnni, source, "-o", library], check=True)
    env = {**os.environ, "LD_PRELOAD": str(library)}
    sys.exit(subprocess.call([sys.executable, *sys.argv, "--hidden"], env=env))


def main(scratch: Path) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, help="a finished meson build (default: make one)")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--cpu", choices=["avx2", "avx-vnni"], help="hide later extensions")
    parser.add_argument("--hidden", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.cpu and not arguments.hidden:
        rerun_on_older_cpu(arguments.cpu, scratch)
    folder = arguments.build or scratch / "build"
    if not arguments.build:
        setup = ["meson", "setup", folder, NATIVE, "-Denable-python=true"]
        subprocess.run(setup, check=True, stdout=2)
        subprocess.run(["ninja", "-C", folder], check=True, stdout=2)
    nncore = folder / "cli/nncore"

    groups: dict[str, list[Path]] = {}
    if data := os.environ.get("NNCORE_TEST_DATA"):
        groups["Public"] = sorted(Path(data).glob("*models/*.tflite"))
        if not groups["Public"]:
            parser.error(f"NNCORE_TEST_DATA: no .tflite file in {data}/models")
    else:
        print("NNCORE_TEST_DATA is not set, so the public models are left out.\n")
    for name, content in generated_models().items():
        (scratch / f"{name}.tflite").write_bytes(content)
        groups.setdefault("Generated", []).append(scratch / f"{name}.tflite")

    kernels = arguments.cpu or ask(nncore, "info")["kernels"][0]
    litert = partial(time_litert, call_overhead=call_overhead(scratch))
    ours = partial(time_nncore, nncore=nncore, kernels=kernels)
    contenders: dict[str, Callable[[Path], Times]] = {
        "xnnpack": partial(litert, resolver=OpResolverType.AUTO),
        "built-in": partial(litert, resolver=OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES),
        "nncore": ours,
        "two threads": partial(ours, threads=2),
    }
    results = {
        group: measure(models, nncore, contenders, arguments.rounds)
        for group, models in groups.items()
    }
    print(f"With the {kernels} kernels; times are in microseconds.\n")
    print_summary(results)
    for group in results.values():
        print_models(group)
    print_sizes(folder, scratch)
    print_python_overhead(folder, scratch)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
