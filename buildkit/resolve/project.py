"""Puts the parts of a Project together."""

import posixpath

from buildkit.buildsystems import BUILD_SYSTEMS
from buildkit.buildsystems.base import BuildSystem
from buildkit.config import schema
from buildkit.errors import ConfigError
from buildkit.facts.arches import ARCH_BY_ANY_NAME
from buildkit.model.conditions import ALWAYS, RELEASE, If, When
from buildkit.model.project import (
    Acceptance,
    Dependency,
    ExtraSource,
    Feature,
    Profile,
    Project,
    Releasing,
    Switch,
    Workflow,
)
from buildkit.model.versions import Version
from buildkit.resolve import licenses
from buildkit.resolve.conditions import Conditions, known, parse_range, resolve_target
from buildkit.resolve.dependencies import Dependencies
from buildkit.resolve.needs import with_python
from buildkit.resolve.options import Settings, declared_options, resolve_settings
from buildkit.resolve.packages import Packages, paragraphs, source_names, symbols_files
from buildkit.resolve.patches import resolve_patches
from buildkit.resolve.paths import Paths
from buildkit.resolve.pins import is_pin, resolve_pins
from buildkit.resolve.tests import resolve_tests
from buildkit.system.inputs import Inputs

# Build profiles that Debian defines, and the mark of a host build.
_RESERVED_PROFILES = {"nocheck", "nodoc", "noudeb", "cross", "host"}


def resolve(config: schema.Config, inputs: Inputs) -> Project:
    written = config.project
    system = _build_system(config, inputs)
    table = getattr(config, system.name)
    _check_switches(config)
    written_profiles = {RELEASE: schema.Profile(), **config.profiles}
    profiles = {name: _profile(name, one, system) for name, one in written_profiles.items()}
    written_targets = config.targets or dict.fromkeys(("ubuntu", "tizen"), schema.Target())
    targets = {name: resolve_target(name, target) for name, target in written_targets.items()}
    conditions = Conditions(targets, profiles, config.features)
    paths = Paths(config.folders, config.macros, conditions)
    options = declared_options(config, inputs, system)
    license_file = licenses.license_file(
        written.license_file, "project", (".", written.source), inputs
    )
    license_text = licenses.license_text(license_file, inputs)
    verify = config.verify or schema.Verify()
    if verify.consumer and not inputs.exists(verify.consumer):
        raise ConfigError("verify.consumer", f"names {verify.consumer}, which does not exist")
    packages = Packages(config, conditions, paths, inputs, system.development_files).resolve()
    return Project(
        name=written.name,
        source_names=source_names(written),
        version=Version(written.version, written.revision, written.epoch),
        summary=written.summary,
        description=paragraphs(written.description) or written.summary,
        license=written.license,
        license_file=license_file,
        license_text=license_text,
        copyright=licenses.holders(written.copyright, license_text, written.name),
        bundled=tuple(licenses.resolve_bundled(config, inputs)),
        homepage=written.homepage,
        maintainer=written.maintainer,
        source=written.source,
        version_file=written.version_file,
        section=written.section,
        debug_packages=written.debug_packages,
        cpus={
            ARCH_BY_ANY_NAME[
                known(name, ARCH_BY_ANY_NAME, "project.cpu", "an architecture")
            ].name: cpu
            for name, cpu in written.cpu.items()
        },
        symbols_files=symbols_files(packages.values(), inputs),
        templates=written.templates,
        extended=_extended_templates(written.templates, inputs),
        unmanaged=(*written.unmanaged, *config.unmanaged),
        pass_env=tuple(written.pass_env),
        build_system=system.name,
        build_system_version=parse_range(table.version if table else "", f"{system.name}.version"),
        owns_options=config.options is not None,
        options=options,
        settings=resolve_settings(config, profiles, Settings(options, conditions, system)),
        macros=config.macros,
        macro_paths=paths.macro_paths,
        moved_folders=paths.moved,
        profiles=profiles,
        features={
            name: Feature(name, one.default, one.description, _switch(one.switch))
            for name, one in config.features.items()
        },
        targets=targets,
        build_deps=with_python(
            _build_deps(config, Dependencies(conditions, {})), packages.values()
        ),
        dev_deps=tuple(written.dev_deps),
        packages=packages,
        not_installed=paths.rules(written.not_installed, "project.not-installed"),
        extra_sources=_extra_sources(config, conditions, inputs),
        pins=resolve_pins(config, conditions, inputs, system),
        patches=resolve_patches(inputs),
        tests=resolve_tests(config.tests or schema.Tests(), conditions, inputs),
        workflow=Workflow(config.github.install, config.github.runs_on) if config.github else None,
        consumer=verify.consumer,
        accepted=tuple(Acceptance(a.code, a.place, a.reason) for a in verify.accept),
        releasing=releasing(config.release),
        origins=_origins(config, written_targets),
    )


def _build_system(config: schema.Config, inputs: Inputs) -> BuildSystem:
    source, named = config.project.source, config.project.build_system
    choices = [BUILD_SYSTEMS[named]] if named else list(BUILD_SYSTEMS.values())
    present = (s for s in choices if inputs.exists(posixpath.normpath(f"{source}/{s.build_file}")))
    if not (system := next(present, None)):
        files = " or ".join(choice.build_file for choice in choices)
        problem = f"is {source!r}, which has no {files}"
        raise ConfigError("project.source", problem, f"set it to the folder of {files}")
    for other in BUILD_SYSTEMS.keys() - {system.name}:
        if getattr(config, other):
            hint = f'rename the table to [{system.name}], or set project.build-system = "{other}"'
            raise ConfigError(other, f"does not apply, as {system.name} builds the project", hint)
    return system


def releasing(table: schema.Release | None) -> Releasing:
    table = table or schema.Release()
    earlier = tuple(table.earlier_keys)
    return Releasing(table.folder, table.key_, table.tag_prefix, table.ppa, table.url, earlier)


def _check_switches(config: schema.Config) -> None:
    """Profiles and features share one namespace in Debian's build profiles."""
    taken = {RELEASE: "the default profile"}
    words = [(f"profiles.{name}", name) for name in config.profiles if name != RELEASE]
    words += [(f"features.{name}", no + name) for name in config.features for no in ("", "no")]
    texts = {f"profiles.{name}.switch": one.switch for name, one in config.profiles.items()}
    texts |= {f"features.{name}.switch": one.switch for name, one in config.features.items()}
    for key, text in texts.items():
        if switch := _switch(text):
            words.append((key, "=".join(switch)))
            if key == f"profiles.{RELEASE}.switch" or switch.variable == "build_profile":
                hint = "release is the default, and the spec defines build_profile itself"
                raise ConfigError(key, "is not possible here", hint)
            if text == "profile":
                hint = "Tizen gives that macro a word: name it, as in profile=tv"
                raise ConfigError(key, "is not possible here", hint)
    for key, word in words:
        if (holder := taken.setdefault(word.replace("_", "-"), key)) != key:
            raise ConfigError(key, f"clashes with {holder}", "rename it")
    for name, profile in config.profiles.items():
        if name in _RESERVED_PROFILES:
            raise ConfigError(f"profiles.{name}", "has a reserved name", "rename it")
        if "thread" in profile.sanitize and {"address", "leak"} & {*profile.sanitize}:
            hint = "give thread a profile of its own"
            raise ConfigError(f"profiles.{name}.sanitize", "joins sanitizers that clash", hint)


def _switch(text: str) -> Switch | None:
    variable, _, value = text.partition("=")
    return Switch(variable, value or "1") if text else None


def _profile(name: str, written: schema.Profile, system: BuildSystem) -> Profile:
    # Left to itself, UBSan reports and carries on.
    strict = ["-fno-sanitize-recover=all", "-fno-omit-frame-pointer"] if written.sanitize else []
    exact = ["-O0", "-U_FORTIFY_SOURCE"] if written.coverage else []
    cflags = (*strict, *exact, *written.cflags)
    profile = Profile(
        name,
        _switch(written.switch),
        cflags,
        tuple(written.ldflags),
        tuple(written.sanitize),
        written.coverage,
    )
    flags = system.instrumentation_flags(profile)
    return profile._replace(cflags=(*flags, *cflags), ldflags=(*flags, *profile.ldflags))


def _build_deps(config: schema.Config, resolver: Dependencies) -> tuple[If[Dependency], ...]:
    tables: list[tuple[str, schema.Layer | schema.Project, When]] = [
        ("project", config.project, ALWAYS),
        *((f"targets.{n}", t, When(targets=(n,))) for n, t in config.targets.items()),
        *((f"features.{n}", f, When(features=((n, True),))) for n, f in config.features.items()),
        *((f"profiles.{n}", p, When(profiles=(n,))) for n, p in config.profiles.items()),
    ]
    return tuple(
        dependency
        for key, table, when in tables
        for dependency in resolver.of(table.build_deps, f"{key}.build-deps", when)
    )


def _extended_templates(folder: str, inputs: Inputs) -> tuple[str, ...]:
    if not folder:
        return ()
    if not (files := inputs.glob(f"{folder}/*.j2") + inputs.glob(f"{folder}/*/*.j2")):
        raise ConfigError("project.templates", f"is {folder!r}, which holds no .j2 file")
    return tuple(posixpath.relpath(file, folder) for file in files)


def _extra_sources(
    config: schema.Config, conditions: Conditions, inputs: Inputs
) -> tuple[If[ExtraSource], ...]:
    sources = []
    for index, source in enumerate(config.sources):
        if is_pin(source):
            continue
        key = f"sources[{index}]"
        if not inputs.exists(source.path):
            raise ConfigError(f"{key}.path", f"names {source.path}, which does not exist")
        if source.unpack_to and source.copy_to:
            raise ConfigError(key, "can have only one of unpack-to and copy-to")
        value = ExtraSource(source.path, source.unpack_to, source.copy_to)
        sources.append(If(value, conditions.of(source, key), key))
    return tuple(sources)


def _origins(config: schema.Config, targets: dict[str, schema.Target]) -> dict[str, str]:
    tables: dict[str, schema.Table] = {
        "project": config.project,
        "tests": config.tests or schema.Tests(),
        **{f"targets.{name}": table for name, table in targets.items()},
        **{f"features.{name}": table for name, table in config.features.items()},
        **{f"packages.{name}": table for name, table in config.packages.items()},
    }
    return {
        f"{key}.{field.alias}": "the role's default" if key.startswith("packages") else "default"
        for key, table in tables.items()
        for name, field in type(table).model_fields.items()
        if name not in table.model_fields_set
    }
