"""The installed Python module."""

import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from core_support import NATIVE, Oracle, assert_matches
from tflite_builder import Builder

pytestmark = pytest.mark.slow

ROWS = np.linspace(-1, 1, 24).reshape(6, 4)
LABELS = [0, 0, 1, 1, 2, 2]


def dense(dtype="float32"):
    b = Builder(dtype)
    return b.finish(b.dense(b.input(1, 4), (4, 3)))


def difference():
    """Its signature lists the inputs in another order than the graph."""
    b = Builder("float32")
    left, right = b.input(2), b.input(2)
    output = b.binary("Sub", left, right)
    ports = [schema.TensorMapT("right", right), schema.TensorMapT("left", left)]
    b.model.signatureDefs = [
        schema.SignatureDefT(ports, [schema.TensorMapT("gap", output)], "main")
    ]
    return b.finish(output)


def test_ports_have_what_litert_reports(module):
    [port], [details] = module.load(dense("int8")).inputs, Oracle(dense("int8")).inputs
    assert (port.name, port.dtype, port.shape) == (details["name"], details["dtype"], (1, 4))
    assert (port.scale, port.zero_point) == details["quantization"]
    assert module.__version__ == (NATIVE / "VERSION").read_text().strip()


def test_inputs_go_by_position_or_by_signature_name(module):
    model = module.load(difference())
    assert [port.signature_name for port in model.inputs + model.outputs] == [
        "left",
        "right",
        "gap",
    ]
    assert model.run(right=[1.0, 2], left=[5.0, 5])[0].tolist() == [4, 3]
    assert model.run([5.0, 5], right=[1.0, 2])[0].tolist() == [4, 3]
    with pytest.raises(module.Error, match=r"are \['left', 'right'\], not \['lift'\]"):
        model.run(lift=[1.0, 2])


@pytest.mark.parametrize(
    "rows",
    [
        ROWS,
        ROWS.astype(">f4"),
        np.asfortranarray(ROWS),
        np.repeat(ROWS, 2, 1)[:, ::2],
        ROWS.tolist(),
    ],
    ids=["float64", "big-endian", "fortran", "strided", "list"],
)
def test_batch_in_any_layout_gives_what_litert_gives_for_each_row(module, rows):
    expected = np.concatenate([Oracle(dense()).run([np.float32([row])]) for row in ROWS])
    assert_matches(module.load(dense()).run(rows)[0], expected)


def test_quantised_model_takes_real_values_and_its_port_gives_them_back(module):
    model = module.load(dense("int8"))
    [port], [output] = model.inputs, model.outputs
    stored = np.int8(np.round(ROWS / port.scale) + port.zero_point)
    [result] = model.run(ROWS)
    np.testing.assert_array_equal(result, model.run(stored)[0])
    np.testing.assert_allclose(port.dequantize(stored), ROWS, atol=port.scale / 2)
    assert result.dtype == output.dtype
    with pytest.raises(module.Error, match="span -255 to 255"):
        model.run(ROWS * 255)


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.zeros((0, 4)), "extent below 1"),
        (np.zeros(4, complex), "does not hold real numbers"),
        (np.zeros(4, np.longdouble), "convert it to float32"),
        (["a"] * 4, "does not hold real numbers"),
        (np.zeros((1,) * 6), "rank 6"),
        (np.zeros(5), r"it is float64\[5\] but the model takes float32\[1, 4\]"),
    ],
)
def test_wrong_array_is_an_error(module, array, message):
    with pytest.raises(module.Error, match=message):
        module.load(dense()).run(array)


def test_wrong_file_or_option_is_an_error(module, tmp_path):
    with pytest.raises(module.Error, match="No such file"):
        module.load(tmp_path / "absent")
    with pytest.raises(module.Error, match="threads must be from 1 to 64"):
        module.load(dense(), threads=65)
    with pytest.raises(module.Error, match="no option 'epoch'"):
        module.train(ROWS, LABELS, epoch=3)


def test_results_are_the_caller_s_own_also_among_threads(module):
    model = module.load(dense())
    [expected] = model.run(ROWS)
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda n: model.run(ROWS[n % 6])[0], range(600)))
    np.testing.assert_array_equal(np.concatenate(results), np.tile(expected, (100, 1)))


def test_run_keeps_no_reference(module):
    model, row = module.load(dense()), np.float32(ROWS[:1])
    before = sys.getrefcount(row)
    [result] = model.run(row)
    assert (sys.getrefcount(row), sys.getrefcount(result)) == (before, sys.getrefcount(row))


def test_training_gives_the_file_that_the_command_gives(module, nncore):
    nncore.save("features.tflite", dense())
    data = [f"--input={nncore.save('x.npy', ROWS)}", f"--labels={nncore.save('y.npy', LABELS)}"]
    layers = ["fully_connected:units=4", "tanh", "fully_connected:units=3"]
    options = {"backbone": nncore.folder / "features.tflite", "epochs": 7, "rate": 0.05, "seed": 3}
    flags = [f"--{name}={value}" for name, value in options.items()]
    nncore("train", *data, *flags, *(f"--layer={layer}" for layer in layers), "--output=command")
    epochs = {}
    head = module.train(ROWS, LABELS, layers=layers, on_epoch=epochs.__setitem__, **options)
    head.save(nncore.folder / "module")
    saved = (nncore.folder / "module").read_bytes()
    assert saved == (nncore.folder / "command").read_bytes()
    assert list(epochs) == [1, 2, 3, 4, 5, 6, 7] and head.metrics == epochs[7]
    np.testing.assert_array_equal(module.load(saved).run(ROWS), head.run(ROWS))


def test_exception_in_a_callback_stops_the_training(module):
    def interrupt(epoch, metrics):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        module.train(ROWS, LABELS, epochs=10**9, on_epoch=interrupt)
