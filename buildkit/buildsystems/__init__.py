"""The build systems. All that is particular to one is in its folder and in the templates."""

from buildkit.buildsystems.base import BuildSystem
from buildkit.buildsystems.meson.system import Meson

BUILD_SYSTEMS: dict[str, BuildSystem] = {system.name: system for system in (Meson(),)}
