"""The consumer as users of CMake build it: through the packages' config files."""

import posixpath
import re
import shlex
from collections.abc import Iterable
from functools import partial

from buildkit.buildsystems.consumer import Way
from buildkit.model.conditions import Variant
from buildkit.model.paths import Layout
from buildkit.roots.bubblewrap import EMULATOR
from buildkit.roots.host import host_arch

_CONFIG = re.compile(r"(.+?)(?:Config|-config)\.cmake")
# Every target that the files bring is linked, so that one which leads nowhere shows.
_PROJECT = """\
cmake_minimum_required(VERSION 3.16)
project(consumer C CXX)
foreach(name IN LISTS PACKAGES)
  find_package(${name} CONFIG REQUIRED)
  string(TOUPPER ${name} upper)
  link_libraries(${${name}_LIBRARIES} ${${upper}_LIBRARIES})
  include_directories(${${name}_INCLUDE_DIRS} ${${upper}_INCLUDE_DIRS})
endforeach()
get_directory_property(targets IMPORTED_TARGETS)
foreach(target IN LISTS targets)
  get_target_property(type ${target} TYPE)
  if(NOT type MATCHES "EXECUTABLE|MODULE")
    link_libraries(${target})
  endif()
endforeach()
add_link_options(-Wl,--no-as-needed)
foreach(language c cpp)
  add_executable(${language} consumer.${language})
  add_library(headers-${language} OBJECT consumer.${language})
  target_compile_options(headers-${language} PRIVATE -H)
endforeach()
"""


def find_package(variant: Variant, paths: Iterable[str], cross_file: str) -> Way:
    configs = {found[1]: p for p in paths if (found := _CONFIG.fullmatch(posixpath.basename(p)))}
    compilation = partial(_compilation, variant, configs, cross_file)
    emulator = "" if variant.arch == host_arch() else EMULATOR
    return Way(
        "find_package",
        [posixpath.basename(file) for file in configs.values()],
        partial(compilation, "headers-"),
        lambda source: f"{compilation('', source)}\nLD_BIND_NOW=1 {emulator} build/$built",
        ["cmake"],
    )


def _compilation(
    variant: Variant, found: dict[str, str], cross_file: str, prefix: str, source: str
) -> str:
    """Builds the target of this prefix, and sets $built to its name. `found` has the configs."""
    arch, libdir = variant.arch, Layout.of(variant).folder("libdir")
    command = ["cmake", "-S.", "-Bbuild", "-Wno-dev", f"-DPACKAGES={';'.join(found)}"]
    lines = ["set -e", "mkdir -p /build/find-package", "cd /build/find-package"]
    lines += [f"cp {shlex.quote(source)} consumer.{ending}" for ending in ("c", "cpp")]
    if not variant.target.distro.multiarch:  # the root's own libdir is another
        command += [f"-D{name}_DIR={posixpath.dirname(file)}" for name, file in found.items()]
        command.append(f"-DCMAKE_LIBRARY_PATH={libdir}")
        lines.append(f"export PKG_CONFIG_PATH={libdir}/pkgconfig LIBRARY_PATH={libdir}")
        lines.append(f"export LD_LIBRARY_PATH={libdir}")
    files = {"CMakeLists.txt": _PROJECT}
    if arch != host_arch():
        files["cross.cmake"] = cross_file
        command.append("-DCMAKE_TOOLCHAIN_FILE=cross.cmake")
    writes = [f"printf %s {shlex.quote(text)} >{name}" for name, text in files.items()]
    lines += [
        "if [ ! -e build/Makefile ]; then",
        *writes,
        f"{shlex.join(command)} >/dev/null",
        "fi",
    ]
    # A header's name does not tell its language. Only the last try shows its errors.
    build = f"make -s -B -C build {prefix}$built"
    as_c = f"{{ built=c; {build} >said 2>&1 && cat said; }} || " if source.endswith(".c") else ""
    return "\n".join([*lines, f"{as_c}{{ built=cpp; {build}; }}"])
