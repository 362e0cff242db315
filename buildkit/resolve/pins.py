"""The entries of [[sources]] that are downloads."""

import re

from buildkit.buildsystems.base import BuildSystem
from buildkit.config import schema
from buildkit.errors import ConfigError
from buildkit.model.conditions import If
from buildkit.model.pins import Pin
from buildkit.resolve.conditions import Conditions
from buildkit.system.inputs import CONFIG, Inputs

_PAIRS = {"url": "sha256", "git": "commit"}
_OURS = re.compile(rf"\.|debian(/.*)?|packaging|\.buildkit(/.*)?|{re.escape(CONFIG)}")
_HOW = {
    "sha256": "download the file once and run sha256sum on it",
    "commit": "`git ls-remote` gives it; a tag or a branch can move",
}


def is_pin(source: schema.Source) -> bool:
    return any(getattr(source, name) for name in Pin._fields if name not in ("path", "handover"))


def resolve_pins(
    config: schema.Config, conditions: Conditions, inputs: Inputs, system: BuildSystem
) -> tuple[If[Pin], ...]:
    pins, names = [], dict[str, str]()
    for index, source in enumerate(config.sources):
        if not is_pin(source):
            continue
        key = f"sources[{index}]"
        _check(source, key)
        if f"{config.project.source}/".startswith(f"{source.path}/"):
            raise ConfigError(f"{key}.path", "would hide the project's own build files")
        if source.name and names.setdefault(source.name.lower(), source.path) != source.path:
            raise ConfigError(f"{key}.name", f"repeats {source.name}, with another path")
        pin = Pin(**source.model_dump(include={*Pin._fields}))
        pin = pin._replace(sha256=pin.sha256.lower(), commit=pin.commit.lower())
        pin = pin._replace(handover=system.handover(pin, inputs, config.project.source, key))
        pins.append(If(pin, conditions.of(source, key), key))
    return tuple(pins)


def _check(source: schema.Source, key: str) -> None:
    if bool(source.url) == bool(source.git):
        raise ConfigError(key, "is a download, and needs exactly one of url and git")
    for place, proof in _PAIRS.items():
        if getattr(source, place) and not getattr(source, proof):
            raise ConfigError(f"{key}.{proof}", f"is required with {place}", _HOW[proof])
        if getattr(source, proof) and not getattr(source, place):
            raise ConfigError(f"{key}.{proof}", f"applies only with {place}")
    if source.unpack_to or source.copy_to:
        raise ConfigError(key, "is a download, which is unpacked at its path and nowhere else")
    if _OURS.fullmatch(source.path):
        raise ConfigError(f"{key}.path", f"is {source.path!r}, which a download may not replace")
