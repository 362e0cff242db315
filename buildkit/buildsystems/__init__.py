"""The build systems. All that is particular to one is in its folder and in the templates."""

from buildkit.buildsystems.base import BuildSystem
from buildkit.buildsystems.cmake.system import CMake
from buildkit.buildsystems.meson.system import Meson

# Where a project has the files of several, the first is the default.
BUILD_SYSTEMS: dict[str, BuildSystem] = {system.name: system for system in (Meson(), CMake())}
