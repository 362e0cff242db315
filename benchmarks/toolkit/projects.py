"""The projects that the benchmarks package."""

import random
import shutil
from pathlib import Path
from typing import NamedTuple

REPOSITORY = Path(__file__).parents[2]

_CONFIG = """\
[project]
name = "sample"
version = "1.0.0"
summary = "Generated library"
license = "MIT"
maintainer = "sample developers <sample@example.org>"

[packages.runtime]
soversion = 1
[packages.dev]
[packages.tools]
"""
_UNIT = """\
#include <algorithm>
#include <map>
#include <numeric>
#include <string>
#include <vector>

#include "sample/sample.h"

double sample::part{number}(int size) {{
  std::vector<double> values(size);
  std::iota(values.begin(), values.end(), {start});
  std::map<std::string, double> named;
  for (double value : values) named[std::to_string(value * {factor})] += value;
  std::stable_sort(values.begin(), values.end(), std::greater<>());
  return values.front() + named.size();
}}
"""
_MESON = """\
project('sample', 'cpp', version: '1.0.0', default_options: ['cpp_std=c++17'])
headers = include_directories('include')
library = shared_library('sample', {sources}, include_directories: headers,
  version: '1.0.0', soversion: '1', install: true)
sample = declare_dependency(link_with: library, include_directories: headers)
install_subdir('include/sample', install_dir: get_option('includedir'))
import('pkgconfig').generate(library)
executable('sample', 'main.cpp', dependencies: sample, install: true)
test('parts', executable('test-parts', 'main.cpp', dependencies: sample))
"""
_CMAKE = """\
cmake_minimum_required(VERSION 3.22)
project(sample VERSION 1.0.0 LANGUAGES CXX)
include(GNUInstallDirs)
file(GLOB sources src/*.cpp)
add_library(sample SHARED ${sources})
set_target_properties(sample PROPERTIES VERSION 1.0.0 SOVERSION 1)
target_include_directories(sample PUBLIC include)
link_libraries(sample)
add_executable(sample-tool main.cpp)
add_executable(test-parts main.cpp)
enable_testing()
add_test(parts test-parts)
install(TARGETS sample LIBRARY COMPONENT runtime NAMELINK_COMPONENT dev)
install(DIRECTORY include/sample TYPE INCLUDE COMPONENT dev)
install(TARGETS sample-tool COMPONENT tools)
set(CPACK_GENERATOR DEB RPM)
set(CPACK_PACKAGE_CONTACT sample@example.org)
foreach(format DEB RPM)
  set(CPACK_${format}_COMPONENT_INSTALL ON)
endforeach()
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${CMAKE_BINARY_DIR})
set(CPACK_DEBIAN_DEBUGINFO_PACKAGE ON)
include(CPack)
"""


class Sample(NamedTuple):
    name: str
    version: str
    folder: Path
    edited: str  # the source file that the benchmark edits
    # In each build file, a text and what a new source puts before it.
    listings: dict[str, tuple[str, str]]


def write(folder: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def generated(folder: Path, units: int) -> Sample:
    """A C++ library of `units` source files, with a program and a test."""
    chance, numbers = random.Random(units), range(units - 1)
    files = {
        f"src/part{n}.cpp": _UNIT.format(number=n, start=n + 1, factor=chance.randint(2, 99))
        for n in numbers
    }
    declarations = "".join(f"double part{n}(int size);\n" for n in numbers)
    calls = " + ".join(f"sample::part{n}(100)" for n in numbers)
    files |= {
        "meson.build": _MESON.format(sources=list(files)),
        "include/sample/sample.h": f"#pragma once\nnamespace sample {{\n{declarations}}}\n",
        "main.cpp": f'#include "sample/sample.h"\nint main() {{ return {calls} < 0; }}\n',
        "CMakeLists.txt": _CMAKE,
        "buildkit.toml": _CONFIG,
        "README": "A generated library.\n",
        "LICENSE": "Permission is granted to all.\n",
    }
    write(folder, files)
    listings = {
        "meson.build": ("'src/part1.cpp'", "'src/{}.cpp', "),
        "CMakeLists.txt": ("file(GLOB", "# {}\n"),
    }
    return Sample("sample", "1.0.0", folder, "src/part1.cpp", listings)


def nncore(folder: Path) -> Sample:
    shutil.copytree(REPOSITORY / "native", folder / "native")
    for name in ("buildkit.toml", "LICENSE"):
        shutil.copy(REPOSITORY / name, folder)
    version = (folder / "native/VERSION").read_text().strip()
    (folder / "README").write_text("nncore\n")
    listings = {"native/src/meson.build": ("'base/memory_planner.cpp'", "'base/{}.cpp', ")}
    return Sample("nncore", version, folder, "native/src/base/memory_planner.cpp", listings)


def with_data_files(sample: Sample, count: int) -> Sample:
    write(sample.folder, {f"data/{n % 100}/{n}.txt": f"{n}\n" * 200 for n in range(count)})
    return sample


def large_config(folder: Path, packages: int, options: int) -> None:
    lines = [_CONFIG, "[options]", *(f"option-{n} = false" for n in range(options))]
    lines += ["[profiles.ci.options]", *(f"option-{n} = true" for n in range(0, options, 2))]
    for n in range(packages):
        lines += [f"[packages.part{n}]", f'files = ["{{libdir}}/sample/part{n}.so"]']
        lines.append(f'depends = ["@{f"part{n - 1}" if n else "runtime"}"]')
    write(folder, {"buildkit.toml": "\n".join(lines), "meson.build": "project('sample')\n"})
