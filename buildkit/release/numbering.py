"""Which version comes next."""

import re

from pydantic import TypeAdapter, ValidationError

from buildkit.config.values import VersionText
from buildkit.errors import UsageError, nearest
from buildkit.model.versions import Version

_PARTS = ("major", "minor", "patch")


def next_version(current: Version, step: str) -> Version:
    if step == "revision":
        higher = re.sub(r"\d+(?=\D*$)", lambda last: str(int(last[0]) + 1), current.revision)
        return current._replace(revision=higher)
    written = _raised(current, _PARTS.index(step)) if step in _PARTS else _checked(step)
    return current if written == current.written else Version(written, "1", current.epoch)


def _raised(current: Version, index: int) -> str:
    start = re.match(r"\d+(\.\d+)*", current.written)
    assert start
    numbers = [int(number) for number in start[0].split(".")]
    numbers += [0] * (index + 1 - len(numbers))
    # As in semver tools, the step from 2.0.0-rc1 is to 2.0.0 itself.
    is_ahead = current.upstream[start.end() :].startswith("~") and not any(numbers[index + 1 :])
    numbers[index:] = [numbers[index] + (not is_ahead), *[0] * len(numbers[index + 1 :])]
    return ".".join(map(str, numbers))


def _checked(text: str) -> str:
    try:
        return TypeAdapter(VersionText).validate_python(text)
    except ValidationError:
        hint = nearest(text, (*_PARTS, "revision"))
        hint = f"did you mean {text[1:]}?" if re.fullmatch(r"v\d[\d.]*", text) else hint
        raise UsageError(f"{text!r} is neither a step nor a version such as 1.2.0", hint) from None
