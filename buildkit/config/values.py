"""The kinds of value that a config holds, each with its check and its shorthand."""

import re
from collections.abc import Callable
from pathlib import PurePosixPath
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator
from pydantic_core import PydanticCustomError

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029]")


def invalid(problem: str, hint: str = "", key: str = "") -> PydanticCustomError:
    """An error for the value being checked, or for its child `key`."""
    return PydanticCustomError("config", "invalid", {"problem": problem, "hint": hint, "key": key})


def matching(pattern: str, what: str) -> AfterValidator:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text, re.ASCII):
            raise invalid(f"is {text!r}, which is not {what}")
        return text

    return AfterValidator(check)


def shorthand(expand: Callable[[Any], Any], accepts: Any) -> BeforeValidator:
    """Lets a short form stand for a table or a list; `accepts` is what editors are told."""
    return BeforeValidator(expand, json_schema_input_type=accepts)


def listed(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


def _text(text: str) -> str:
    if found := _CONTROL.search(text):
        raise invalid(f"holds the control character {found[0]!r}", "remove it")
    return text


def _line(text: str) -> str:
    if "\n" in text:
        raise invalid("must be one line")
    return _text(text)


def _filled(text: str) -> str:
    if not text.strip():
        raise invalid("must not be empty")
    return text.strip()


def _inside_project(text: str) -> str:
    path = PurePosixPath(text)
    if path.is_absolute() or ".." in path.parts or ".git" in path.parts:
        raise invalid(f"is {text!r}, which leaves the project", "give a path below its folder")
    return str(path)


def _whole_number_as_text(value: Any) -> Any:
    return str(value) if type(value) is int else value


def _option_value(value: Any) -> Any:
    if isinstance(value, float):
        raise invalid("is a fraction, and no option has such a type", "put it in quotes")
    for item in listed(value):
        if isinstance(item, str):
            _line(item)
        elif isinstance(value, list) or not isinstance(item, int):
            raise invalid("must be a boolean, a whole number, a string or a list of strings")
    return value


Text = Annotated[str, AfterValidator(_text)]
Line = Annotated[str, AfterValidator(_line)]
Phrase = Annotated[Line, AfterValidator(_filled)]
Words = Annotated[list[Phrase], shorthand(listed, str | list[str])]
ProjectPath = Annotated[Phrase, AfterValidator(_inside_project)]
PlainPath = Annotated[
    ProjectPath, matching(r"[\w.][\w.+/@-]*", "a path of letters, digits and . _ + @ - /")
]
Key = Annotated[
    str, matching(r"[a-z][a-z0-9]*([_-][a-z0-9]+)*", "a name of lower-case letters, digits, - or _")
]
TargetKey = Annotated[
    str, matching(r"[a-z][a-z0-9._-]*", "a name of lower-case letters, digits, . _ or -")
]
PackageKey = Annotated[
    str, matching(r"[a-z0-9][a-z0-9+._-]*", "a name of lower-case letters, digits, + . _ or -")
]
DebName = Annotated[
    str,
    matching(
        r"[a-z0-9][a-z0-9+.-]{1,99}", "a package name (2 to 100 lower-case letters, digits, + . -)"
    ),
]
RpmName = Annotated[
    str, matching(r"(?!.*\.\.)\w[\w+.-]{0,99}", "a package name (letters, digits, _ + . -)")
]
OptionName = Annotated[str, matching(r"\w[\w.:+-]*", "the name of a build option")]
PinName = Annotated[str, matching(r"\w[\w.+-]*", "a name of letters, digits, _ . + or -")]
Sha256 = Annotated[str, matching(r"[0-9a-fA-F]{64}", "a checksum of 64 hexadecimal digits")]
Commit = Annotated[str, matching(r"[0-9a-fA-F]{40}", "a commit's hash of 40 hexadecimal digits")]
Remote = Annotated[
    Line, matching(r"[a-z+]+://\S+|[\w.@-]+:[^:\s]\S*|/.+", "a URL or an absolute path")
]
Variable = Annotated[str, matching(r"[A-Za-z_]\w*", "the name of a variable")]
VariableGlob = Annotated[str, matching(r"[A-Za-z_][\w*]*", "the name of a variable, or a glob")]
Switch = Annotated[
    str,
    matching(
        r"[A-Za-z_]\w{2,}(=[\w.+-]+)?", "a variable name of three or more letters, or name=value"
    ),
]
MacroName = Annotated[str, matching(r"[A-Za-z_]\w{2,}", "a macro name of three or more letters")]
MacroValue = Annotated[Line, matching(r"[^'\\%{}]*", "a value without ' \\ % { and }")]
VersionText = Annotated[
    str,
    matching(r"\d[A-Za-z0-9]*([.+~-][A-Za-z0-9]+)*", "a version such as 1.2.0 or 1.2.0-rc1"),
]
Revision = Annotated[
    str,
    matching(r"\d[A-Za-z0-9]*([.+~][A-Za-z0-9]+)*", "a number such as 1, 0ubuntu2 or 1.2"),
    shorthand(_whole_number_as_text, int | str),
]
Release = Annotated[Phrase, shorthand(_whole_number_as_text, int | str)]
Maintainer = Annotated[
    Phrase, matching(r"[^<>]*[^<>\s] <[^<>\s@]+@[^<>\s@]+>", "of the form Name <user@host>")
]
Url = Annotated[Line, matching(r"[a-z+]+://?\S+", "a URL")]
_ACCOUNT = r"[a-z_][a-z0-9_-]{0,31}"
Account = Annotated[str, matching(_ACCOUNT, "the name of a user or group")]
Owner = Annotated[str, matching(f"{_ACCOUNT}:{_ACCOUNT}", "of the form user:group, by names")]
Mode = Annotated[str, matching(r"[0-7]{3,4}", 'an octal mode such as "0640"')]
Cpu = Annotated[str, matching(r"[a-z][a-z0-9.+-]*", "a value of -march, such as x86-64-v3")]
Flag = Annotated[str, matching(r"-[\w=,.+:/@-]+", "one compiler flag without spaces or quotes")]
Value = Annotated[Any, shorthand(_option_value, bool | int | str | list[str])]
