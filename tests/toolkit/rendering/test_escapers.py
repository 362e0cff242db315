"""Random text goes through each escaper, and the real reader must give it back."""

import json
import sys
import tempfile
from pathlib import Path

import tomli
from harness import run
from hypothesis import given, settings
from hypothesis import strategies as st

from buildkit.buildsystems.meson.options import introspect_options
from buildkit.render import escape

PIECES = [*" \t'\"\\$#%{}()[]*?;&|<>`~!,.:=-@aé", "%name", "%{_bindir}", "%(id)", "${HOME}", "$(x)"]
PIECES += ["%files", "%endif", "#DEBHELPER#", "%%", "\\n"]
line = st.lists(st.sampled_from(PIECES), max_size=10).map("".join)
lines = st.lists(line, min_size=1, max_size=6)
# As the config gives them: no space at the end of a line, and no blank line at either end.
blocks = lines.map(lambda some: "\n".join(["start", *map(str.rstrip, some), "end"]))
few = settings(max_examples=60)
PRINT = f"{sys.executable} -S -c 'import sys, json; print(json.dumps(sys.argv[1:]))'"


def query_spec(section, tag):
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", suffix=".spec") as spec:
        spec.write(f"Name: x\nVersion: 1\nRelease: 1\nSummary: x\nLicense: x\n{section}\n%files\n")
        spec.flush()
        return run("rpmspec", "-q", "--qf", f"%{{{tag}}}", spec.name).stdout


@few
@given(lines)
def test_a_word_reaches_a_command_through_make_and_the_shell(words):
    spelt = " ".join(escape.make(escape.shell(word)) for word in words)
    makefile = f"HASH := \\#\nWORDS = {spelt}\nall:\n\t@{PRINT} $(WORDS) {spelt}\n"
    assert json.loads(run("make", "-f", "-", input=makefile).stdout) == words * 2


@few
@given(lines)
def test_a_word_reaches_a_command_through_a_spec_and_the_shell(words):
    spelt = " \\\n".join(escape.spec(escape.shell(word)) for word in words)
    script = query_spec(f"%description\nx\n%post\n{PRINT} {spelt}", "POSTIN")
    assert json.loads(run("sh", "-c", script).stdout) == words


@few
@given(blocks)
def test_rpm_gives_a_description_back(text):
    described = query_spec(f"%description\n{escape.spec_block(text)}", "DESCRIPTION")
    assert described.replace(escape.ZERO_WIDTH_SPACE, "") == text


@few
@given(blocks)
def test_a_script_runs_unchanged_from_a_spec_and_shows_debhelper_no_marker(text):
    script = escape.script(f"cat <<'END'\n{text}\nEND")
    assert "#DEBHELPER#" not in script
    stored = query_spec(f"%description\nx\n%post\n{escape.spec(script)}", "POSTIN")
    assert run("sh", "-c", stored).stdout == f"{text}\n"


@settings(max_examples=20)
@given(blocks)
def test_dpkg_gives_a_description_back(text):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "debian").mkdir()
        Path(folder, "debian/changelog").write_text(
            "xx (1) a; urgency=low\n\n  * x\n\n -- X <x@x.org>  Thu, 29 Feb 2024 12:00:00 +0000\n"
        )
        Path(folder, "debian/control").write_text(
            "Source: xx\n\nPackage: xx\nArchitecture: all\n"
            f"Description: x\n{escape.deb822_block(escape.deb822_line(text))}\n",
            encoding="utf-8",
        )
        control = run("dpkg-gencontrol", "-O", "-Pdebian", cwd=folder).stdout
    shown = control.partition("Description: x\n")[2].splitlines()
    # A line that starts with a full stop is indented, since dpkg reserves that place.
    assert ["" if one == " ." else one[1:] for one in shown] == [
        " " * one.startswith(".") + one for one in text.split("\n")
    ]


@settings(max_examples=3)
@given(st.lists(line, min_size=60, max_size=60))
def test_meson_gives_a_string_back(texts):
    declarations = (
        f"option('o{n}', type: 'string', value: {escape.meson(text)})\n"
        for n, text in enumerate(texts)
    )
    options = introspect_options("meson_options.txt", "".join(declarations))
    assert [options[f"o{n}"].default for n in range(len(texts))] == texts


@given(st.dictionaries(st.text(), st.lists(st.text() | st.booleans() | st.integers(0, 9))))
def test_toml_gives_a_value_back(value):
    assert tomli.loads(f"x = {escape.toml(value)}") == {"x": value}


@given(line)
def test_a_workflow_string_opens_no_expression_of_its_own(text):
    value = json.loads(escape.workflow(f"${{{{ {text} }}}}"))
    assert value.replace("${{ '${{' }}", "<open>") == f"${{{{ {text} }}}}".replace("${{", "<open>")
