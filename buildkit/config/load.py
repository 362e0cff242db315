"""Reads buildkit.toml, and words what is wrong with it."""

import json
import sys
from typing import TypeVar

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from buildkit.config.schema import Config, StackConfig
from buildkit.errors import ConfigError, UsageError, nearest

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

Kind = TypeVar("Kind", Config, StackConfig)

_EXPECTED = {
    "string_type": "a string",
    "bool_type": "true or false",
    "int_type": "a whole number",
    "float_type": "a number",
    "list_type": "a list",
    "dict_type": "a table",
    "model_type": "a table",
}


class _Fraction(float):
    """Remembers how it was typed, since 1.10 and 1.1 are different versions."""

    def __init__(self, typed: str) -> None:
        self.typed = typed


def parse_config(text: str) -> Config:
    if _is_stack(table := _toml(text)):
        raise UsageError("this is a stack's folder", "run this in the folder of one of its members")
    return _validated(table, Config)


def parse_stack(text: str) -> StackConfig | None:
    if not _is_stack(table := _toml(text)):
        return None
    config = _validated(table, StackConfig)
    for name in {"tag_prefix", "ppa"} & (
        config.release.model_fields_set if config.release else set()
    ):
        raise ConfigError(f"release.{name.replace('_', '-')}", "belongs in each member's config")
    return config


def _is_stack(table: dict[str, object]) -> bool:
    return "stack" in table and "project" not in table


def _toml(text: str) -> dict[str, object]:
    try:
        return tomllib.loads(text, parse_float=_Fraction)
    except (ValueError, RecursionError) as error:
        raise UsageError(f"buildkit.toml is not valid TOML: {error}", _syntax_hint(text)) from None


def _validated(table: dict[str, object], kind: type[Kind]) -> Kind:
    try:
        return kind.model_validate(table)
    except ValidationError as invalid:
        first, *others = (_explain(error) for error in invalid.errors())
        first.hint = "\n".join(filter(None, [first.hint, *(f"also {e}" for e in others[:5])]))
        raise first from None


def _syntax_hint(text: str) -> str:
    if any(quote in text for quote in "\u201c\u201d\u2018\u2019\u00a0"):
        return "it holds curly quotes or no-break spaces; TOML needs plain ones"
    return 'text and versions go in quotes: version = "1.2.0"'


def _explain(error: ErrorDetails) -> ConfigError:
    context, given, kind = error.get("ctx", {}), error["input"], error["type"]
    steps = [
        step for step in (*error["loc"], context.get("key")) if step not in (None, "", "[key]")
    ]
    key = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in steps)[1:]
    if kind == "config":
        return ConfigError(key, context["problem"], context["hint"])
    if kind == "missing":
        return ConfigError(key, "is required")
    if kind == "too_short":
        return ConfigError(key, "must not be empty")
    if kind == "literal_error":
        choices = context["expected"].replace(" or ", ", ").replace("'", "").split(", ")
        return ConfigError(key, f"cannot be {given!r}", nearest(str(given), choices))
    if kind in _EXPECTED:
        return ConfigError(key, f"must be {_EXPECTED[kind]}", _retyped(steps[-1], kind, given))
    return ConfigError(key, error["msg"].replace("Input should", "must"))


def _retyped(key: object, kind: str, given: object) -> str:
    start = "" if isinstance(key, int) else f"{key} = "
    if kind == "string_type" and not isinstance(given, list | dict):
        return f'put it in quotes: {start}"{getattr(given, "typed", str(given).lower())}"'
    if kind == "list_type":
        if isinstance(given, dict):
            return "put it in square brackets; a repeated table is written [[name]]"
        return f"put it in square brackets: {start}[{json.dumps(given, default=str)}]"
    if isinstance(given, str) and (given.lower() in ("true", "false") or given.isdigit()):
        return f"drop the quotes: {start}{given.lower()}"
    return ""
