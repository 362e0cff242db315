"""meson options: their declarations, and the layers of the config that set them."""

import json
import posixpath
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from buildkit.config import schema
from buildkit.errors import ConfigError, UsageError, nearest
from buildkit.facts import meson
from buildkit.facts.folders import MESON_FOLDERS
from buildkit.model.conditions import ALWAYS, If, When
from buildkit.model.project import Option, OptionType, OptionValue
from buildkit.resolve.conditions import Conditions
from buildkit.system import process
from buildkit.system.inputs import Inputs

_PYTHON_TYPES = {"boolean": bool, "integer": int, "array": tuple}
_DESCRIBED = {
    "boolean": "true or false",
    "integer": "a whole number",
    "array": "a list of strings",
}


def declared_options(config: schema.Config, inputs: Inputs) -> dict[str, Option]:
    files = [
        posixpath.normpath(f"{config.project.source}/{name}")
        for name in ("meson.options", "meson_options.txt")
    ]
    if config.options is not None:
        if inputs.exists(files[0]):
            hint = f"drop [options] to keep that file, or remove it to have {files[1]} rendered"
            raise ConfigError("options", f"would be hidden by {files[0]}", hint)
        return {name: _declare(name, option) for name, option in config.options.items()}
    for file in files:
        if (text := inputs.text(file)) is not None:
            return introspect_options(file, text)
    return {}


def introspect_options(file: str, text: str) -> dict[str, Option]:
    """Asks meson what an options file declares. A project with no language needs no compiler."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "meson.build").write_text("project('options')\n")
        Path(folder, "meson_options.txt").write_text(text, encoding="utf-8")
        command = [*process.OWN_MESON, "introspect", "--buildoptions", "meson.build"]
        done = process.capture(command, cwd=Path(folder), check=False)
    if done.returncode:
        raise UsageError(f"meson cannot read {file}", detail=(done.stdout + done.stderr).strip())
    found = (item for item in json.loads(done.stdout) if item["section"] == "user")
    return {item["name"]: _introspected(item) for item in found}


def _introspected(item: dict[str, Any]) -> Option:
    choices = tuple(item.get("choices", ()))
    kind: OptionType = "feature" if choices == meson.FEATURE_STATES else item["type"]
    return Option(item["name"], kind, _frozen(item["value"]), item["description"], choices)


def _declare(name: str, written: schema.Option) -> Option:
    key, default = f"options.{name}", _frozen(written.default)
    reserved = meson.OPTIMISATION_OPTIONS | meson.FIXED_OPTIONS | MESON_FOLDERS
    if meson.is_builtin(name) or name in reserved or {*name} & {*".:+"}:
        raise ConfigError(
            key, "is not a name that a project may declare", "set it in meson.options"
        )
    if written.type is None and not written.choices and str(default).lower() in ("true", "false"):
        kind: OptionType = "boolean"  # so that a quoted boolean is reported, not taken as text
    else:
        kind = written.type or _inferred_type(default, written.choices)
    if kind == "combo" and not written.choices:
        raise ConfigError(f"{key}.choices", "is required for a combo")
    if written.choices and kind not in ("combo", "array"):
        raise ConfigError(f"{key}.choices", "applies only to a combo or an array")
    if (written.min, written.max) != (None, None) and kind != "integer":
        raise ConfigError(key, "has min or max, which apply only to an integer")
    choices = meson.FEATURE_STATES if kind == "feature" else tuple(written.choices)
    option = Option(
        name, kind, default, written.description, choices, written.min, written.max, written.yield_
    )
    return option._replace(default=checked(option, default, f"{key}.default"))


def _inferred_type(default: OptionValue, choices: list[str]) -> OptionType:
    if isinstance(default, tuple):
        return "array"
    if isinstance(default, int):
        return "boolean" if isinstance(default, bool) else "integer"
    return "combo" if choices else "string"


def _frozen(value: Any) -> OptionValue:
    frozen: OptionValue = tuple(value) if isinstance(value, list) else value
    return frozen


def checked(option: Option, value: OptionValue, key: str) -> OptionValue:
    if option.type == "feature" and isinstance(value, bool):
        return "enabled" if value else "disabled"
    if type(value) is not _PYTHON_TYPES.get(option.type, str):
        hint = ""
        if isinstance(value, str) and (value.lower() in ("true", "false") or value.isdigit()):
            hint = f"drop the quotes: {value.lower()}"
        elif option.type in ("string", "combo") and not isinstance(value, tuple):
            hint = f'put it in quotes: "{str(value).lower()}"'
        raise ConfigError(key, f"must be {_DESCRIBED.get(option.type, 'a string')}", hint)
    for item in value if isinstance(value, tuple) else (value,):
        if option.choices and item not in option.choices:
            raise ConfigError(key, f"cannot be {item!r}", nearest(str(item), option.choices))
    if isinstance(value, int):
        if option.minimum is not None and value < option.minimum:
            raise ConfigError(key, f"must be at least {option.minimum}")
        if option.maximum is not None and value > option.maximum:
            raise ConfigError(key, f"must be at most {option.maximum}")
    return value


class Settings:
    """Collects each option's values in order of precedence, lowest first."""

    def __init__(self, options: Mapping[str, Option], conditions: Conditions) -> None:
        self.options, self.conditions = options, conditions
        self.layers: dict[str, list[If[OptionValue]]] = {}

    def add(self, name: str, value: OptionValue, when: When, key: str) -> None:
        if name in self.options:
            value = checked(self.options[name], value, key)
        elif name in MESON_FOLDERS:
            raise ConfigError(key, "moves a folder", f"set folders.{name}, so file rules follow")
        elif name in meson.OPTIMISATION_OPTIONS:
            hint = 'to change the optimisation, give a profile cflags = ["-O0"]'
            raise ConfigError(key, "is decided by the distro's flags in a package", hint)
        elif name in meson.FIXED_OPTIONS:
            raise ConfigError(key, "is fixed by the packaging")
        elif not meson.is_builtin(name):
            hint = nearest(name, self.options or meson.BUILTIN_OPTIONS)
            raise ConfigError(key, "is not a declared option", hint)
        self.layers.setdefault(name, []).append(If(value, when, key))

    def add_table(self, table: schema.Settings, when: When, key: str) -> None:
        for name, settings in table.items():
            place = f"{key}.options.{name}"
            for setting in settings:
                condition = self.conditions.of(setting, place, when)
                self.add(name, _frozen(setting.value), condition, place)


def resolve_settings(
    config: schema.Config, options: Mapping[str, Option], conditions: Conditions
) -> dict[str, tuple[If[OptionValue], ...]]:
    settings = Settings(options, conditions)
    if config.options is not None:
        for name, option in options.items():
            settings.add(name, option.default, ALWAYS, f"options.{name}.default")
    if config.meson:
        settings.add_table(config.meson.options, ALWAYS, "meson")
    for name, target in config.targets.items():
        settings.add_table(target.options, When(targets=(name,)), f"targets.{name}")
    for name, feature in config.features.items():
        for follower in feature.option:
            key = f"features.{name}.option ({follower})"
            if follower in options and options[follower].type not in ("boolean", "feature"):
                hint = f"give its value in features.{name}.options"
                raise ConfigError(key, "is not a boolean or feature option", hint)
            for on in (False, True):
                settings.add(follower, on, When(features=((name, on),)), key)
        settings.add_table(feature.options, When(features=((name, True),)), f"features.{name}")
    for name, profile in config.profiles.items():
        key, when = f"profiles.{name}", When(profiles=(name,))
        if profile.sanitize:
            sanitizers = ",".join(sorted(set(profile.sanitize)))
            settings.add("b_sanitize", sanitizers, when, f"{key}.sanitize")
            # With clang, a shared library leaves the sanitizer's symbols undefined.
            settings.add("b_lundef", False, when, f"{key}.sanitize")
        if profile.coverage:
            settings.add("b_coverage", True, when, f"{key}.coverage")
        settings.add_table(profile.options, when, key)
    return {name: tuple(layers) for name, layers in settings.layers.items()}
