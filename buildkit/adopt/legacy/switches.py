"""Finds the switches of debian/ and of a spec, and which of them act together."""

import re
from collections.abc import Iterator, Mapping, Sequence

from buildkit.adopt.legacy.model import Switch
from buildkit.adopt.legacy.sources import Place, Source

ARCH, RELEASE = "<arch>", "<release>"
TIZEN = "tizen"  # also a %bcond, which Tizen's build system turns on
DEFINITION = re.compile(r"%(?:define|global)\s+(\w+)(?:\(.*?\))?\s+(.*)")
_OPPOSITES = {"1": "0", "yes": "no", "true": "false", "on": "off", "y": "n"}
_OFF = {"", *_OPPOSITES.values()}
# Set by the distro or by rpm, and not by the packager.
_AMBIENT_MACROS = re.compile(
    r"(_with_|with_)?tizen\w*|fedora|rhel|centos\w*|epel|el\d+|dist|\w*suse\w*|sle_version|mageia"
    r"|amzn|_?toolchain\w*|name|version|release|epoch|nil|_?_?(arch|lib|isa\w*|target\w*|vendor|smp\w*)"
)
_AMBIENT_VARIABLES = re.compile(r"(DEB|DH|DPKG)_\w+|CURDIR|PWD|MAKE\w*|C(C|XX)|\w+FLAGS|SHELL")
_BCOND = re.compile(r"%\{?bcond(?:_with(out)?)?\s+(\w+)(?:\s+(\S+))?")
_MAKE_TEST = re.compile(r"\s*(?:else\s+)?if(?:n?def\s+(\w+)|n?eq\b(.*))")
_MAKE_FILTER = re.compile(r"\$[({](?:filter|findstring)\s+([^,$]+),\s*\$[({]DEB_BUILD_(\w+)")


def plain_name(word: str) -> str:
    """`WITH_GPU`, `use_gpu` and `gpu_support` are all `gpu`."""
    name = re.sub(r"[^a-z0-9]+", "_", word.lower()).strip("_")
    return re.sub(r"^(with|enable|use|support)_(?=[a-z])|_(support|enabled)$", "", name)


def spec_switches(spec: Source) -> dict[str, Switch]:
    found: list[Switch] = []
    fixed: dict[str, tuple[str, Place]] = {}
    nested_values: dict[str, dict[str, Place]] = {}
    fallbacks: dict[str, str] = {}
    tested: dict[str, Place] = {}
    for number, line, stack in nested(spec):
        place = Place(spec.path, number)
        if bcond := _BCOND.search(line):
            default = bool(bcond[1]) or (bcond[3] or "0")[0] not in "0#" or bcond[2] == TIZEN
            found.append(Switch(plain_name(bcond[2]), "bcond", bcond[2], default, "", place))
        elif fallback := re.search(rf"%\{{!\?\w+:\s*{DEFINITION.pattern}\}}", line):
            fallbacks[fallback[1]] = fallback[2].strip()
        elif (definition := DEFINITION.match(line.strip())) and stack:
            nested_values.setdefault(definition[1], {}).setdefault(definition[2].strip(), place)
        elif definition:
            fixed.setdefault(definition[1], (definition[2].strip(), place))
        test = r"%\{?[!?]*(?:(?:un)?defined\s+)?(\w+)" if re.match(r"\s*%(el)?if\s", line) else ""
        for word in re.findall(test or r"%\{!?\?!?(\w+):", re.sub(r"^\s*%(el)?if|\s#.*", "", line)):
            tested.setdefault(word, place)
    bconds = {f"{start}_{s.word}" for s in found for start in ("with", "_with", "_without")}
    for word, place in tested.items():
        if word in fixed:
            if (value := fixed[word][0]) in ("0", "1"):
                on, place = value == "1", fixed[word][1]
                found.append(Switch(plain_name(word), "constant", word, on, f"{not on:d}", place))
        elif nested_values.get(word, {}).keys() == {"0", "1"}:
            # On where the spec finds that it can be, which a packager may still not want.
            place = nested_values[word]["1"]
            found.append(Switch(plain_name(word), "constant", word, True, "0", place))
        elif word not in {"with", "without", *bconds} and not _AMBIENT_MACROS.fullmatch(word):
            values = re.findall(rf'"%\{{?\??{word}\}}?"\s*[=!]=\s*"([\w.-]*)"', spec.text)
            found += _variables(word, fallbacks.get(word, ""), values, place)
    return _by_name(found)


def debian_switches(
    rules: Source, controls: Sequence[Source], others: Mapping[str, Switch]
) -> dict[str, Switch]:
    """`others` are the spec's: a makefile can test for a profile in ways that no pattern finds."""
    found: list[Switch] = []
    assigned = re.findall(r"^\s*(?:export\s+|override\s+)*(\w+)\s*:{0,2}=", rules.text, re.M)
    fallbacks = dict(re.findall(r"^(?:export\s+)?(\w+)\s*\?=[ \t]*(\S*)", rules.text, re.M))
    for number, line in rules.lines.items():
        place = Place(rules.path, number)
        for words, variable in _MAKE_FILTER.findall(line):
            for word in filter(re.compile(r"[\w.+-]+").fullmatch, words.split()):
                switch = _profile(word, place)
                found.append(switch._replace(kind="build option") if "OPT" in variable else switch)
        tests = [(word, "") for word in re.findall(r"\$[({]if\s+\$[({](\w+)[)}]", line)]
        if test := _MAKE_TEST.match(line):
            words = [test[1]] if test[1] else re.findall(r"\$[({](\w+)[)}]", test[2])
            tests += [(word, re.sub(r"\$[({]\w+[)}]", "", test[2] or "")) for word in words]
        for word, rest in tests:
            if word not in assigned and not _AMBIENT_VARIABLES.fullmatch(word):
                values = [] if "$" in rest else re.findall(r"[\w.-]+", rest.partition("#")[0])
                found += _variables(word, fallbacks.get(word, ""), values, place)
    for control in controls:
        for number, line in control.lines.items():
            for formula in re.findall(r"<((?:\s*!?[a-z][\w.+-]*)+)\s*>", line):
                words = formula.replace("!", "").split()
                found += [_profile(word, Place(control.path, number)) for word in words]
    switches = _by_name(found)
    if namespace := re.search(r"\bpkg\.[a-z0-9+.-]+\.(?=%)", rules.text):
        for name, other in others.items():
            word = (other.word if other.kind == "bcond" else other.value).replace("_", "-")
            if name not in switches and word[0].isalpha() and (at := rules.search(rf"\b{word}\b")):
                switch = _profile(namespace[0] + (f"no{word}" if other.default else word), at)
                switches[name] = switch._replace(name=name, default=other.default)
    return switches


def value_when_on(switch: Switch) -> str:
    """Of a variable."""
    if not switch.default:
        return switch.value
    return next(on for on, off in _OPPOSITES.items() if off == switch.value)


def _profile(word: str, place: Place) -> Switch:
    """`nodoc` is the switch `doc`, which is on unless that is given."""
    name = word.rpartition(".")[2]
    return Switch(plain_name(name.removeprefix("no")), "profile", word, name[:2] == "no", "", place)


def _variables(word: str, fallback: str, values: list[str], place: Place) -> Iterator[Switch]:
    """One switch for a variable that is true or false, and one for each word that it may be."""
    if fallback.lower() in _OPPOSITES:
        yield Switch(plain_name(word), "variable", word, True, _OPPOSITES[fallback.lower()], place)
        return
    for value in [v for v in values if v.lower() not in _OFF and v != fallback] or ["1"]:
        name = word if value.lower() in _OPPOSITES else value
        name = name if name[0].isalpha() or name == word else f"{word}_{value}"
        yield Switch(plain_name(name), "variable", word, False, value, place)


def _by_name(found: list[Switch]) -> dict[str, Switch]:
    switches: dict[str, Switch] = {}
    for switch in found:
        if switch.word != switches.setdefault(switch.name, switch).word:
            name = f"{switch.name}_{switch.kind.replace(' ', '_')}"
            switches.setdefault(name, switch._replace(name=name))
    return switches


def acting_together(source: Source, switches: Mapping[str, Switch]) -> set[frozenset[str]]:
    """For each line, the switches, ARCH and RELEASE that the conditions around it name."""
    names: dict[str, set[str]] = {"tizen_release": {RELEASE}}
    names |= {f"tizen_version_{part}": {RELEASE} for part in ("major", "minor")}
    names |= {word: {ARCH} for word in ("ifarch", "ifnarch", "_arch", "_target_cpu")}
    for switch in switches.values():
        word = switch.word if switch.value in {*_OFF, *_OPPOSITES} else switch.value
        names.setdefault(word, set()).add(switch.name)
    words = re.compile(r"[\w.-]+")
    stacks = set()
    deciding: dict[str, set[str]] = {}  # for each macro, what its definitions are under
    for _, line, stack in nested(source):
        stacks.add(tests := " ".join(stack))
        if definition := DEFINITION.match(line.strip()):
            deciding.setdefault(definition[1], set()).update(words.findall(tests))
    groups = set()
    for tests in stacks:
        group = frozenset(name for word in words.findall(tests) for name in names.get(word, ()))
        groups.add(group)
        # What is hidden behind a switch also depends on whatever redefines the macros tested there.
        if hiding := frozenset(n for n in group if n in switches and not switches[n].default):
            further = {one for word in words.findall(tests) for one in deciding.get(word, ())}
            groups |= {hiding | {name} for word in further for name in names.get(word, ())}
    return groups


def nested(source: Source) -> Iterator[tuple[int, str, list[str]]]:
    """Each line of a spec or a makefile, with the tests that it is under."""
    stack: list[str] = []
    for number, line in source.lines.items():
        if re.match(r"\s*(%if(n?(arch|os))?|ifn?(eq|def))\b", line):
            stack.append(line)
        elif stack and re.match(r"\s*(%elif|else\s+ifn?(eq|def))", line):
            stack[-1] += f" {line}"
        elif stack and re.match(r"\s*%?endif\b", line):
            stack.pop()
        yield number, line, stack
