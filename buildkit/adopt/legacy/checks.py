"""Finds the tests among the commands of a recipe, a %build or a %check."""

import posixpath
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence

from buildkit.adopt.legacy.model import Check
from buildkit.adopt.legacy.sandbox import COPY

MESON_TEST = re.compile(
    r"(?<![\w/.-])(meson[ _]test|dh_auto_test|ctest|(ninja|make)\b[^;&|]*\stest)(?![\w/.-])"
)
# They steer the compiler or the packaging tools, and mean nothing to a test.
BUILD_VARIABLES = re.compile(r"(DEB|DH|DPKG|RPM)_\w+|C(C|XX|PP)|LD|\w*FLAGS|MAKE\w+|SHELL|SHLVL|_")
_COMPILE = re.compile(
    r"(\w+=\S*\s+)*(ninja|meson compile|(/usr/bin/)?make|cmake --build|dh_auto_build|dh)(\s|$)"
)
_TEST_WORD = re.compile(r"test|check|\b(ssat|bats|tox|prove)\b", re.IGNORECASE)
_OWN_PROGRAM = re.compile(
    rf"(^|[\n;&]|\b(do|then) )\s*(\w+=\S*\s+)*((ba)?sh |python3? |{COPY}/|[\w.-]+/)"
)
_COVERAGE = re.compile(r"\b(lcov|gcovr?|genhtml|gcno)\b")
_PREPARATION = re.compile(
    r"(mkdir|cp|mv|ln|rm|chmod|touch|tar|unzip|install|sleep|kill|sed -i|cat)\b[^;&|]*(\|\| true)?"
    r"|.*[^&]&",
    re.DOTALL,
)
_IDLE = re.compile(r"(echo|printf)\b[^;&|>]*|true|:|set -[ex]+|exit 0|.*\|\| *(true|:)")
_SETTING = re.compile(r"(ulimit|umask|unset|source|export|cd|pushd|set|\.)\s[^;&|]*")
_ASSIGNMENT = re.compile(r"(export\s+)?(\w+)=((?:\"[^\"]*\"|'[^']*'|\$\([^)]*\)|`[^`]*`|\S)*)")
_MOVE = re.compile(r"(?:cd|pushd)\s+\"?([\w./+@-]+)\"?(?:\s*>\s*/dev/null)?")
# With these, a command's result counts only further down.
_ENTANGLED = re.compile(r"\$\?|\bset \+e|\btrap\b|^\s*\w+\s*\(\)", re.MULTILINE)
_OPENER = re.compile(r"(?:^|[;&|(]|\b(?:then|do|else)\b)\s*(if|for|while|until|case|\{)(?=\s|$)")
_CLOSER = re.compile(r"(?:^|[;&])\s*(fi|done|esac|\})(?![\w-])")


def statements(script: str) -> Iterator[str]:
    """The script's outermost commands, without comments."""
    lines: list[str] = []
    depth, terminator = 0, ""
    for line in re.sub(r"\s*\\\n\s*", " ", script).split("\n"):
        if terminator:
            lines.append(line)
            terminator = "" if line.strip() == terminator else terminator
        elif line.strip() and line.lstrip()[0] != "#":
            lines.append(line.rstrip() if lines else line.strip())
            code = re.sub(r"\"[^\"]*\"|'[^']*'", "''", line.strip()).partition(" #")[0]
            depth += len(_OPENER.findall(code)) - len(_CLOSER.findall(code))
            depth += {"(": 1, ")": -1}.get(code, 0)
            document = re.search(r"<<-?\s*['\"]?(\w+)", line)
            terminator = document[1] if document else ""
        if lines and depth <= 0 and not terminator and not lines[-1].endswith(("&&", "|")):
            yield "\n".join(lines)
            lines, depth = [], 0
    if lines:
        yield "\n".join(lines)


def checks_of_script(script: str, is_test_section: bool) -> list[Check]:
    """Of a spec's section, which one shell runs."""
    shell, commands = _Shell({}, is_test_section), list(statements(script))
    if _ENTANGLED.search(script):
        compiled = (n + 1 for n, command in enumerate(commands) if _COMPILE.match(command))
        start = 0 if is_test_section else next(compiled, len(commands))
        commands[start:] = ["\n".join(commands[start:])] if commands[start:] else []
    return [check for command in commands for check in shell.run(command)]


def checks_of_recipe(
    lines: Sequence[str], env: Mapping[str, str], is_test_section: bool
) -> list[Check]:
    """Of a make recipe, where each line has a shell of its own."""
    shell = _Shell(env, is_test_section)
    return [check for line in lines for check in shell.run_apart(line)]


class _Shell:
    """Follows the folder and the variables through a script, without running it."""

    def __init__(self, env: Mapping[str, str], is_test_section: bool) -> None:
        self.env, self.folders = dict(env), ["."]
        self.is_test_section = self.has_compiled = is_test_section
        self.settings: list[str] = []  # what each later test needs, and `env` cannot say
        self.preparation: list[str] = []  # what the next test needs
        self.followed: list[str] = []

    def run_apart(self, command: str) -> Iterator[Check]:
        if not (_SETTING.fullmatch(command) or _ASSIGNMENT.fullmatch(command)):
            yield from self._command(command, command)

    def run(self, written: str) -> Iterator[Check]:
        command = written
        if not re.search(r"\b(cd|pushd)\s.*[;&\n]", command):
            here = posixpath.normpath(posixpath.join(COPY, self.folders[-1]))
            command = re.sub(r"\$\(pwd\)|`pwd`|\$PWD\b|\$\{PWD\}", here, command)
        if assignment := _ASSIGNMENT.fullmatch(command):
            if BUILD_VARIABLES.fullmatch(assignment[2]):
                return
            self._assign(*assignment.groups())
        elif command.startswith("popd") or command == "cd -":
            self.folders = self.folders[:-1] or ["."]
        elif move := _MOVE.fullmatch(command):
            folder = posixpath.relpath(posixpath.join(COPY, self.folders[-1], move[1]), COPY)
            self.folders.append(folder)
        elif _SETTING.fullmatch(command) and not _IDLE.fullmatch(command):
            if re.match(rf"export\s+({BUILD_VARIABLES.pattern})\b", command):
                return
            self.settings.append(command)
        else:
            yield from self._command(command, written)
            return
        self.followed.append(written)

    def _assign(self, exported: str | None, name: str, text: str) -> None:
        value = re.sub(r"\$\{?(\w+)\}?", lambda found: self.env.get(found[1], found[0]), text)
        if (exported or name in self.env) and not re.search(r"[$`\\]", value):
            self.env[name] = "".join(shlex.split(value))
        else:
            self.settings.append(f"{exported or ''}{name}={text}")

    def _command(self, command: str, written: str) -> Iterator[Check]:
        if MESON_TEST.search(command) and not _ENTANGLED.search(command):
            yield from self._meson_test(command)
        elif _COMPILE.match(command):
            self.has_compiled = True
            if rest := command.partition("&&")[2].strip():
                yield from self._command(rest, written)
        elif not self.has_compiled or _COVERAGE.search(command):
            return
        elif _PREPARATION.fullmatch(command):
            self.preparation.append(command)
        elif _IDLE.fullmatch(command):
            return
        elif self.is_test_section or _TEST_WORD.search(command) or _OWN_PROGRAM.search(command):
            yield self._check(command, written)

    def _meson_test(self, command: str) -> Iterator[Check]:
        """meson's tests are run anyway, but what the same line runs beside them is not."""
        parts = [part.strip() for part in re.split("&&|;", command.partition("||")[0])]
        own = next((part for part in parts if MESON_TEST.search(part)), "")
        prefix = re.match(r"(\w+=[^\s$`\"']*\s+)*", own)
        env = self.env | dict(re.findall(r"(\w+)=(\S*)", prefix[0] if prefix else ""))
        yield Check("", self.folders[-1], tuple(env.items()), tuple(self.followed))
        self.has_compiled, self.preparation = True, []
        others = [part for part in parts if part != own]
        if not _OPENER.search(command) and any(map(_OWN_PROGRAM.match, others)):
            yield self._check(" && ".join(others), command)

    def _check(self, command: str, written: str) -> Check:
        lines = [*self.preparation, command]
        for setting in reversed(self.settings):
            local = re.match(r"(\w+)=", setting)
            if not local or re.search(rf"\$\{{?{local[1]}\b", "\n".join(lines)):
                lines.insert(0, setting)
        said = (*self.followed, *self.preparation, written)
        self.preparation = []
        return Check("\n".join(lines), self.folders[-1], tuple(self.env.items()), said)
