"""A result is reused only if all that it came from is known and unchanged."""

import os
import shutil
import sys

import pytest
from harness import DEB, RPM, Project, run, unpack

pytestmark = pytest.mark.slow
TIZEN = ("package", "-t", "tizen")


def shell_test(project, script):
    project.append("meson.build", f"test('own', find_program('sh'), args: ['-c', '{script}'])")


def says(project, variant=RPM):
    """What the packaged program prints."""
    tree = project.folder.parent / "unpacked"
    shutil.rmtree(tree, ignore_errors=True)
    unpack(project.packages(variant).values(), tree)
    env = {"LD_LIBRARY_PATH": ":".join(str(file.parent) for file in tree.rglob("libtiny.so.1"))}
    return run(tree / "usr/bin/tiny", env=env).stdout


def stages(project, *arguments):
    said = project.buildkit(*arguments).stderr
    return [line.partition("] ")[2] for line in said.splitlines() if ": " not in line]


@pytest.fixture
def sdk(tiny, tmp_path):
    """A header outside the project, which the program prints."""
    (header := tmp_path / "sdk/sdk.h").parent.mkdir()
    header.write_text('#define SDK "old"\n')
    tiny.env["CPPFLAGS"] = f"-I{header.parent}"
    tiny.write("src/main.c", "#include <stdio.h>\n#include <sdk.h>\nint main() { puts(SDK); }\n")
    return header


@pytest.mark.parametrize("verb", [("test",), TIZEN])
def test_a_test_cannot_pass_on_what_its_last_run_wrote(tiny, verb):
    program = '#include <stdio.h>\nint main() { return !fopen("result", "w"); }\n'
    tiny.write("src/main.c", program)
    shell_test(tiny, "./tiny && test -e result")
    tiny.buildkit(*verb)
    tiny.edit("src/main.c", "result", "reslut")
    assert "1 test failed: " in tiny.buildkit(*verb, code=1).stderr


@pytest.mark.parametrize("flags", [(), ("--no-cache",)])
def test_what_a_test_writes_is_never_packaged(tiny, flags):
    shell_test(tiny, "echo spoilt | tee ../include/tiny/tiny.h ../include/tiny/new.h ../LICENSE")
    tiny.buildkit("package", *flags)
    for variant in (DEB, RPM):
        tree = unpack(tiny.packages(variant).values(), tiny.folder.parent / variant)
        files = (file for file in tree.rglob("*") if file.is_file())
        assert [file.name for file in files if b"spoilt" in file.read_bytes()] == []


def test_an_edit_costs_only_the_stages_that_read_the_file(tiny):
    tiny.write("README", "one")
    tiny.buildkit("package")
    for path, wanted in {
        "README": ["test"],
        "tests/expected.txt": ["test"],
        "tests/answer.c": ["test"],
        "tiny.1": ["install", "pack", "test"],
        "meson.build": ["configure", "test"],
    }.items():
        tiny.append(path, "")
        ran = stages(tiny, "package", "-t", "ubuntu")
        assert [name for name in ran if name not in ("stage", "compile", "done")] == wanted, path


def test_a_size_that_configuration_asked_for_is_not_stale(tiny):
    tiny.write("model", "1")
    size = "'-DSIZE=@0@'.format(import('fs').size('model'))"
    tiny.edit("meson.build", "'src/main.c',", f"'src/main.c', c_args: {size},")
    tiny.write("src/main.c", '#include <stdio.h>\nint main() { printf("%d", SIZE); }\n')
    tiny.buildkit(*TIZEN)
    tiny.write("model", "123")
    tiny.buildkit(*TIZEN)
    assert says(tiny) == "3"


def test_a_generators_side_output_does_not_outlive_it(tiny):
    writer = '#include <stdio.h>\nint main() { fopen("main.h", "w"); fopen("side.h", "w"); }\n'
    tiny.write("writer.c", writer)
    target = "custom_target(output: 'main.h', command: executable('writer', 'writer.c'))"
    tiny.edit("meson.build", "'src/main.c',", f"'src/main.c', {target},")
    tiny.edit("src/main.c", "#include", '#include "side.h"\n#include')
    tiny.buildkit("build")
    tiny.edit("writer.c", "side.h", "other.h")
    assert "side.h was not found" in tiny.buildkit("build", code=1).stderr


def test_a_generator_that_gives_the_same_again_rebuilds_nothing(tiny):
    target = "custom_target(output: 'made.h', command: ['echo', '// made'], capture: true)"
    tiny.edit("meson.build", "'src/main.c',", f"'src/main.c', {target},")
    tiny.edit("src/main.c", "#include", '#include "made.h"\n#include')
    tiny.buildkit("build")
    tiny.append("tests/answer.c", "int more;")
    log = tiny.buildkit("build", "-v").stderr
    assert "// made" in log and "tests/answer.c" in log and "src/main.c" not in log


@pytest.mark.parametrize("extended", [False, True])
def test_what_an_assembler_includes_from_outside_is_not_stale(tiny, tmp_path, extended):
    if extended:  # then one run of rpmbuild does it all
        tiny.edit("buildkit.toml", "[options]", 'templates = "own"\n[options]')
        tiny.write("own/rpm/spec.j2", '{% extends "buildkit/rpm/spec.j2" %}')
    included = tmp_path / "value.inc"
    assembly = f'.data; .global value; value:; .include \\"{included}\\"; .text'
    program = f'asm("{assembly}"); extern int value;\nint main() {{ printf("%d", value); }}\n'
    tiny.write("src/main.c", f"#include <stdio.h>\n{program}")
    for number in "12":
        included.write_text(f".long {number}\n")
        tiny.buildkit(*TIZEN)
        assert says(tiny) == number


def test_a_header_that_changes_during_the_run_counts_as_it_was_read(tiny, sdk):
    shell_test(tiny, f"sed -i s/old/new/ {sdk}")
    tiny.buildkit(*TIZEN)
    assert says(tiny) == "old\n"
    tiny.buildkit(*TIZEN)
    assert says(tiny) == "new\n"


def test_so_does_one_that_changes_during_the_compile(tiny, sdk):
    edit = f"['sh', '-c', 'sed -i s/old/new/ {sdk}; touch late']"
    tiny.edit("meson.build", "executable('tiny',", "program = executable('tiny',")
    after = "depends: program, build_by_default: true"
    tiny.append("meson.build", f"custom_target(output: 'late', command: {edit}, {after})")
    tiny.buildkit(*TIZEN)
    assert says(tiny) == "old\n"
    tiny.buildkit(*TIZEN)
    assert says(tiny) == "new\n"


def test_an_outside_header_that_only_configuration_reads_counts(tiny, sdk):
    level = "meson.get_compiler('c').get_define('SDK', prefix: '#include <sdk.h>')"
    tiny.edit("meson.build", "'src/main.c',", f"'src/main.c', c_args: '-DSEEN=' + {level},")
    tiny.write("src/main.c", "#include <stdio.h>\nint main() { puts(SEEN); }\n")
    tiny.buildkit(*TIZEN)
    sdk.write_text('#define SDK "new"\n')
    tiny.buildkit(*TIZEN)
    assert says(tiny) == "new\n"


def test_an_outside_library_that_the_linker_finds_by_name_counts(tiny, tmp_path):
    arguments = f"link_args: ['-L{tmp_path}', '-lsdk'],"
    tiny.edit("meson.build", "'src/main.c',", f"'src/main.c', {arguments}")
    tiny.write(
        "src/main.c", '#include <stdio.h>\nextern int sdk; int main() { printf("%d", sdk); }'
    )
    for number in "12":
        script = f"echo 'int sdk = {number};' | cc -xc -c -osdk.o - && ar rc libsdk.a sdk.o"
        run("sh", "-c", script, cwd=tmp_path)
        tiny.buildkit(*TIZEN)
        assert says(tiny) == number


def test_a_new_mode_is_not_lost_over_a_failed_run(tiny):
    tiny.buildkit(*TIZEN)
    (tiny / "include/tiny/tiny.h").chmod(0o755)
    tiny.append("src/main.c", "oops")
    tiny.buildkit(*TIZEN, code=1)
    tiny.edit("src/main.c", "oops\n", "")
    tiny.buildkit(*TIZEN)
    tree = unpack(tiny.packages(RPM).values(), tiny.folder.parent / "unpacked")
    assert os.access(tree / "usr/include/tiny/tiny.h", os.X_OK)


def test_where_reads_cannot_be_observed_the_work_is_done_again(tiny):
    # In a user namespace of its own, the limit on watches is the test's to set.
    blind = 'echo 0 >/proc/sys/user/max_inotify_instances && exec "$@"'
    tiny.command = ("unshare", "--map-root-user", "sh", "-c", blind, "sh", *tiny.command)
    tiny.buildkit("build")
    assert "configure" not in stages(tiny, "build")
    tiny.append("src/main.c", "// more")
    assert "configure" in stages(tiny, "build")


def test_a_failed_run_without_the_cache_removes_the_cached_pass(tiny, tmp_path):
    shell_test(tiny, f"cd {tmp_path} && test ! -e broken")
    tiny.buildkit(*TIZEN)
    (tmp_path / "broken").touch()
    tiny.buildkit(*TIZEN, "--no-cache", code=1)
    tiny.buildkit(*TIZEN, code=1)
    (tmp_path / "broken").unlink()
    tiny.buildkit(*TIZEN, "--no-cache")
    assert tiny.json(*TIZEN)["variants"][0]["cached"]


def test_a_copied_checkout_never_works_in_its_originals_folder(tmp_path):
    first = Project(tmp_path / "a b", "tiny")
    first.buildkit(*TIZEN)
    staged = (first / f".buildkit/{RPM}/package").resolve()
    shutil.copytree(first.folder, tmp_path / "c d", symlinks=True)
    second = Project(tmp_path / "c d")
    second.edit("src/main.c", "answer %d", "copy %d")
    second.buildkit(*TIZEN)
    assert "copy" in says(second) and "copy" not in (staged / "tree/src/main.c").read_text()
    second.buildkit("clean")
    assert staged.exists()
    first.buildkit("clean")
    assert not staged.exists()


def test_damaged_state_gives_the_right_packages(tiny):
    tiny.buildkit(*TIZEN)
    for number, pattern in enumerate(("package/tree/obj-rpm/meson-info/*", "package/kept/**/*")):
        for file in (tiny / ".buildkit" / RPM).glob(pattern):
            if file.is_file():
                os.truncate(file, 10)
        for file in ("hashes.json", f"{RPM}/last-key"):
            tiny.write(f".buildkit/{file}", "[" * 100_000)
        tiny.write("src/main.c", f'#include <stdio.h>\nint main() {{ puts("{number}"); }}\n')
        tiny.buildkit(*TIZEN)
        assert says(tiny) == f"{number}\n"


def test_a_user_without_a_home_is_told_what_to_set(tiny):
    nobody = ("unshare", "--user", "--map-user=54321", "env", "-u", "HOME", "-u", "XDG_CACHE_HOME")
    tiny.command = (*nobody, sys.executable, "-m", "buildkit")
    tiny.buildkit("build")
    assert (
        "BUILDKIT_CACHE_DIR"
        in tiny.buildkit("build", env={"BUILDKIT_CACHE_DIR": ""}, code=2).stderr
    )
