"""After any change, a warm tree gives the bytes of a build from nothing.

The changes come in a seeded order. BUILDKIT_TEST_SEEDS=1,2,3 tries other orders.
"""

import os
import random
import shutil

import pytest
from harness import DEB, Project, field, run

pytestmark = pytest.mark.slow


class Tiny(Project):
    """With a build dependency outside the project, and a few more things to change."""

    def __init__(self, home):
        super().__init__(home / "tiny", "tiny")
        self.outside = home / "outside"
        self.outside.mkdir()
        self.env["CPPFLAGS"] = f"-I{self.outside}"
        self.build_dependency(1)
        self.edit("meson.build", "'c',", "'c', 'cpp',")
        self.edit("meson.build", "'src/tiny.c',", "'src/tiny.c', 'src/more.cpp',")
        self.append("meson.build", "install_subdir('data', install_dir: 'share/tiny')")
        self.write("src/more.cpp", "#include <dep.h>\nint tiny_more() { return DEP + 100; }\n")
        for name in ("first", "second", "third"):
            self.write(f"data/{name}", name)
        self.append("buildkit.toml", "[packages.data]\n[meson.options]\nb_ndebug = 'true'")
        self.buildkit("render")
        self.commit()

    def build_dependency(self, number):
        """As a package would bring it: with an old time."""
        (self.outside / "dep.h").write_text(f"#define DEP {number}\n")
        os.utime(self.outside / "dep.h", (1e9, 1e9))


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
    tiny.buildkit("package")
    tiny.git("switch", "main")
    tiny.append("src/tiny.c", "int after_the_switch;")  # or it would all come from the cache


def updated_build_dependency(tiny):
    tiny.build_dependency(2)


CHANGES = [
    *(function_body, programs_body, only_a_test, new_exported_symbol, header),
    *(new_symbol_of_a_linked_library, new_linked_library, edit_with_the_same_time_and_size),
    *(file_added, header_that_hides_another, file_removed, file_renamed, file_made_executable),
    *(data_file_of_a_test, option_changed, option_dropped, cxxflags, version, description),
    *(git_branch, updated_build_dependency),
]


def from_nothing(tiny, home):
    """In another folder and without any cache."""
    shutil.rmtree(home, ignore_errors=True)
    ours = shutil.ignore_patterns(".buildkit", "dist")
    shutil.copytree(tiny.folder, home / "tiny", ignore=ours, symlinks=True)
    fresh = Project(home / "tiny")
    fresh.env = tiny.env | fresh.env
    fresh.buildkit("package", "--no-cache")
    return fresh.dist()


def assert_same(warm, cold, story):
    assert [name for name in {*warm, *cold} if warm.get(name) != cold.get(name)] == [], story


@pytest.mark.parametrize("seed", os.environ.get("BUILDKIT_TEST_SEEDS", "0").split(","))
def test_random_changes_give_the_bytes_of_a_build_from_nothing(tmp_path, seed):
    tiny, story = Tiny(tmp_path), []
    tiny.buildkit("package")
    for change in random.Random(seed).sample(CHANGES, len(CHANGES)):
        story.append(change.__name__)
        change(tiny)
        assert not any(variant["cached"] for variant in tiny.json("package")["variants"]), story
        assert_same(tiny.dist(), from_nothing(tiny, tmp_path / "fresh"), story)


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


def test_a_wrong_guess_of_what_changed_is_caught(tiny, tmp_path):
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
