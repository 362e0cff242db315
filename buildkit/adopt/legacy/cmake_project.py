"""What a CMake project declares in plain words.

CMake tells that only for one configuration, and only where all its dependencies are installed. An
audit is about every configuration, so it searches the text.
"""

import posixpath
import re
from collections.abc import Iterable
from dataclasses import dataclass
from types import MappingProxyType

from buildkit.adopt.legacy.build_files import BuildFiles, Values
from buildkit.adopt.legacy.meson_call import PACKAGED
from buildkit.adopt.legacy.model import Setup
from buildkit.adopt.legacy.sources import Source
from buildkit.buildsystems.cmake import options as cmake
from buildkit.buildsystems.cmake.cache import Entry
from buildkit.buildsystems.cmake.version import STATEMENT, stated_version
from buildkit.facts.folders import MOVABLE_FOLDERS
from buildkit.model.project import Option, OptionValue
from buildkit.system.inputs import Inputs

_OPTION = re.compile(r'(?i)\boption\s*\(\s*(\w+)\s+"(?:\\.|[^"])*"\s*([^\s)]*)\s*\)')
_WORDS = {"ON": True, "TRUE": True, "YES": True, "OFF": False, "FALSE": False, "NO": False}
_UNTYPED_LIBRARY = r"(?i)add_library\s*\(\s*\S+\s+(?!SHARED|STATIC|MODULE|OBJECT|INTERFACE|ALIAS)\S"
_FOLDERS = {f"CMAKE_INSTALL_{name.upper()}": name for name in (*MOVABLE_FOLDERS, "prefix")}
_SHARED = "BUILD_SHARED_LIBS"


@dataclass(frozen=True)
class CMakeProject(BuildFiles):
    system = "cmake"
    decided = frozenset({"prefix", *cmake.OURS, *cmake.FIXED, *cmake.FLAGS})
    patterns = MappingProxyType({"version": STATEMENT, "minimum": "(?i)cmake_minimum_required"})

    text: str = ""  # of all its CMake files

    def knows(self, name: str) -> bool:
        if name in (*_FOLDERS.values(), _SHARED) or cmake.COMPOSED.fullmatch(name):
            return True
        endings = re.findall(r"\}(_\w+)", self.text)  # as in option(${PROJECT_NAME}_TESTS)
        return bool(re.search(rf"\b{re.escape(name)}\b", self.text)) or name.endswith((*endings,))

    def understood(self, setup: Setup) -> Setup:
        def renamed(pairs: Iterable[tuple[str, str]]) -> list[tuple[str, str]]:
            bare = ((name.partition(":")[0], text) for name, text in pairs if name not in PACKAGED)
            return [(_FOLDERS.get(name, name), text) for name, text in bare]

        options = dict(renamed(setup.options.items()))
        if options.get("prefix") == "/usr":
            del options["prefix"]
        if _SHARED not in self.text and not re.search(_UNTYPED_LIBRARY, self.text):
            options.pop(_SHARED, None)
        return setup._replace(given=tuple(renamed(setup.given)), options=options)

    def typed(self, name: str, text: str) -> OptionValue:
        if name in self.options:
            return Entry("BOOL", text, "").is_on
        return _WORDS.get(text.upper(), text)

    def defaults(self) -> Values:
        return {"CMAKE_BUILD_TYPE": cmake.AS_DEBHELPER["CMAKE_BUILD_TYPE"], **super().defaults()}


def read_cmake_project(inputs: Inputs, folder: str, build_file: Source) -> CMakeProject:
    top = inputs.folder / posixpath.dirname(build_file.path)
    files = sorted(f for name in ("CMakeLists.txt", "*.cmake") for f in top.rglob(name))
    texts = (file.read_text("utf-8", "replace") for file in files if file.is_file())
    text = re.sub(r"(?m)^\s*#.*", "", "\n".join(texts))
    defaults: dict[str, set[bool | None]] = {}
    for name, default in _OPTION.findall(text):
        defaults.setdefault(name, set()).add(_WORDS.get(default.upper() or "OFF"))
    options = {
        name: Option(name, "boolean", True in found)
        for name, found in defaults.items()
        if found in ({True}, {False})
    }
    minimum = re.findall(
        r"(?i)cmake_minimum_required\s*\(\s*VERSION\s+(\d+(?:\.\d+)*)", build_file.text
    )
    declared = {
        "version": [stated_version(build_file.text)],
        "minimum": [f">= {m}" for m in minimum],
    }
    return CMakeProject(folder, build_file, declared, options, text=text)
