"""One escaper for each output language, so that a user's text stays text."""

import json
import re
import shlex

ZERO_WIDTH_SPACE = "\u200b"


def shell(word: str) -> str:
    return shlex.quote(word)


def make(text: str) -> str:
    """For a variable's value or a recipe. The makefile defines HASH where this needs it."""
    return text.replace("$", "$$").replace("#", "$(HASH)")


def meson(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, tuple):
        return f"[{', '.join(map(meson, value))}]"
    if isinstance(value, str):
        return "'" + value.replace("\\", "\\\\").replace("'", "\\'") + "'"
    return str(value)


def deb822_line(text: str) -> str:
    """dpkg substitutes `${name}`, and reads `${}` as a dollar sign."""
    return text.replace("${", "${}{")


def deb822_block(text: str) -> str:
    """The continuation lines of a field. A leading full stop is reserved for the blank line."""
    lines = (f" {line}" if line.startswith(".") else line or "." for line in text.split("\n"))
    return "\n".join(f" {line}" for line in lines)


def deb822_contact(contact: str) -> str:
    """An unquoted comma would make two people of one."""
    name, _, address = contact.rpartition(" <")
    if "," in name and not name.startswith('"'):
        name = '"' + name.replace('"', "'") + '"'
    return f"{name} <{address}"


def spec(text: str) -> str:
    """A backslash at the end of a line would join it to the next."""
    return re.sub(r"\\$", r"\\%{nil}", text.replace("%", "%%"), flags=re.MULTILINE)


def spec_block(text: str) -> str:
    """rpm drops a line that starts with # and parses one with %, however it is escaped."""
    return spec(re.sub(r"^(?=[ \t]*[#%])", ZERO_WIDTH_SPACE, text, flags=re.MULTILINE))


def script(text: str) -> str:
    """Shell code that rpm and debhelper pass on unchanged.

    Both have markers that no escape hides: `%files` at the start of a line, and `#DEBHELPER#`.
    Inside a quoted string for `eval`, an empty pair of quotes breaks them up.
    """
    markers = re.compile(r"^(?=[ \t]*%)|(?<=#)(?=[\w.+-]+#)", re.MULTILINE)
    if not markers.search(text):
        return text
    return "eval '" + markers.sub("''", text.replace("'", "'\\''")) + "'"


def toml(value: object) -> str:
    """A value on one line."""
    if isinstance(value, dict):
        keys = (key if re.fullmatch(r"[\w-]+", key, re.ASCII) else toml(key) for key in value)
        pairs = (f"{key} = {toml(item)}" for key, item in zip(keys, value.values(), strict=True))
        return f"{{ {', '.join(pairs)} }}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(toml, value))}]"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def workflow(text: str) -> str:
    """A YAML string in which GitHub evaluates nothing."""
    return json.dumps(text.replace("${{", "${{ '${{' }}"), ensure_ascii=False)
