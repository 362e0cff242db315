"""What CMake makes of a command line."""

from collections.abc import Sequence

_WITH_VALUE = ("-D", "-S", "-B", "-H", "-G", "-C", "-U", "-T", "-A")
_LONG_WITH_VALUE = ("--toolchain", "--preset", "--install-prefix")


def parse_cmake(words: Sequence[str]) -> tuple[list[tuple[str, str]], list[str]]:
    """Its cache variables, and the folders that it names."""
    options, folders, rest = [], [], iter(words)
    for word in rest:
        if word.startswith(_WITH_VALUE):
            value = word[2:] or next(rest, "")
            if word.startswith("-D"):
                name, _, value = value.partition("=")
                options.append((name, value))
            elif word[1] in "SBH":
                folders.append(value)
        elif word in _LONG_WITH_VALUE:
            next(rest, "")
        elif not word.startswith("-"):
            folders.append(word)
    return options, folders
