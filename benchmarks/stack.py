"""After an edit at the bottom of three libraries: buildkit against a chain of sbuild.

Usage: python benchmarks/stack.py [ROUNDS]. It needs sbuild, and a range in /etc/subuid.
Both build in the same cached root, which sbuild gets as an uncompressed tarball.
"""

import itertools
import os
import shutil
import sys
import tempfile
from pathlib import Path

from toolkit.timing import (
    BUILDKIT,
    JOBS,
    commit,
    interleaved,
    print_header,
    print_row,
    run,
    seconds,
)

from buildkit.model.conditions import RELEASE, Variant
from buildkit.roots.choice import root_recipe
from buildkit.roots.host import host_arch, host_target
from buildkit.workspace.workspace import open_workspace

MEMBERS = ("low", "mid", "top")
FILES = 8  # in each library
HOST = host_target()


def write_member(folder: Path, below: str) -> None:
    name, parts = folder.name, [f"{folder.name}_{number}" for number in range(FILES)]
    needs = f'"lib{below}-dev"' if below else ""
    files = {
        "buildkit.toml": f"""[project]
name = "{name}"
version = "1.0.0"
summary = "Sample library"
license = "MIT"
maintainer = "Benchmark <benchmark@example.org>"
build-deps = [{needs}]
[packages.runtime]
soversion = 1
[packages.dev]
depends = [{needs}]
[targets.{HOST.distro_name}]
release = "{HOST.release}"
""",
        "meson.build": f"""project('{name}', 'c', version: '1.0.0')
library = shared_library('{name}', {[f"{part}.c" for part in parts]}, soversion: '1',
  dependencies: [{f"dependency('{below}')" if below else ""}], install: true)
install_headers('{name}.h')
import('pkgconfig').generate(library)
test('positive', executable('positive', 'test.c', link_with: library))
""",
        f"{name}.h": "".join(f"int {part}(void);\n" for part in parts),
        "test.c": f'#include "{name}.h"\nint main(void) {{ return {name}_0() < 1; }}\n',
    }
    for number, part in enumerate(parts):
        start, value = (f"#include <{below}.h>\n", f"{below}_{number}() + 1") if below else ("", 1)
        files[f"{part}.c"] = f"{start}int {part}(void) {{ return {value}; }}\n"
    folder.mkdir(parents=True)
    for path, text in files.items():
        (folder / path).write_text(text)


def prepare_sbuild(stack: Path, work: Path) -> None:
    low = open_workspace(stack / "low")
    variant = Variant(low.project.targets[HOST.distro_name], host_arch(), RELEASE)
    root = root_recipe(low.project, low.folder, variant, clean=False).folder
    run(["tar", "--create", "--file", work / "root.tar", "--directory", root, "."], work)
    (work / "ccache").mkdir()
    (work / "ccache").chmod(0o777)
    (work / "sbuildrc").write_text(f"""
$chroot_mode = 'unshare';
$run_lintian = 0; $run_autopkgtest = 0; $run_piuparts = 0; $clean_source = 0;
$apt_update = 0; $apt_upgrade = 0; $apt_distupgrade = 0;
$build_path = '/build/sample';
$core_depends = ['build-essential:native'];  # the rendered rules need no fakeroot
$unshare_bind_mounts = [{{ directory => '{work}/ccache', mountpoint => '/ccache' }}];
$build_environment = {{ CCACHE_DIR => '/ccache', CCACHE_UMASK => '000' }};
1;
""")


def sbuild_chain(stack: Path, work: Path) -> None:
    """Each member's debs lie beside its source, where the next one is given them."""
    shutil.rmtree(out := work / "out", ignore_errors=True)
    out.mkdir()
    for name in MEMBERS:
        tree = out / f"{name}-1.0.0"
        shutil.copytree(stack / name, tree, ignore=shutil.ignore_patterns(".buildkit", "dist"))
        run(["tar", "-czf", f"{name}_1.0.0.orig.tar.gz", "--exclude=debian", tree.name], out)
        extras = [f"--extra-package={deb}" for deb in out.glob("*.deb") if "dbgsym" not in deb.name]
        options = [f"--dist={HOST.codename}", f"--chroot={work}/root.tar", f"--jobs={JOBS}"]
        run(["sbuild", "--verbose", *options, *extras], tree, {"SBUILD_CONFIG": f"{work}/sbuildrc"})
    assert all(any(out.glob(f"lib{name}1_*.deb")) for name in MEMBERS)


def main(rounds: int) -> None:
    with tempfile.TemporaryDirectory(prefix="buildkit-stack-") as scratch:
        work, stack, values = Path(scratch), Path(scratch, "stack"), itertools.count(os.getpid())
        work.chmod(0o755)  # sbuild works as another user
        for name, below in zip(MEMBERS, ("", *MEMBERS), strict=False):
            write_member(stack / name, below)
        (stack / "buildkit.toml").write_text(f"[stack]\nmembers = {list(MEMBERS)}\n")
        run([*BUILDKIT, "package"], stack)
        commit(stack)
        prepare_sbuild(stack, work)
        sbuild_chain(stack, work)

        def edit() -> None:
            (stack / "low/low_0.c").write_text(f"int low_0(void) {{ return {next(values)}; }}\n")

        def by_buildkit() -> float:
            edit()
            return seconds(lambda: run([*BUILDKIT, "package"], stack))

        def by_sbuild() -> float:
            edit()
            return seconds(lambda: sbuild_chain(stack, work))

        medians = interleaved({"buildkit": by_buildkit, "sbuild": by_sbuild}, rounds)
    print_header("buildkit, s", "sbuild, s", "Ratio")
    ours, theirs = medians.values()
    print_row(f"{ours:.1f}", f"{theirs:.1f}", f"{theirs / ours:.1f}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 3)
