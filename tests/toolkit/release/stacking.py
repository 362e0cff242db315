"""A stack of small C libraries, each of which adds one to the sum of those below it."""

from harness import ARCH, FIXTURES, Project

LIBRARIES = {"top": ["mid"], "side": [], "mid": ["low"], "low": []}


def _member(folder, name, below, cache):
    project = Project(folder / name, cache=cache)
    needs = ", ".join(f'{{ deb = "lib{one}-dev", rpm = "pkgconfig({one})" }}' for one in below)
    arches = f'arch = ["{ARCH.name}", "aarch64"]'
    project.write(
        "buildkit.toml",
        f"""[project]
name = "{name}"
version = "1.0.0"
summary = "Adds one"
license = "MIT"
maintainer = "tiny developers <tiny@example.org>"
build-deps = [{needs}]
[packages.runtime]
soversion = 1
[packages.dev]
depends = [{needs}]
[targets.debian]
{arches}
[targets.tizen]
{arches}
""",
    )
    project.write("LICENSE", (FIXTURES / "tiny/LICENSE").read_text())
    project.write(
        "meson.build",
        f"""project('{name}', 'c', version: '1.0.0')
below = [{", ".join(f"dependency('{one}')" for one in below)}]
library = shared_library('{name}', '{name}.c', dependencies: below, soversion: '1', install: true)
install_headers('{name}.h')
import('pkgconfig').generate(library)
test('small', executable('small', 'small.c', link_with: library))
""",
    )
    includes = "".join(f"#include <{one}.h>\n" for one in below)
    total = " + ".join([*(f"{one}()" for one in below), "1"])
    project.write(f"{name}.h", f"int {name}(void);\n")
    project.write(f"{name}.c", f"{includes}int {name}(void) {{ return {total}; }}\n")
    # The cache outlasts a run of the tests, and must not have these packages yet.
    project.write(
        "small.c", f'// {folder}\n#include "{name}.h"\nint main(void) {{ return {name}() > 9; }}\n'
    )
    return project


def stack_of(folder, cache=None, libraries=LIBRARIES):
    stack = Project(folder / "a stack", cache=cache)
    stack.write("buildkit.toml", f"[stack]\nmembers = {list(libraries)}\n")
    stack.members = {n: _member(stack.folder, n, below, cache) for n, below in libraries.items()}
    return stack


def by_member(report, key):
    return {variant["member"]: variant[key] for variant in report["variants"]}
