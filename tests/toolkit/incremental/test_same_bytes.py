"""After any change, a warm tree gives the bytes of a build from nothing.

The changes come in a seeded order. BUILDKIT_TEST_SEEDS=1,2,3 tries other orders.
"""

import os
import random
import shutil

import pytest
from harness import DEB, Project, field, run

pytestmark = pytest.mark.slow


TRAITS = """
level = run_command('scripts/level', check: true).stdout().strip()
strings = custom_target(output: 'strings.txt', install: true, install_dir: 'share/tiny',
  command: [find_program('scripts/strings'), meson.current_source_dir(), '@OUTPUT@'])
traits = executable('tiny-traits', 'src/traits.c', 'src/blob.S', include_directories: 'src',
  c_args: '-DCONFIGURED=' + level, install: true,
  link_args: '-Wl,--dynamic-list=' + meson.current_source_dir() / 'src/exports')
configure_file(input: 'tests/expected.txt', output: 'scratch.txt', copy: true)
test('writes', find_program('tests/writes'), depends: traits, args: meson.current_source_dir())
"""
TRAITS_FILES = {
    "scripts/level": "#!/bin/sh\nsed -n 's/#define LEVEL //p' src/level.h\n",
    "scripts/strings": '#!/bin/sh\ngrep -h \'"\' "$1"/src/*.c >"$2"\n',
    # It fails if it finds anything of its last run, and then leaves as much as it can.
    "tests/writes": """#!/bin/sh -e
test ! -e result.txt -a ! -e "$1/data/litter" -a ! -e "$HOME/litter"
if grep -q used scratch.txt "$1/data/spoilt"; then exit 1; fi
./tiny-traits && test -s result.txt
echo used | tee -a "$1/data/litter" "$1/data/spoilt" "$HOME/litter"
if grep -q spoil "$1/tests/mode"; then echo used >>scratch.txt; fi
""",
    "tests/mode": "gentle\n",
    "data/spoilt": "fresh\n",
    "src/level.h": "#define LEVEL 1\n",
    "src/defs.inc": ".set BLOB, 1\n",
    "src/exports": "{ main; };\n",
    "src/blob.S": '.include "defs.inc"\n.data\n.global blob\nblob: .long BLOB\n'
    '.section .note.GNU-stack,"",%progbits\n',
    "src/traits.c": """#include <stdio.h>
#include "level.h"
extern int blob;
int main(void) { return fprintf(fopen("result.txt", "w"), "%d", blob + LEVEL + CONFIGURED) < 0; }
""",
    "README": "Nothing reads this.\n",
}


class Tiny(Project):
    """With a build dependency outside the project, and each trait that can make a result stale."""

    def __init__(self, home, cache=None):
        super().__init__(home / "tiny", "tiny", cache)
        self.outside, self.arguments = home / "outside", ("package",)
        for name in ("early", "late"):
            (self.outside / name).mkdir(parents=True)
        self.build_dependency(1)
        self.env["CPPFLAGS"] = f"-I{self.outside}/early -I{self.outside}/late"
        self.edit("meson.build", "'c',", "'c', 'cpp',")
        self.edit("meson.build", "'src/tiny.c',", "'src/tiny.c', 'src/more.cpp',")
        self.append("meson.build", f"install_subdir('data', install_dir: 'share/tiny'){TRAITS}")
        more = "#if __has_include(<dep.h>)\n#include <dep.h>\n#else\n#define DEP 0\n#endif\n"
        self.write("src/more.cpp", f"{more}int tiny_more() {{ return DEP + 100; }}\n")
        for name in ("first", "second", "third"):
            self.write(f"data/{name}", name)
        for path, text in TRAITS_FILES.items():
            self.write(path, text)
            (self / path).chmod(0o755 if text.startswith("#!") else 0o644)
        self.append("README", str(home))  # so that a lasting cache has no package yet
        self.append("buildkit.toml", "[packages.data]\n[meson.options]\nb_ndebug = 'true'")
        self.buildkit("render")
        self.commit()

    def build_dependency(self, number, folder="late"):
        """As a package would bring it: with an old time."""
        (self.outside / folder / "dep.h").write_text(f"#define DEP {number}\n")
        os.utime(self.outside / folder / "dep.h", (1e9, 1e9))


def function_body(tiny):
    tiny.edit("src/tiny.c", "return TINY_CHECKS;", "return TINY_CHECKS + 10;")


def programs_body(tiny):
    tiny.edit("src/main.c", "answer %d", "the answer %d")


def only_a_test(tiny):
    tiny.edit("tests/answer.c", "expected %d", "wanted %d")


def new_exported_symbol(tiny):
    tiny.append("src/tiny.c", "int tiny_new(void) { return 7; }")


def new_symbol_of_a_linked_library(tiny):
    tiny.append("src/more.cpp", "int* tiny_allocate() { return new int; }")


def new_linked_library(tiny):
    tiny.append("src/tiny.c", "#include <math.h>\ndouble tiny_wave(double x) { return sin(x); }")
    tiny.edit("meson.build", "c_args: flags,", "c_args: flags, link_args: '-lm',")


def header(tiny):
    tiny.append("include/tiny/tiny.h", "int tiny_later(void);")


def edit_with_the_same_time_and_size(tiny):
    before = (tiny / "src/more.cpp").stat()
    tiny.edit("src/more.cpp", "100", "200")
    os.utime(tiny / "src/more.cpp", ns=(before.st_atime_ns, before.st_mtime_ns))


def file_added(tiny):
    tiny.write("data/fourth", "new")


def header_that_hides_another(tiny):
    tiny.write("src/tiny/tiny.h", "#define TINY_HIDING\n" + tiny.read("include/tiny/tiny.h"))


def file_removed(tiny):
    (tiny / "data/first").unlink()


def file_renamed(tiny):
    (tiny / "data/second").rename(tiny / "data/renamed")


def file_made_executable(tiny):
    (tiny / "data/third").chmod(0o755)


def data_file_of_a_test(tiny):
    tiny.append("tests/expected.txt", "")


def option_changed(tiny):
    tiny.edit("buildkit.toml", "default = false", "default = true")


def option_dropped(tiny):
    tiny.edit("buildkit.toml", "b_ndebug = 'true'", "")


def cxxflags(tiny):
    tiny.env["CXXFLAGS"] = "-O1"


def version(tiny):
    for file in ("buildkit.toml", "meson.build"):
        tiny.edit(file, "1.0.0", "1.0.1")


def description(tiny):
    tiny.edit("buildkit.toml", "one answer", "just one answer")


def git_branch(tiny):
    tiny.commit()
    tiny.git("switch", "--create", "side")
    tiny.append("src/main.c", "int on_the_side;")
    tiny.commit()
    tiny.buildkit(*tiny.arguments)
    tiny.git("switch", "main")
    tiny.append("src/tiny.c", "int after_the_switch;")  # or it would all come from the cache


def updated_build_dependency(tiny):
    tiny.build_dependency(2, "early" if (tiny.outside / "early/dep.h").exists() else "late")


def outside_header_that_hides_another(tiny):
    tiny.build_dependency(3, "early")


def header_that_configuration_reads(tiny):
    tiny.write("src/level.h", "#define LEVEL 2\n")


def source_that_a_generator_reads(tiny):
    tiny.append("src/traits.c", 'const char *traits_text = "seen by the generator";')


def file_that_the_assembler_includes(tiny):
    tiny.write("src/defs.inc", ".set BLOB, 2\n")


def file_that_the_linker_reads(tiny):
    tiny.write("src/exports", "{ main; blob; };\n")


def file_that_nothing_reads(tiny):
    tiny.append("README", "Nor this.")


def a_test_that_spoils_a_configured_file(tiny):
    tiny.write("tests/mode", "spoil\n")
    tiny.buildkit(*tiny.arguments)
    tiny.write("tests/mode", "gentle again\n")


def hand_written_list_in_debian(tiny):
    tiny.write("debian/tiny-data.examples", "src/main.c\n")
    tiny.buildkit(*tiny.arguments)
    tiny.append("src/main.c", "// only an example has this")


def checkout_moved(tiny):
    tiny.folder = tiny.folder.rename(tiny.folder.with_name("moved"))
    tiny.append("src/tiny.c", "int after_the_move;")


def modes_and_times_changed(tiny):
    run("chmod", "-R", "g+w,o-r", tiny.folder)
    run("find", tiny.folder, "-exec", "touch", "-h", "-d", "2001-01-01", "{}", "+")
    tiny.append("src/tiny.c", "int after_the_touch;")


OF_THE_TRAITS = [
    *(header_that_configuration_reads, source_that_a_generator_reads, file_that_nothing_reads),
    *(file_that_the_assembler_includes, file_that_the_linker_reads, hand_written_list_in_debian),
    *(a_test_that_spoils_a_configured_file, checkout_moved, modes_and_times_changed),
]
IN_THE_PROJECT = [
    *(function_body, programs_body, only_a_test, new_exported_symbol, header),
    *(new_symbol_of_a_linked_library, new_linked_library, edit_with_the_same_time_and_size),
    *(file_added, header_that_hides_another, file_removed, file_renamed, file_made_executable),
    *(data_file_of_a_test, option_changed, option_dropped, cxxflags, version, description),
    *(git_branch, *OF_THE_TRAITS),
]
OUTSIDE = [updated_build_dependency, outside_header_that_hides_another]
SEEDS = os.environ.get("BUILDKIT_TEST_SEEDS", "0").split(",")


def from_nothing(tiny, home, arguments=("package",)):
    """In another folder, by one plain run of each format's tool."""
    shutil.rmtree(home, ignore_errors=True)
    ours = shutil.ignore_patterns(".buildkit", "dist")
    shutil.copytree(tiny.folder, home / "tiny", ignore=ours, symlinks=True)
    fresh = Project(home / "tiny")
    fresh.env = tiny.env
    fresh.buildkit(*arguments, "--no-cache")
    return fresh.dist()


def assert_same(warm, cold, story):
    assert [name for name in {*warm, *cold} if warm.get(name) != cold.get(name)] == [], story


def try_changes(tiny, changes, seed, home):
    story = []
    tiny.buildkit(*tiny.arguments)
    for change in random.Random(seed).sample(changes, len(changes)):
        story.append(change.__name__)
        change(tiny)
        assert not any(one["cached"] for one in tiny.json(*tiny.arguments)["variants"]), story
        assert_same(tiny.dist(), from_nothing(tiny, home / "fresh", tiny.arguments), story)


@pytest.mark.parametrize("seed", SEEDS)
def test_random_changes_give_the_bytes_of_a_build_from_nothing(tmp_path, seed):
    try_changes(Tiny(tmp_path), IN_THE_PROJECT + OUTSIDE, seed, tmp_path)


@pytest.mark.roots
@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(
    "changes",
    [
        pytest.param(OF_THE_TRAITS, id="traits"),
        pytest.param(IN_THE_PROJECT, id="all", marks=pytest.mark.thorough),
    ],
)
def test_so_do_random_changes_in_a_root(tmp_path, root_cache, changes, seed):
    tiny = Tiny(tmp_path, root_cache)
    tiny.edit("buildkit.toml", "[targets.ubuntu]", "[targets.debian]")
    tiny.arguments = ("package", "-t", "debian", "--root", "clean")
    try_changes(tiny, changes, seed, tmp_path)


def test_only_the_changed_deb_is_repacked(tiny):
    tiny.buildkit("package", "-t", "ubuntu")
    function_body(tiny)
    log = tiny.buildkit("package", "-t", "ubuntu", "-v").stderr
    assert "building package 'libtiny1'" in log and "building package 'tiny-tools'" not in log
    assert "meson setup" not in log and len(tiny.packages(DEB)) == 5


def test_dependencies_are_computed_again_only_if_the_linkage_changed(tiny):
    def package():
        log = tiny.buildkit("package", "-t", "ubuntu", "-v").stderr
        return " dh_shlibdeps" in log, field(tiny.packages(DEB)["libtiny1"], "Depends")

    tiny.append("src/tiny.c", '#include <stdio.h>\nvoid tiny_say(void) { puts("hello"); }')
    _, first = package()
    function_body(tiny)
    assert package() == (False, first) and "libc6" in first
    tiny.edit("src/tiny.c", 'puts("hello")', "extern int gettid(void); gettid()")
    computed, depends = package()
    assert computed and depends == "libc6 (>= 2.30)"


def test_what_an_install_script_reads_is_installed_anew(tiny, tmp_path):
    # meson's list of installed files does not show what a script does.
    script = 'install -D "$MESON_SOURCE_ROOT/src/tiny.c" "$DESTDIR/usr/share/tiny/tiny.c"'
    tiny.append("meson.build", f"meson.add_install_script('sh', '-c', '{script}')")
    tiny.append("buildkit.toml", "[packages.data]")
    tiny.buildkit("package")
    function_body(tiny)
    tiny.buildkit("package")
    assert_same(tiny.dist(), from_nothing(tiny, tmp_path / "fresh"), "a script")


def test_a_broken_test_yields_no_package_however_warm_the_tree(tiny):
    tiny.buildkit("package")
    good = tiny.dist()
    breaks = [("src/tiny.c", "+ 2", "+ 3"), ("tests/expected.txt", "42", "41")]
    for path, old, new in breaks:
        before = (tiny / path).stat()
        tiny.edit(path, old, new)
        os.utime(tiny / path, ns=(before.st_atime_ns, before.st_mtime_ns))
        for _ in range(2):
            variants = tiny.json("package", code=1)["variants"]
            assert [v["tests"]["failed"] for v in variants] == [1, 1] and not tiny.dist()
        tiny.edit(path, new, old)
    tiny.buildkit("package")
    assert tiny.dist() == good


def test_a_direct_build_sees_an_edit_that_keeps_its_time(tiny):
    tiny.buildkit("test")
    run("touch", "-r", "src/tiny.c", "stamp", cwd=tiny.folder)
    tiny.edit("src/tiny.c", "+ 2", "+ 3")
    run("touch", "-r", "stamp", "src/tiny.c", cwd=tiny.folder)
    assert "got 43" in tiny.buildkit("test", code=1).stderr
