"""A file that is damaged, or not what its place suggests, gives an error that names the cause."""

import pytest
from harness import ARCH

from buildkit.errors import BuildkitError
from buildkit.system.inputs import Inputs
from buildkit.workspace.workspace import compile_workspace

ENTRY = "tiny ({}) unstable; urgency=low\n\n  * A change.\n\n -- A <a@example.org>  {}\n\n"
DATE = "Thu, 29 Feb 2024 12:00:00 +0000"
NEWEST = ENTRY.format("1.0.0-1", DATE)


def skip_lists(project, pattern):
    project.append("buildkit.toml", f'[[tests.skip]]\nfile = "{pattern}"\nreason = "Listed"')
    return [
        skip.value.pattern for skip in compile_workspace(Inputs(project.folder)).project.tests.skips
    ]


def test_only_files_that_say_where_they_apply_are_skip_lists(tiny):
    name = "lists/a.skip.armv7l-linux"
    for path in (name, f"{name}~", f"{name}.orig", f"{name} (copy)", "lists/README", "lists/old/x"):
        tiny.write(path, "A.b\n")
    assert skip_lists(tiny, "lists/*") == [name]


def test_a_list_of_another_name_needs_its_whole_path(tiny):
    tiny.write("lists/slow.txt", "A.b\n")
    assert skip_lists(tiny, "lists/slow.txt") == ["lists/slow.txt"]
    with pytest.raises(BuildkitError, match="no file called <name>"):
        skip_lists(tiny, "lists/*")


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le"])
def test_a_skip_list_in_another_encoding_is_refused(tiny, encoding):
    (tiny / f"a.skip.{ARCH.name}-linux").write_text("A.b\r\n", encoding)
    with pytest.raises(BuildkitError, match="UTF-8"):
        skip_lists(tiny, "a.skip.*")


@pytest.mark.parametrize(
    ("rest", "words"),
    [
        (ENTRY.format("0.9-1", DATE).replace(" -- ", "-- "), "changelog:11: expected"),
        (ENTRY.format("0.9-1", DATE).replace("(", ""), "changelog:7: expected"),
        ("tiny (0.9-1) unstable; urgency=low\n\n  * Cut short.\n", "the entry 0.9-1 has no"),
    ],
)
def test_a_malformed_entry_does_not_end_the_history_in_silence(tiny, rest, words):
    tiny.write("debian/changelog", NEWEST + rest)
    assert words in tiny.buildkit("render", code=2).stderr


@pytest.mark.parametrize("end", ["Old Changelog:\nfree text", "Local variables:\nmode: x\nEnd:"])
def test_what_dpkg_takes_for_the_end_ends_it(tiny, end):
    tiny.write("debian/changelog", NEWEST + ENTRY.format("0.9-1", DATE) + end)
    tiny.buildkit("render")
    assert " - 0.9-1\n" in tiny.read("packaging/tiny.spec")


def test_absurd_input_gives_no_traceback(tiny):
    tiny.write("buildkit.lock", "[" * 100_000)
    assert "buildkit.lock is not a record" in tiny.buildkit("render", code=3).stderr
    tiny.edit("buildkit.toml", "[options]", f"epoch = {'9' * 5000}\n[options]")
    assert "buildkit.toml" in tiny.buildkit("render", code=2).stderr
