"""The installed command, library and headers, as a user meets them."""

import base64
import io
import json
import re
import shlex
import sys
from pathlib import Path

import numpy as np
import pytest
from core_support import NATIVE, call
from tflite_builder import Builder

pytestmark = pytest.mark.slow

IMAGE = np.linspace(-1, 1, 48, dtype=np.float32).reshape(1, 4, 4, 3)
CXX = ["c++", "-std=c++17"]
RUN = ["run", "model.tflite", "--input=x.npy", "--output=y.npy"]
TRAIN = ["train", "--input=x.npy", "--labels=y.npy", "--output=head.nncore"]


def small_model():
    b = Builder("float32")
    x = b.conv(b.input(*IMAGE.shape), (3, 8), (3, 3), (2, 2), activation="relu")
    return b.finish(b.dense(x, (32, 6)))


def npy(array, version=None):
    file = io.BytesIO()
    np.lib.format.write_array(file, array, version)
    return file.getvalue()


@pytest.fixture
def images(nncore):
    """Saves a backbone, and 30 images of five classes with their labels."""
    rng = np.random.default_rng(0)
    labels = np.arange(30) % 5
    centres = rng.uniform(-1, 1, (5, *IMAGE.shape[1:]))
    images = (centres[labels] + rng.normal(0, 0.01, (30, *IMAGE.shape[1:]))).astype(np.float32)
    nncore.save("features.tflite", small_model())
    nncore.save("x.npy", images)
    nncore.save("y.npy", labels)
    return images


@pytest.fixture
def compile_with(prefix, tmp_path):
    """Knows only what is installed."""
    env = {"PKG_CONFIG_PATH": str(prefix / "lib/pkgconfig")}
    query = ["--cflags", "--libs", f"--define-variable=prefix={prefix}", "nncore"]
    flags = shlex.split(call("pkg-config", *query, env=env).stdout)
    return lambda *command: call(*command, "-Wall", "-Wextra", "-Werror", *flags, cwd=tmp_path)


def example_in_the_manual(language):
    manual = (NATIVE.parent / "docs/nncore.md").read_text()
    return re.search(rf"```{language}\n(.*?)```", manual, re.DOTALL)[1]


def test_only_the_library_headers_command_and_module_are_installed(prefix):
    files = {str(path.relative_to(prefix)) for path in prefix.rglob("*") if not path.is_dir()}
    files = {name for name in files if "-packages/nncore/" not in name}
    assert files == {
        "bin/nncore",
        "share/man/man1/nncore.1",
        "lib/pkgconfig/nncore.pc",
        "lib/libnncore.so",
        "lib/libnncore.so.0",
        "lib/libnncore.so." + (NATIVE / "VERSION").read_text().strip(),
        *(f"include/nncore/{header.name}" for header in (NATIVE / "include/nncore").iterdir()),
    }


def test_library_exports_only_what_the_headers_declare(prefix):
    headers = "".join(path.read_text() for path in (prefix / "include/nncore").iterdir())
    symbols = call("nm", "-DCj", "--defined-only", prefix / "lib/libnncore.so").stdout.splitlines()
    assert "nncore::build_info()" in symbols
    for symbol in (symbol for symbol in symbols if not symbol.startswith("nncore_")):
        name = re.match(r"(?:[a-z ]+ for )?nncore::(\w+)", symbol)
        assert name and re.search(rf"NNCORE_API .*\b{name[1]}\b", headers), symbol
        assert "::Impl::" not in symbol


def test_symbols_file_lists_the_c_api_and_dpkg_agrees(prefix, tmp_path):
    library, listed = prefix / "lib/libnncore.so.0", NATIVE / "libnncore0.symbols"
    exported = call("nm", "-Dj", "--defined-only", library).stdout.split()
    declared = re.findall(r"\b(nncore_\w+)\(", (prefix / "include/nncore/c_api.h").read_text())
    names = re.findall(r"^ (\w+)@Base ", listed.read_text(), re.MULTILINE)
    assert {name for name in exported if not name.startswith("_Z")} == set(names) == set(declared)
    options = ["-plibnncore0", "-v99", "-c4", f"-P{tmp_path}", f"-O{tmp_path}/symbols"]
    call("dpkg-gensymbols", *options, f"-e{library}", f"-I{listed}", cwd=tmp_path)


def test_stripped_library_is_under_one_and_a_half_megabytes(prefix, tmp_path):
    call("strip", "-o", tmp_path / "stripped", prefix / "lib/libnncore.so")
    assert (tmp_path / "stripped").stat().st_size < 1.5e6


def test_custom_layer_builds_against_the_installed_headers(nncore, compile_with):
    compile_with(*CXX, "-shared", "-fPIC", NATIVE / "examples/pow_layer.cpp", "-o", "pow.so")
    x = np.linspace(0.1, 2, 40, dtype=np.float32)[:, None]
    nncore.save("x.npy", x)
    nncore.save("y.npy", 3 * x**1.5 - 1)
    layers = ["--layer=pow:exponent=1.5", "--layer=fully_connected:units=1"]
    nncore(
        *TRAIN, "--plugin=pow.so", *layers, "--loss=squared-error", "--optimizer=sgd", "--rate=.2"
    )
    result = nncore.run("head.nncore", [np.float32([[4]])], "--plugin=pow.so")
    assert result.item() == pytest.approx(23, abs=0.01)
    assert "layer 0 (pow): this type is not registered" in nncore.error("info", "head.nncore")


def test_program_in_the_manual_runs(nncore, compile_with, images):
    compile_with(*CXX, nncore.save("main.cpp", example_in_the_manual("cpp").encode()))
    call("./a.out", env=nncore.env, cwd=nncore.folder)
    assert np.load(nncore.folder / "first.npy").shape == (1, 6)
    assert list(nncore.run("head.nncore", [images[:5]]).argmax(1)) == [0, 1, 2, 3, 4]


def test_c_program_in_the_manual_runs(nncore, compile_with):
    source = nncore.save("main.c", example_in_the_manual("c").encode())
    compile_with("cc", "-std=c99", "-pedantic", source)
    refusal = call("./a.out", env=nncore.env, cwd=nncore.folder, status=1).stderr
    assert "model.tflite: No such file" in refusal
    b = Builder("float32")
    expected = nncore.run(b.finish(b.dense(b.input(1, 4), (4, 1))), [np.float32([1, 2, 3, 4])])
    printed = call("./a.out", env=nncore.env, cwd=nncore.folder).stdout
    assert float(printed) == pytest.approx(expected.item(), abs=1e-5)


@pytest.mark.usefixtures("images")
def test_python_program_in_the_manual_runs(nncore, module):
    env = {**nncore.env, "PYTHONPATH": str(Path(module.__file__).parents[1])}
    call(sys.executable, "-B", "-c", example_in_the_manual("python"), env=env, cwd=nncore.folder)
    assert nncore.json("info", "head.nncore")["outputs"][0]["shape"] == [1, 5]


def test_train_shows_progress_and_saves_the_backbone_too(nncore, images):
    log = nncore(*TRAIN, "--backbone=features.tflite", "--cut=t3").stdout
    losses = re.findall(r"^epoch \d+/100 +loss (\S+) +accuracy \S+%$", log, re.MULTILINE)
    assert len(losses) > 10 and float(losses[-1]) < float(losses[0]) / 2
    (nncore.folder / "features.tflite").unlink()
    assert nncore.json("info", "head.nncore")["steps"][0]["output"]["shape"] == [1, 2, 2, 8]
    assert list(nncore.run("head.nncore", [images[:5]]).argmax(1)) == [0, 1, 2, 3, 4]


def test_training_gives_the_same_file_on_any_number_of_threads(nncore, images):
    def trained(*options):
        nncore(*TRAIN, "--layer=fully_connected:units=5", "--batch=7", "--epochs=5", *options)
        return (nncore.folder / "head.nncore").read_bytes()

    assert trained() == trained("--threads=3") != trained("--seed=1")


def test_network_saved_in_format_1_still_opens(nncore):
    """Release 0.1.0 fitted it to y = 3x + 2. Never save it anew."""
    saved = base64.b64decode(
        "CAAAAE5OQ07Q////AQAAABwAAAAQAAAABAAAAAEAAAAkAAAAAQAAAAEAAAAHAAAAZmxvYXQzMgAMABQABAAIAAwA"
        "EAAMAAAALAAAABwAAAAMAAAABAAAAAAAAAACAAAARAAAACQAAAACAAAAgAAAAFQAAAAPAAAAZnVsbHlfY29ubmVj"
        "dGVkAKT///8QAAAABAAAAAEAAAAAAABAAQAAAAEAAADA////EAAAAAQAAAABAAAA//8/QAIAAAABAAAAAQAAAOD/"
        "//8QAAAABAAAAAEAAAAxAAAABQAAAHVuaXRzAAAACAAMAAQACAAIAAAAFAAAAAQAAAAFAAAAemVyb3MAAAAEAAAA"
        "aW5pdAAAAAA="
    )
    assert nncore.run(saved, [np.float32([[10]])]).item() == pytest.approx(32)


def test_failed_training_keeps_the_earlier_result(nncore, images):
    nncore.save("head.nncore", b"earlier")
    nncore.save("x.npy", images * np.nan)
    assert "the input of sample 0 has NaN" in nncore.error(*TRAIN)
    assert (nncore.folder / "head.nncore").read_bytes() == b"earlier"


def test_training_stops_before_it_starts_on_a_tflite_name_or_a_wrong_test_label(nncore, images):
    named = nncore(*TRAIN[:-1], "--output=head.tflite", status=1)
    assert "name it head.nncore" in named.stderr and not named.stdout
    test = ["--test-input=x.npy", f"--test-labels={nncore.save('test.npy', np.arange(30))}"]
    tested = nncore(*TRAIN, *test, status=1)
    assert "test data: label 5 is not one of" in tested.stderr and not tested.stdout
    assert not list(nncore.folder.glob("head.*"))


def test_quantised_backbone_learns_from_real_values_and_one_hot_booleans(nncore, images):
    b = Builder("int8")
    nncore.save("features.tflite", b.finish(b.conv(b.input(*IMAGE.shape), (3, 8))))
    nncore.save("x.npy", images.astype(float))
    nncore.save("y.npy", np.eye(5, dtype=bool)[np.arange(30) % 5])
    nncore(*TRAIN, "--backbone=features.tflite")
    assert list(nncore.run("head.nncore", [images[:5]]).argmax(1)) == [0, 1, 2, 3, 4]
    assert nncore.run("head.nncore", [images[3]]).argmax(1) == [3]


def test_info_lists_a_refused_model_and_shows_where_to_cut_it(nncore):
    b = Builder("float32")
    features = b.logistic(b.input(1, 4))
    spectrum = b.op("RFFT2D", [features], b.tensor([1, 3], "complex64"))
    model = nncore.save("model.tflite", b.finish(b.op("MyOwn", [spectrum], b.tensor())))
    refused = nncore("info", model, status=1)
    assert "unsupported operators: MyOwn, RFFT2D" in refused.stderr
    assert re.search(r"^input +0 +float32\[1, 4\] +t0$", refused.stdout, re.MULTILINE)
    assert re.search(r"^RFFT2D \(unsupported\) +2 +complex64\[1, 3\]", refused.stdout, re.MULTILINE)
    operators = json.loads(nncore("info", model, "--json", status=1).stdout)["operators"]
    assert [operator["supported"] for operator in operators] == [True, False, False]
    cut = operators[0]["outputs"][0]["index"]
    assert nncore.json("info", model, f"--cut={cut}")["outputs"][0]["shape"] == [1, 4]


def test_profile_is_a_trace_that_names_each_kernel(nncore, kernel_sets):
    nncore.run(small_model(), [IMAGE], "--profile=trace.json")
    conv, dense = json.loads((nncore.folder / "trace.json").read_text())["traceEvents"]
    assert (conv["name"], conv["ph"], dense["name"]) == ("CONV_2D", "X", "FULLY_CONNECTED")
    assert 0 < conv["ts"] + conv["dur"] <= dense["ts"] + 1e-6
    assert conv["args"]["Kernel"] == f"{kernel_sets[0]} convolution"
    assert conv["args"]["Bias 0"] == {"Shape": [8], "DataType": "float32", "Num Dims": 1}


def test_bench_reports_its_times(nncore):
    model = nncore.save("a model.tflite", small_model())
    times = nncore.json("bench", model, "--seconds=0.01", "--threads=2")
    assert 0 < times["min_us"] <= times["median_us"]
    assert min(times["startup_us"], times["restart_us"]) > times["min_us"]
    assert times["threads"] == 2


@pytest.mark.parametrize(
    "saved",
    [
        npy(np.asfortranarray(IMAGE)),
        npy(IMAGE, (2, 0)),
        npy(IMAGE, (3, 0)),
        npy(IMAGE.astype(float)),
        npy(IMAGE[0]),
    ],
    ids=["fortran", "version 2", "version 3", "float64", "no batch axis"],
)
def test_every_way_that_numpy_saves_an_array_gives_one_result(nncore, saved):
    expected = nncore.run(small_model(), [IMAGE])
    nncore.save("x.npy", saved)
    nncore(*RUN)
    np.testing.assert_array_equal(np.load(nncore.folder / "y.npy"), expected)


WRONG_FILES = {
    "dtype '>f4' is not supported": ("x.npy", npy(IMAGE.astype(">f4"))),
    "or a batch of those: transpose it": ("x.npy", npy(IMAGE.transpose(0, 3, 1, 2))),
    "is int8 but the model takes float32: convert it": ("x.npy", npy(IMAGE.astype(np.int8))),
    "needs 192 bytes but the file has 191": ("x.npy", npy(IMAGE)[:-1]),
    "has an extent below 1": ("x.npy", npy(IMAGE[:0])),
    "x.npy: not a .npy file": ("x.npy", b"1,2,3\r\n"),
    "model.tflite: the file is empty": ("model.tflite", b""),
    "model.tflite: not a .tflite model": ("model.tflite", npy(IMAGE)),
    "truncated or corrupt": ("model.tflite", small_model()[:-200]),
}


@pytest.mark.parametrize("message", WRONG_FILES)
def test_wrong_file_is_named_and_nothing_is_written(nncore, message):
    nncore.save("model.tflite", small_model())
    nncore.save("x.npy", IMAGE)
    nncore.save(*WRONG_FILES[message])
    assert message in nncore.error(*RUN)
    assert not (nncore.folder / "y.npy").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "a command is missing"),
        (["run"], "MODEL is missing"),
        (["info", "--jsno"], "unknown option --jsno"),
        (["bench", "model.tflite", "--threads=0"], "an integer from 1 to 64"),
        (["bench", "model.tflite", "--kernels=mmx"], "should be one of:"),
        (RUN[:-1], "needs 1 --output, not 0"),
    ],
)
def test_wrong_command_line_has_its_own_status(nncore, arguments, message):
    nncore.save("model.tflite", small_model())
    assert message in nncore.error(*arguments, status=2)
