"""What a meson project declares, read without configuring it."""

import ast
import contextlib
import posixpath
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from buildkit.adopt.legacy.model import Setup
from buildkit.adopt.legacy.paths import LIBDIR, install_path
from buildkit.adopt.legacy.sources import Source, read
from buildkit.buildsystems.meson import options as meson
from buildkit.errors import ConfigError, UsageError
from buildkit.facts.folders import MOVABLE_FOLDERS
from buildkit.model.paths import InstallPath
from buildkit.model.project import Option, OptionValue
from buildkit.resolve.options import checked
from buildkit.system.inputs import Inputs

Values = dict[str, OptionValue]


class MesonProject(NamedTuple):
    folder: str
    build_file: Source
    declared: Mapping[str, list[str]]  # the arguments of project() that are plain text
    options: Mapping[str, Option]
    maps_old_values: bool

    def first(self, argument: str) -> str:
        return next(iter(self.declared.get(argument, ())), "")

    def knows(self, name: str) -> bool:
        return name in self.options or meson.is_own(name)

    def typed(self, name: str, text: str) -> OptionValue:
        """As meson reads it. What it would refuse stays text."""
        kind = self.options[name].type if name in self.options else None
        with contextlib.suppress(ValueError, SyntaxError, TypeError):
            if kind in ("boolean", None) and text.lower() in ("true", "false"):
                return text.lower() == "true"
            if kind == "integer":
                return int(text)
            if kind == "array":
                items = ast.literal_eval(text) if text.startswith("[") else text.split(",")
                return tuple(item.strip() for item in map(str, items) if text)
        return text

    def takes(self, name: str, text: str) -> bool:
        value = self.typed(name, text)
        try:
            return name not in self.options or checked(self.options[name], value, "") == value
        except ConfigError:
            return False

    def folder_of(self, name: str, setup: Setup) -> InstallPath:
        text = setup.options.get(name, self._default_options().get(name))
        return install_path(posixpath.join("/usr", text)) if text else InstallPath(name)

    def _default_options(self) -> dict[str, str]:
        pairs = (text.partition("=") for text in self.declared.get("default_options", ()))
        return {name.strip(): value.strip() for name, _, value in pairs}

    def defaults(self) -> Values:
        values: Values = {name: f"{{{name}}}" for name in MOVABLE_FOLDERS}
        values["b_pie"] = True  # Debian's compiler does that, and the rendered spec asks for it
        values |= {name: option.default for name, option in self.options.items()}
        return values | self._read(self._default_options())

    def values(self, setup: Setup) -> Values:
        """Every option as meson has it after `setup`, with the folders typed."""
        return self.defaults() | self._read(setup.options)

    def comparable(self, setup: Setup) -> Values:
        """The same, without the name of the library folder, which is bound to differ."""
        return {
            name: LIBDIR.sub("<lib>", value) if isinstance(value, str) else value
            for name, value in self.values(setup).items()
        }

    def _read(self, options: Mapping[str, str]) -> Values:
        return {
            name: str(install_path(posixpath.join("/usr", text)))
            if name in MOVABLE_FOLDERS
            else self.typed(name, text)
            for name, text in options.items()
        }


def read_project(inputs: Inputs, folders: Sequence[str]) -> MesonProject:
    for folder in (*folders, "."):
        path = posixpath.normpath(f"{folder}/meson.build")
        if not path.startswith("..") and (build_file := read(inputs, path)):
            break
    else:
        raise UsageError("there is no meson.build here", "buildkit packages meson projects only")
    paths = (posixpath.normpath(f"{folder}/{n}") for n in ("meson.options", "meson_options.txt"))
    file = next(filter(None, (read(inputs, path) for path in paths)), None)
    options = meson.introspect_options(file.path, file.text) if file else {}
    declared = _project_arguments(build_file, inputs)
    return MesonProject(
        folder, build_file, declared, options, bool(file and "deprecated" in file.text)
    )


def _project_arguments(build_file: Source, inputs: Inputs) -> dict[str, list[str]]:
    """From meson's own parser, since its introspection needs every compiler of the project."""
    from mesonbuild import mesonlib, mparser  # type: ignore[import-untyped]

    def texts(node: Any) -> list[str]:
        if isinstance(node, mparser.ArrayNode):
            return [text for item in node.args.arguments for text in texts(item)]
        if isinstance(node, mparser.DictNode):
            pairs = node.args.kwargs.items()
            return [f"{key.value}={getattr(item, 'value', '')}" for key, item in pairs]
        if isinstance(node, mparser.FunctionNode) and node.func_name.value == "files":
            folder = posixpath.dirname(build_file.path)
            paths = (posixpath.join(folder, *texts(name)) for name in node.args.arguments)
            return [(inputs.text(posixpath.normpath(path)) or "").strip() for path in paths]
        return [node.value] if isinstance(node, mparser.StringNode) else []

    try:
        statements = mparser.Parser(build_file.text, build_file.path).parse().lines
    except mesonlib.MesonException as error:
        place = f"{build_file.path}:{getattr(error, 'lineno', 1)}"
        raise UsageError(f"{place}: meson cannot read this", detail=str(error)) from None
    if not statements or not isinstance(statements[0], mparser.FunctionNode):
        raise UsageError(f"{build_file.path} does not start with project()")
    return {key.value: texts(node) for key, node in statements[0].args.kwargs.items()}
