"""What compiler flags ask of a CPU, beyond its architecture's baseline."""

import re
from collections.abc import Iterable

# Each level of x86-64, with the extensions that it brings and the CPUs that stop at it.
_X86_EXTENSIONS = {
    2: r"s?sse3|sse4.*|popcnt|cx16|aes|pclmul",
    3: r"avx2?|avxvnni.*|fma4?|bmi2?|f16c|lzcnt|movbe|xop",
    4: r"avx512.*|avx10.*|amx-.*",
}
_X86_CPUS = {
    1: r"x86-64|k8|opteron|athlon64|i[3-6]86|pentium.*",
    2: r"x86-64-v2|nocona|core2|corei7|nehalem|westmere|atom|bonnell|silvermont|slm|goldmont.*"
    r"|tremont|amdfam10|barcelona|btver1",
    4: r"x86-64-v4|.*avx512|kn[lm]|(cannon|ice|cascade|cooper|tiger|rocket)lake.*|.*rapids.*"
    r"|znver[4-9]",
}
_OTHER_X86_CPUS = 3
_ARMV8_0_CPUS = r"generic|cortex-a(3[45]|5[37]|7[23])(\.cortex-a\d+)?|thunderx|xgene1"
_BASE_EXTENSIONS = {"aarch64": r"no.*|fp|simd", "arm": r"no.*|fp|vfpv3-d16|vfp|auto"}
_SIMD_NAMES = {"simd": "neon", "neon-vfpv3": "neon"}
THIS_MACHINE = re.compile(r"-m(arch|cpu|fpu)=native\S*|-xHost")


def demands(family: str, flags: Iterable[str]) -> frozenset[str]:
    """Levels and extensions. A level brings those below it. `family` is meson's name."""
    chosen: dict[str, str] = {}
    switches: set[str] = set()
    for flag in flags:
        name, equals, value = flag.removeprefix("-m").partition("=")
        if equals:
            chosen[name] = value
        elif name.startswith("no-"):
            switches.discard(name.removeprefix("no-"))
        else:
            switches.add(name)
    if family in ("x86", "x86_64"):
        return _x86(chosen.get("arch", "x86-64"), switches)
    return _arm(family, chosen) if family in _BASE_EXTENSIONS else frozenset()


def stated(family: str, cpu: str) -> frozenset[str]:
    """The same for `project.cpu`, which is a value of -march or -mcpu."""
    option = "cpu" if family in _BASE_EXTENSIONS and not cpu.startswith("armv") else "arch"
    return demands(family, [f"-m{option}={cpu}"] if cpu else [])


def statement(family: str, needed: Iterable[str]) -> str:
    """A value of `project.cpu` that covers these."""
    names = sorted(needed)
    levels = [name for name in names if not name.startswith("+")]
    baseline = "armv7-a" if family == "arm" else "armv8-a"
    return "".join([levels[-1] if levels else baseline, *(n for n in names if n not in levels)])


def _x86(cpu: str, switches: Iterable[str]) -> frozenset[str]:
    named = (level for level, names in _X86_CPUS.items() if re.fullmatch(names, cpu))
    levels = [next(named, _OTHER_X86_CPUS)]
    for switch in switches:
        levels += [level for level, names in _X86_EXTENSIONS.items() if re.fullmatch(names, switch)]
    return frozenset(f"x86-64-v{level}" for level in range(2, max(levels) + 1))


def _arm(family: str, chosen: dict[str, str]) -> frozenset[str]:
    base, *extensions = (chosen.get("arch") or chosen.get("cpu") or "generic").split("+")
    found = set()
    if version := re.fullmatch(r"armv([89])(?:\.(\d))?-a", base):
        major, minor = int(version[1]), int(version[2] or 0)
        found |= {f"armv9.{n}-a" for n in range(minor + 1) if major == 9}
        found |= {f"armv8.{n}-a" for n in range(minor + (6 if major == 9 else 1))}
    elif family == "aarch64" and not re.fullmatch(_ARMV8_0_CPUS, base):
        found.add(base)
    if family == "aarch64":
        found.discard("armv8.0-a")
    elif "fpu" in chosen:
        extensions.append(chosen["fpu"])
    beyond = (name for name in extensions if not re.fullmatch(_BASE_EXTENSIONS[family], name))
    return frozenset(found | {f"+{_SIMD_NAMES.get(name, name)}" for name in beyond})
