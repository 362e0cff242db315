"""What a meson project declares, read without configuring it."""

import ast
import contextlib
import posixpath
from types import MappingProxyType
from typing import Any

from buildkit.adopt.legacy.build_files import BuildFiles, Values
from buildkit.adopt.legacy.meson_call import PACKAGED
from buildkit.adopt.legacy.sources import Source, read
from buildkit.buildsystems.meson import options as meson
from buildkit.errors import UsageError
from buildkit.model.project import OptionValue
from buildkit.system.inputs import Inputs


class MesonProject(BuildFiles):
    """`declared` has the arguments of project() that are plain text."""

    system = "meson"
    packaged = PACKAGED
    decided = meson.OPTIMISATION_OPTIONS | meson.FIXED_OPTIONS
    patterns = MappingProxyType({"version": r"\bversion\s*:", "minimum": r"\bmeson_version\s*:"})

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

    def _default_options(self) -> dict[str, str]:
        pairs = (text.partition("=") for text in self.declared.get("default_options", ()))
        return {name.strip(): value.strip() for name, _, value in pairs}

    def defaults(self) -> Values:
        # Debian's compiler does that, and the rendered spec asks for it.
        return {"b_pie": True, **super().defaults()}


def read_meson_project(inputs: Inputs, folder: str, build_file: Source) -> MesonProject:
    paths = (posixpath.normpath(f"{folder}/{n}") for n in ("meson.options", "meson_options.txt"))
    file = next(filter(None, (read(inputs, path) for path in paths)), None)
    options = meson.introspect_options(file.path, file.text) if file else {}
    declared = _project_arguments(build_file, inputs)
    declared["minimum"] = declared.get("meson_version", [])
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
