"""A test may print without end. Its results are still read, in little memory."""

import json
import tempfile
import tracemalloc
from pathlib import Path
from unittest import mock

import msgspec
from hypothesis import given
from hypothesis import strategies as st

from buildkit.buildsystems import long_logs, test_output


@given(
    st.lists(st.dictionaries(st.text(max_size=3), st.text('"\\\nnu\0é😀', max_size=8)), max_size=3)
)
def test_short_strings_stay_whole_wherever_a_block_ends(documents):
    with tempfile.TemporaryDirectory() as folder, mock.patch.object(long_logs, "_BLOCK", 7):
        (log := Path(folder, "log")).write_text("".join(f"{json.dumps(d)}\n" for d in documents))
        assert [*map(json.loads, long_logs.abridged_lines(log))] == documents


def test_cases_in_the_middle_of_a_long_output_are_counted(tmp_path):
    noise = 'a "line" of noise\\\n' * 200_000
    cases = [
        f"[ RUN      ] A.{word}\nwhy\n[ {word} ] A.{word} (1 ms)\n" for word in ("OK", "FAILED")
    ]
    output = noise + noise.join(cases) + noise + "x" * 5_000_000
    run = {"name": "a", "result": "FAIL", "duration": 1, "stdout": output}
    (log := tmp_path / "log").write_text(json.dumps(run) + "\n")
    tracemalloc.start()
    (line,) = long_logs.abridged_lines(log)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    results = test_output.results_of(msgspec.json.decode(line, type=test_output.TestRun), False)
    assert [(r.case, r.status, r.output) for r in results] == [
        ("A.OK", "passed", ""),
        ("A.FAILED", "failed", "why"),
    ]
    assert peak < len(output) / 2
