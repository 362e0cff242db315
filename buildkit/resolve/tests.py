"""Test commands and skip lists."""

import posixpath
import re

from buildkit.config import schema
from buildkit.errors import ConfigError
from buildkit.facts.arches import ARCH_BY_ANY_NAME
from buildkit.model.conditions import If, When
from buildkit.model.project import Skip, TestCommand, Tests
from buildkit.resolve.conditions import Conditions
from buildkit.system.inputs import Inputs

# Samsung ONE's lists may end in the name of a back end: nnapi_gtest.skip.armv7l-linux.cpu
_LIST_NAME = re.compile(r".*\.skip\.(\w+)-(\w+)(\.[\w.-]+)?")
_BACKUPS = (".bak", ".backup", ".old", ".orig", ".rej", ".save", ".swp", ".tmp")


def resolve_tests(written: schema.Tests, conditions: Conditions, inputs: Inputs) -> Tests:
    skips: list[If[Skip]] = []
    for index, skip in enumerate(written.skip):
        key = f"tests.skip[{index}]"
        when = conditions.of(skip, key)
        if sum(map(bool, (skip.test, skip.case, skip.file))) != 1:
            raise ConfigError(key, "needs exactly one of test, case and file")
        if skip.file:
            skips += _lists(skip, when, key, conditions, inputs)
        elif skip.test:
            skips.append(If(Skip("test", skip.test, skip.reason), when, key))
        elif re.search(r"[\s:-]", skip.case):
            hint = "give each case an entry of its own"
            raise ConfigError(f"{key}.case", "must be one glob over Suite.Case", hint)
        else:
            skips.append(If(Skip("case", skip.case, skip.reason), when, key))
    commands: dict[str, If[TestCommand]] = {}
    for index, item in enumerate(written.command):
        key = f"tests.command[{index}]"
        if item.name in commands:
            raise ConfigError(f"{key}.name", f"repeats {item.name}")
        command = TestCommand(item.name, item.run, item.folder, item.env, item.timeout, item.shell)
        commands[item.name] = If(command, conditions.of(item, key), key)
    return Tests(
        written.enabled,
        written.env,
        float(written.timeout_multiplier),
        tuple(written.args),
        tuple(skips),
        tuple(commands.values()),
        tuple(written.build_link),
    )


def _lists(
    skip: schema.Skip, when: When, key: str, conditions: Conditions, inputs: Inputs
) -> list[If[Skip]]:
    outside = skip.file.startswith("/") or ".." in skip.file.split("/")
    if outside or not (files := inputs.glob(skip.file)):
        raise ConfigError(f"{key}.file", f"names {skip.file}, which is not in the project")
    lists, is_glob = [], files != [skip.file]
    for file in files:
        where, named = when, _LIST_NAME.fullmatch(posixpath.basename(file))
        if named and not file.endswith(_BACKUPS):
            arch = ARCH_BY_ANY_NAME.get(named[1])
            targets = (
                n for n, target in conditions.targets.items() if target.distro.os == named[2]
            )
            arches = None if named[1] == "noarch" else (arch.name,) if arch else ()
            where &= When(tuple(targets), arches)
        elif is_glob or ".skip." in posixpath.basename(file):
            continue  # it does not say where it applies
        if (text := inputs.text(file)) is None or "\0" in text:
            raise ConfigError(f"{key}.file", f"names {file}, which is not a file of UTF-8 text")
        lists.append(If(Skip("list", file, skip.reason), where, key))
    if not lists:
        problem = f"names {skip.file}, which is no file called <name>.skip.<arch>-<os>"
        raise ConfigError(f"{key}.file", problem, "a list of any other name needs its whole path")
    return lists
