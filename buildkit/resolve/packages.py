"""Binary packages: a role's defaults, with what the config sets over them."""

import re
import textwrap
from collections.abc import Iterable, Mapping, Sequence

from buildkit.config import schema
from buildkit.errors import ConfigError, nearest
from buildkit.facts.distros import Format
from buildkit.model.conditions import ALWAYS, If
from buildkit.model.paths import FileRule, InstallPath
from buildkit.model.project import (
    RELATIONS,
    Dependency,
    Package,
    Past,
    PathPairs,
    PathSettings,
    Role,
    User,
)
from buildkit.resolve.conditions import Conditions
from buildkit.resolve.dependencies import Dependencies, Sibling
from buildkit.resolve.needs import with_needs
from buildkit.resolve.paths import COMMON_LAYOUT, Paths
from buildkit.resolve.roles import ROLES, default_files, default_names
from buildkit.system.inputs import Inputs


def paragraphs(text: str) -> str:
    lines = textwrap.dedent(text).strip("\n").splitlines()
    return "\n".join(line.rstrip() for line in lines).rstrip()


def source_names(written: schema.Project) -> dict[Format, str]:
    return {"deb": written.name, "rpm": written.rpm_name or written.name}


def symbols_files(packages: Iterable[Package], inputs: Inputs) -> tuple[str, ...]:
    """One may be for a single architecture: libx1.symbols.armhf."""
    names = {f"debian/{package.names.get('deb')}" for package in packages}
    found = (*inputs.glob("debian/*.symbols"), *inputs.glob("debian/*.symbols.*"))
    return tuple(path for path in found if path.rpartition(".symbols")[0] in names)


class Packages:
    def __init__(
        self,
        config: schema.Config,
        conditions: Conditions,
        paths: Paths,
        inputs: Inputs,
        for_dev: Sequence[str],
    ) -> None:
        self.for_dev = for_dev
        self.project, self.written = config.project, config.packages
        self.conditions, self.paths, self.inputs = conditions, paths, inputs
        self.roles = {key: _role(key, written) for key, written in self.written.items()}
        self.by_role: dict[Role | None, list[str]] = {}
        for key, role in self.roles.items():
            self.by_role.setdefault(role, []).append(key)
        self.siblings = {key: self._identity(key) for key in self.written}
        self.dependencies = Dependencies(conditions, self.siblings)

    def resolve(self) -> dict[str, Package]:
        self._check_names()
        return {key: self._package(key) for key in self.written}

    def _identity(self, key: str) -> Sibling:
        written = self.written[key]
        names = {
            format: default_names(source, key, self.roles[key], written.soversion)[format]
            for format, source in source_names(self.project).items()
        }
        if written.name:
            names = {
                "deb": written.name.deb or names["deb"],
                "rpm": written.name.rpm or names["rpm"],
            }
        when = self.conditions.of(
            written, f"packages.{key}", self.conditions.formats(written.formats)
        )
        formats = {t.format for t in self.conditions.targets.values() if when.within(t) is not None}
        return Sibling({format: name for format, name in names.items() if format in formats}, when)

    def _check_names(self) -> None:
        for target in self.conditions.targets.values():
            seen: dict[str, str] = {}
            for key, sibling in self.siblings.items():
                if sibling.when.within(target) is None:
                    continue
                name = sibling.names[target.format]
                if seen.setdefault(name, key) != key:
                    problem = f"has the {target.format} name {name}, as packages.{seen[name]} does"
                    raise ConfigError(f"packages.{key}", problem, "set its name")
            if not seen:
                raise ConfigError(f"targets.{target.name}", "has no package")

    def _package(self, key: str) -> Package:
        written, role, place = self.written[key], self.roles[key], f"packages.{key}"
        defaults = ROLES[role]
        label = defaults.label.format(key=key)
        contents = "This package " + (
            "is a metapackage." if role == "meta" else f"holds the {label}."
        )
        about = paragraphs(self.project.description)
        # Debian does not let a description begin with its summary.
        default = f"{about}\n\n{contents}" if about else f"{contents}\n\n{self.project.summary}"
        labelled = f"{self.project.summary} - {label}"
        independent = written.arch_independent
        package = Package(
            key=key,
            role=role,
            names=self.siblings[key].names,
            summary=written.summary or (labelled if len(labelled) < 80 else self.project.summary),
            description=paragraphs(written.description) or default,
            section=written.section or defaults.section or self.project.section,
            when=self.siblings[key].when,
            arch_independent=defaults.arch_independent if independent is None else independent,
            soversion=written.soversion,
            relations={relation: self._relation(key, relation) for relation in RELATIONS},
            files=self._files(key),
            exclude=self.paths.rules(written.exclude, f"{place}.exclude"),
            conffiles=tuple(self.paths.literal(p, f"{place}.conffiles") for p in written.conffiles),
            modes=self._by_glob(written.modes, f"{place}.modes"),
            owners=self._by_glob(written.owners, f"{place}.owners"),
            users=tuple(self._user(user, f"{place}.users") for user in written.users),
            groups=tuple(written.groups),
            past=self._past(written, place),
            multi_arch=written.multi_arch,
            links=self._links(written.links, f"{place}.links"),
            unit_files=tuple(written.units),
            scripts=_scripts(written.scripts),
        )
        self._check(package, place)
        return with_needs(package)

    def _by_glob(self, table: Mapping[str, str], key: str) -> PathSettings:
        found = {self.paths.glob(text, key): value for text, value in table.items()}
        for path in found:
            if path.is_system_folder and not (path.folder == "mandir" and "." in path.name):
                raise ConfigError(key, f"has {path}, which belongs to the distro")
        return tuple(found.items())

    def _user(self, written: schema.User, key: str) -> User:
        if (home := self.paths.literal(written.home, key)).folder in ("libdir", "unitdir"):
            raise ConfigError(key, f"has the home {home}, whose name varies")
        return User(written.name, home.on(COMMON_LAYOUT), tuple(written.groups))

    def _past(self, written: schema.Package, place: str) -> Past:
        def conffile(text: str, name: str) -> InstallPath:
            if (path := self.paths.literal(text, f"{place}.{name}")).folder == "libdir":
                raise ConfigError(f"{place}.{name}", "cannot be in {libdir}, whose name varies")
            return path

        return Past(
            tuple(conffile(text, "removed-conffiles") for text in written.removed_conffiles),
            tuple(
                (conffile(old, "moved-conffiles"), conffile(new, "moved-conffiles"))
                for old, new in written.moved_conffiles.items()
            ),
            self._links(written.former_folders, f"{place}.former-folders"),
            self._links(written.former_links, f"{place}.former-links"),
        )

    def _relation(self, key: str, relation: str) -> tuple[If[Dependency], ...]:
        written, place = self.written[key], f"packages.{key}.{relation.replace('_', '-')}"
        own = self.dependencies.of(getattr(written, relation), place)
        if any(r.sibling == key for item in own for names in item.value.values() for r in names):
            raise ConfigError(place, "names the package itself")
        if relation != "depends" or written.standalone:
            return own
        origin = f"role {self.roles[key]}"
        return (*(self.dependencies.on_sibling(s, ALWAYS, origin) for s in self._needs(key)), *own)

    def _needs(self, key: str) -> list[str]:
        """`x-dev` belongs to the runtime `x` if there is one, and else to the main runtime."""
        role = self.roles[key]
        for needed in ROLES[role].needs:
            stem = key.removesuffix(f"-{role}")
            for candidate in (f"{stem}-{needed}", stem, needed):
                if self.roles.get(candidate) == needed:
                    return [candidate]
            return self.by_role.get(needed, [])
        return []

    def _files(self, key: str) -> tuple[If[FileRule], ...]:
        written, role, place = self.written[key], self.roles[key], f"packages.{key}"
        rules: list[If[FileRule]] = []
        if written.files is None:
            versioned = any(self.written[name].soversion for name in (key, *self._needs(key)))
            for globs in default_files(role, versioned, "static" in self.by_role, self.for_dev):
                texts = (text.replace("{name}", self.project.name) for text in globs)
                paths = tuple(self.paths.glob(text, place) for text in texts)
                rules.append(If(paths, ALWAYS, f"{place} (role {role})"))
        for name, table in (("files", written.files or []), ("extra-files", written.extra_files)):
            for rule in self.paths.rules(table, f"{place}.{name}"):
                rules.append(If((rule.value,), rule.when, rule.origin))
        return tuple(rules)

    def _links(self, table: Mapping[str, str], key: str) -> PathPairs:
        return tuple(self._link(link, to, key) for link, to in table.items())

    def _link(self, link: str, to: str, key: str) -> tuple[InstallPath, InstallPath]:
        path = self.paths.literal(link, key)
        if to[0] not in "{/":
            to = f"{str(path).rpartition('/')[0]}/{to}"
        return path, self.paths.literal(to, key)

    def _check(self, package: Package, place: str) -> None:
        has_contents = package.files or package.links or package.unit_files
        if package.role == "meta" and has_contents:
            raise ConfigError(place, "is a meta package, which has no files")
        if package.role != "meta" and not has_contents and self.written[package.key].files is None:
            hint = 'give it files, or role = "meta"'
            if package.role is None:
                hint = f"{hint}; as a role, {nearest(package.key, filter(None, ROLES))}"
            raise ConfigError(place, "has no files", hint)
        if any(path.folder == "libdir" for path in package.conffiles):
            raise ConfigError(f"{place}.conffiles", "cannot be in {libdir}, whose name varies")
        for unit in package.unit_files:
            if not self.inputs.exists(unit):
                raise ConfigError(f"{place}.units", f"names {unit}, which does not exist")
        for unit in package.units:
            if not re.fullmatch(r"[\w@.:/-]+", unit, re.ASCII):
                raise ConfigError(place, f"has {unit!r}, which is not the name of a systemd unit")
        if package.arch_independent and package.multi_arch == "same":
            raise ConfigError(
                f"{place}.multi-arch", "cannot be same in an arch-independent package"
            )
        if package.arch_independent:
            parts = [*package.files, *(i for items in package.relations.values() for i in items)]
            whens = [package.when, *(part.when for part in parts)]
            in_libdir = any(p.folder == "libdir" for rule in package.files for p in rule.value)
            if in_libdir or any(case.arches is not None for when in whens for case in when.cases):
                hint = "set arch-independent = false"
                raise ConfigError(place, "is arch-independent, but differs by architecture", hint)


def _role(key: str, written: schema.Package) -> Role | None:
    return written.role or next((role for role in ROLES if role == key), None)


def _scripts(written: schema.Scripts | None) -> dict[str, str]:
    scripts = written.model_dump(by_alias=True) if written else {}
    return {name: text.strip("\n") for name, text in scripts.items() if text.strip()}
