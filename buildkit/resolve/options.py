"""Build options: their declarations, and the layers of the config that set them."""

from collections.abc import Mapping

from buildkit.buildsystems.base import BuildSystem
from buildkit.config import schema
from buildkit.errors import ConfigError, nearest
from buildkit.model.conditions import ALWAYS, If, When
from buildkit.model.project import FEATURE_STATES, Option, OptionType, OptionValue, Profile, frozen
from buildkit.resolve.conditions import Conditions
from buildkit.system.inputs import Inputs

_PYTHON_TYPES = {"boolean": bool, "integer": int, "array": tuple}
_DESCRIBED = {
    "boolean": "true or false",
    "integer": "a whole number",
    "array": "a list of strings",
}


def declared_options(
    config: schema.Config, inputs: Inputs, system: BuildSystem
) -> dict[str, Option]:
    if config.options is None:
        return system.declared_options(inputs, config.project.source)
    *others, rendered = system.options_files(config.project.source)
    for file in filter(inputs.exists, others):
        hint = f"drop [options] to keep that file, or remove it to have {rendered} rendered"
        raise ConfigError("options", f"would be hidden by {file}", hint)
    return {name: _declare(name, option, system) for name, option in config.options.items()}


def _declare(name: str, written: schema.Option, system: BuildSystem) -> Option:
    key, default = f"options.{name}", frozen(written.default)
    if system.is_own_option(name):
        hint = f"set it in {system.name}.options"
        raise ConfigError(key, "is not a name that a project may declare", hint)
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
    choices = FEATURE_STATES if kind == "feature" else tuple(written.choices)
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

    def __init__(
        self, options: Mapping[str, Option], conditions: Conditions, system: BuildSystem
    ) -> None:
        self.options, self.conditions, self.system = options, conditions, system
        self.layers: dict[str, list[If[OptionValue]]] = {}

    def add(self, name: str, value: OptionValue, when: When, key: str) -> None:
        if name in self.options:
            value = checked(self.options[name], value, key)
        else:
            self.system.check_undeclared(name, self.options, key)
        self.layers.setdefault(name, []).append(If(value, when, key))

    def add_table(self, table: schema.Settings, when: When, key: str) -> None:
        for name, settings in table.items():
            place = f"{key}.options.{name}"
            for setting in settings:
                condition = self.conditions.of(setting, place, when)
                self.add(name, frozen(setting.value), condition, place)


def resolve_settings(
    config: schema.Config, profiles: Mapping[str, Profile], settings: Settings
) -> dict[str, tuple[If[OptionValue], ...]]:
    options, system = settings.options, settings.system
    if config.options is not None:
        for name, option in options.items():
            settings.add(name, option.default, ALWAYS, f"options.{name}.default")
    if table := getattr(config, system.name):
        settings.add_table(table.options, ALWAYS, system.name)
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
        origin = f"{key}.sanitize" if profile.sanitize else f"{key}.coverage"
        for own, value in system.instrumentation(profiles[name]).items():
            settings.add(own, value, when, origin)
        settings.add_table(profile.options, when, key)
    return {name: tuple(layers) for name, layers in settings.layers.items()}
