"""The JSON Schema and the reference page, both made from the config's types.

`python -m buildkit.config.reference > docs/config.md` rewrites the page.
"""

import inspect
import json
import typing
from typing import Any

from pydantic.fields import FieldInfo

from buildkit.config import schema

_TABLES: dict[str, type[schema.Table]] = {
    "[project]": schema.Project,
    "[meson]": schema.Meson,
    "[cmake]": schema.CMake,
    "[options]": schema.Option,
    "[profiles.<name>]": schema.Profile,
    "[features.<name>]": schema.Feature,
    "[targets.<name>]": schema.Target,
    "[packages.<key>]": schema.Package,
    "[[sources]]": schema.Source,
    "[[bundled]]": schema.Bundled,
    "[tests]": schema.Tests,
    "[[tests.skip]]": schema.Skip,
    "[[tests.command]]": schema.Command,
    "[github]": schema.Github,
    "[verify]": schema.Verify,
    "[[verify.accept]]": schema.Accept,
    "[release]": schema.Release,
    "[stack]": schema.Stack,
    "when": schema.When,
    "dependency": schema.Dependency,
    "files": schema.Files,
    "setting": schema.Setting,
    "names": schema.Names,
    "scripts": schema.Scripts,
    "user": schema.User,
}
_INTRODUCTION = """# buildkit.toml

Every key of the config. This page is made from the config's types by
`python -m buildkit.config.reference`. [The guide](packaging.md) shows how the keys work together,
and `buildkit show schema` prints a JSON Schema for editors.

The file is UTF-8 and at most 2 MB. Unknown keys are errors.
"""
_WORDS = {str: "string", bool: "boolean", int: "integer", float: "number", Any: "any"}


def json_schema() -> dict[str, Any]:
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return dialect | schema.Config.model_json_schema()


def reference_page() -> str:
    top = {name: field for name, field in schema.Config.model_fields.items() if field.description}
    sections = [_INTRODUCTION, _rows(top)]
    for title, table in _TABLES.items():
        about = inspect.cleandoc(table.__doc__ or "")
        sections.append(f"## `{title}`\n\n{about}\n\n{_rows(table.model_fields)}")
    return "\n".join(sections)


def _rows(fields: dict[str, FieldInfo]) -> str:
    lines = ["| Key | Type | Default | Meaning |", "|---|---|---|---|"]
    for field in fields.values():
        default = "required" if field.is_required() else ""
        if not default and field.default not in ("", None, [], {}):
            default = f"`{json.dumps(field.default)}`"
        lines.append(
            f"| `{field.alias}` | {_type(field.annotation)} | {default} | {field.description} |"
        )
    return "\n".join(lines) + "\n"


def _type(annotation: Any) -> str:
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is typing.Literal:
        return ", ".join(f"`{choice}`" for choice in arguments)
    if origin is list:
        return f"list of {_type(arguments[0])}"
    if origin is dict:
        return f"table of {_type(arguments[1])}"
    if arguments:  # Annotated, or a union with None
        return _type(arguments[0])
    title = next((title for title, table in _TABLES.items() if table is annotation), "")
    anchor = "".join(filter(str.isalpha, title))
    return f"[{title.strip('[]')}](#{anchor})" if title else _WORDS[annotation]


if __name__ == "__main__":
    print(reference_page(), end="")
