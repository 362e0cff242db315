"""The config's tables. The JSON Schema and the reference page are made from these types."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, model_validator

from buildkit.config import values as v
from buildkit.errors import nearest
from buildkit.facts.distros import DistroName, Format
from buildkit.model.project import MultiArch, OptionType, Role


def key(description: str, default: Any = ..., **extra: Any) -> Any:
    return Field(default, description=description, **extra)


class Table(BaseModel):
    model_config = ConfigDict(
        strict=True,
        frozen=True,
        extra="forbid",
        defer_build=True,
        alias_generator=lambda name: name.rstrip("_").replace("_", "-"),
    )

    @model_validator(mode="before")
    @classmethod
    def _only_known_keys(cls, table: Any) -> Any:
        if isinstance(table, dict):
            known = [field.alias or name for name, field in cls.model_fields.items()]
            for name in table:
                if name not in known:
                    raise v.invalid("is not a known key", nearest(name, known), name)
        return table


def table_or(short_key: str, table: type[Table], accepts: Any) -> Any:
    """A value that is not a table stands for `{ short_key = value }`."""
    return v.shorthand(
        lambda value: value if isinstance(value, dict) else {short_key: value}, accepts | table
    )


class When(Table):
    """A condition. All of its keys must hold. A list holds if any of its names does, except that
    all features must. `!name` negates."""

    arch: v.Words = key("Architectures, by either distro's name.", [])
    target: v.Words = key("Names of targets.", [])
    distro: v.Words = key("`ubuntu`, `debian` or `tizen`.", [])
    format: v.Words = key("`deb` or `rpm`.", [])
    profile: v.Words = key("Names of profiles.", [])
    feature: v.Words = key("Features that are on, or with `!` off.", [])
    release: v.Line = key("A range such as `>= 6.5, < 9`; the targets must be of one distro.", "")


class Conditional(Table):
    when: Annotated[list[When], v.shorthand(v.listed, When | list[When])] | None = key(
        "Where this applies: a condition, or a list of which one must hold.", None, min_length=1
    )


class Dependency(Conditional):
    """A string is short for `name`. A name may carry a range and alternatives:
    `"a >= 1.0, < 2.0 | b"`. `"@key"` is short for `package`."""

    name: v.Line = key("The name in both formats.", "")
    deb: v.Line = key("The name in debs. Alone, the dependency is for debs only.", "")
    rpm: v.Line = key("The name in rpms, such as `pkgconfig(zlib)`.", "")
    version: v.Line = key("A range such as `>= 1.0, < 2.0`, for names without their own.", "")
    package: v.Line = key("The key of a sibling package, pinned to this exact version.", "")


Dependencies = list[Annotated[Dependency, table_or("name", Dependency, str)]]


class Files(Conditional):
    """A string is short for `path`. A path starts with a typed folder (`{libdir}/...`) or `/`.
    `*` and `?` are wildcards, and a folder brings all that is in it."""

    path: v.Words = key("One path or several.")


FileList = list[Annotated[Files, table_or("path", Files, str)]]


class Setting(Conditional):
    """An option's value under a condition. A bare value always applies; in a list of these, the
    last one that holds wins."""

    value: v.Value = key("The value.")


def _settings(value: Any) -> Any:
    if isinstance(value, list) and any(isinstance(item, dict) for item in value):
        return [item if isinstance(item, dict) else {"value": item} for item in value]
    return [value if isinstance(value, dict) else {"value": value}]


_SETTING_FORMS = bool | int | str | Setting | list[bool | int | str | Setting]
Settings = dict[v.OptionName, Annotated[list[Setting], v.shorthand(_settings, _SETTING_FORMS)]]


class Project(Table):
    """What is packaged."""

    name: v.DebName = key("The source package's name.")
    rpm_name: v.RpmName = key("The spec's name, if it is another.", "")
    version: v.VersionText = key("`1.0.0-rc1` becomes `1.0.0~rc1` in both formats.")
    revision: v.Revision = key("The Debian revision and the rpm release.", "1")
    epoch: int = key("Written only if above 0.", 0, ge=0, lt=2**31)
    summary: v.Phrase = key("One line.")
    description: v.Text = key("Paragraphs and blank lines are kept. Default: the summary.", "")
    license: v.Phrase = key("An SPDX expression.")
    license_file: v.PlainPath = key("Default: `LICENSE` or `COPYING`, if there is one.", "")
    copyright: v.Text = key(
        "The holders, one per line. Default: those that the licence file names.", ""
    )
    homepage: v.Url = key("The project's page.", "")
    maintainer: v.Maintainer = key("`Name <user@host>`.")
    source: v.ProjectPath = key("The folder of `meson.build` or `CMakeLists.txt`.", ".")
    build_system: Literal["meson", "cmake"] | None = key(
        "Default: meson if there is a `meson.build`, else cmake.", None
    )
    version_file: v.ProjectPath = key(
        "A file rendered with the version, for meson's `version: files(...)`.", ""
    )
    section: v.Key = key("The Debian section of packages whose role gives none.", "libs")
    build_deps: Dependencies = key("Needed to build and test, besides the build system.", [])
    dev_deps: list[v.DebName] = key("More Debian packages for `doctor --install --all`.", [])
    pass_env: list[v.VariableGlob] = key(
        "Variables that reach builds and tests, beyond compilers and flags. `*` is a wildcard.", []
    )
    cpu: dict[v.Key, v.Cpu] = key(
        'What the packages need beyond an architecture\'s baseline: `{ x86_64 = "x86-64-v3" }`. '
        "It adds no flag.",
        {},
    )
    debug_packages: bool = key("Whether to make dbgsym and debuginfo packages.", True)
    not_installed: FileList = key("Files that the build installs and no package ships.", [])
    templates: v.ProjectPath = key("A folder of templates that extend the built-in ones.", "")
    unmanaged: list[v.ProjectPath] = key("Rendered files that you keep by hand instead.", [])


class Meson(Table):
    """How meson is called in every variant."""

    version: v.Line = key("The range of meson versions to build-depend on.", "")
    options: Settings = key("Options for all variants.", {})


class CMake(Table):
    """How CMake is called in every variant."""

    version: v.Line = key("The range of CMake versions to build-depend on.", "")
    options: Settings = key("Cache variables for all variants. A list is joined by `;`.", {})


class Option(Table):
    """An option in the rendered `meson_options.txt`. A bare value is short for `default`. Without
    `[options]`, the project keeps its own file."""

    default: v.Value = key("The value where nothing sets another.")
    type: OptionType | None = key("Default: the type of `default`; `combo` with choices.", None)
    description: v.Line = key("Shown by `meson configure`.", "")
    choices: list[v.Line] = key("What a combo or an array may hold.", [])
    min: int | None = key("An integer's least value.", None)
    max: int | None = key("An integer's greatest value.", None)
    yield_: bool = key("As a subproject, take the parent's value.", False)


class Layer(Table):
    options: Settings = key("Build options that this sets.", {})
    build_deps: Dependencies = key("Build dependencies that this adds.", [])


class Profile(Layer):
    """A way to build. `release` always exists and is the default."""

    switch: v.Switch = key(
        "A variable or rpm macro that selects this profile when it is 1; or `name=value`.", ""
    )
    cflags: list[v.Flag] = key("Added to the C and C++ flags, such as `-O0`.", [])
    ldflags: list[v.Flag] = key("Added to the linker's flags.", [])
    sanitize: list[Literal["address", "undefined", "thread", "leak"]] = key(
        "Sanitizers. Any report fails the run.", []
    )
    coverage: bool = key("Whether `test` writes a gcovr report.", False)


class Feature(Layer):
    """A switch: `--with x`, `--without x`. Packages, files and dependencies follow it through
    `when = { feature = "x" }`."""

    default: bool = key("Whether it is on unless switched.", False)
    description: v.Line = key("A comment in the rendered files.", "")
    switch: v.Switch = key(
        "A variable or rpm macro that turns it on with 1 and off with 0; or `name=value`, where "
        "any other value turns it off.",
        "",
    )
    option: v.Words = key("Boolean or feature options that follow the switch.", [])


class Target(Layer):
    """A distro release to package for. Default: `ubuntu` and `tizen`."""

    distro: DistroName | None = key("Default: the target's name.", None)
    release: v.Release = key("A number or codename. Default: 24.04, 12 or 9.0.", "")
    arch: v.Words = key("The architectures of `--all`.", ["x86_64", "aarch64", "armv7l"])
    mirror: v.Url = key("The apt mirror of clean roots. Default: the host's or the distro's.", "")
    ports_mirror: v.Url = key("The same for all but x86, which Ubuntu keeps apart.", "")
    repositories: list[v.Phrase] = key(
        "More for clean roots: `ppa:owner/name` or a `deb ...` line. For gbs, the URLs of all its "
        "repositories, or with `gbs-profile` those to add.",
        [],
    )
    keyrings: list[v.ProjectPath] = key("The public keys of those repositories.", [])
    gbs_profile: v.Line = key("The profile in `.gbs.conf` to build with.", "")


class Names(Table):
    """A package's name in each format. A string is short for both."""

    deb: v.DebName = key("Default: from the role.", "")
    rpm: v.RpmName = key("Default: from the role.", "")


class Scripts(Table):
    """POSIX shell, run with `set -e`. The install scripts also run on an upgrade; the removal
    scripts do not."""

    pre_install: v.Text = key("Before the files are unpacked.", "")
    post_install: v.Text = key("After the files are unpacked.", "")
    pre_remove: v.Text = key("Before the files are removed.", "")
    post_remove: v.Text = key("After the files are removed.", "")


class User(Table):
    """A system user, with a group of the same name. A string is short for `name`."""

    name: v.Account = key("Its name.")
    home: v.Phrase = key("Its home, which is not made.", "/nonexistent")
    groups: list[v.Account] = key("More groups that it joins, such as `video`.", [])


def _both_names(name: Any) -> Any:
    return name if isinstance(name, dict) else {"deb": name, "rpm": name}


class Package(Conditional):
    """A binary package. Its role gives the names, files and dependencies; each can be set."""

    role: Role | None = key("Default: the key, if that names a role.", None)
    name: Annotated[Names | None, v.shorthand(_both_names, str | Names)] = key(
        "Default: from the role, or `<project>-<key>`.", None
    )
    formats: list[Format] = key("The formats that have this package.", ["deb", "rpm"], min_length=1)
    summary: v.Phrase = key("Default: the project's, with the role.", "")
    description: v.Text = key("Default: the project's, with a sentence on the role.", "")
    section: v.Key = key("The Debian section.", "")
    soversion: v.Revision = key("A runtime library's soversion; part of the deb's name.", "")
    arch_independent: bool | None = key("Default: true for `data` and `doc`.", None)
    files: FileList | None = key("Replaces the role's files.", None)
    extra_files: FileList = key("Adds to the role's files.", [])
    exclude: FileList = key("Taken out of what the files match.", [])
    conffiles: list[v.Phrase] = key("Config files outside `/etc`; those inside need no entry.", [])
    modes: dict[v.Phrase, v.Mode] = key(
        'Modes that the build does not set: `{ "{bindir}/x" = "4755" }`. Paths may be globs.', {}
    )
    owners: dict[v.Phrase, v.Owner] = key(
        'Owners other than root: `{ "{sysconfdir}/x.conf" = "root:adm" }`. Paths may be globs; '
        "a folder means itself alone.",
        {},
    )
    users: list[Annotated[User, table_or("name", User, str)]] = key(
        "System users, made before the files are unpacked. A sysusers.d file needs no entry.", []
    )
    groups: list[v.Account] = key("System groups, likewise.", [])
    links: dict[v.Phrase, v.Phrase] = key("Symbolic links to add: `link = target`.", {})
    units: list[v.PlainPath] = key("systemd units in the project, to install and enable.", [])
    scripts: Scripts | None = key("Install and removal scripts.", None)
    depends: Dependencies = key("Added to the role's and the computed library dependencies.", [])
    pre_depends: Dependencies = key("Installed before this package's scripts run.", [])
    standalone: bool = key("Drops the role's dependency on its sibling.", False)
    recommends: Dependencies = key("Installed by default, but not required.", [])
    provides: Dependencies = key("Other names for this package; only `=` may give a version.", [])
    conflicts: Dependencies = key("Cannot be installed beside this package.", [])
    replaces: Dependencies = key(
        "Older packages that this one takes over from. rpm erases them, unless they are siblings.",
        [],
    )
    takes_files_from: Dependencies = key(
        "Packages that live on, with the versions that held a file of this one: `other < 2.0`.", []
    )
    removed_conffiles: list[v.Phrase] = key("Config files that earlier versions shipped.", [])
    moved_conffiles: dict[v.Phrase, v.Phrase] = key("`old = new`; a user's edits move along.", {})
    former_folders: dict[v.Phrase, v.Phrase] = key(
        "Folders of earlier versions that are links now: `path = target`.", {}
    )
    former_links: dict[v.Phrase, v.Phrase] = key(
        "Links of earlier versions that are folders now: `path = old target`.", {}
    )
    multi_arch: MultiArch | None = key("Default: from the role and the files.", None)


class Source(Conditional):
    """A file or folder that the build needs, shipped even if git ignores it. With `url` or
    `git` it is a pinned download, which only the staged copy and the source packages hold."""

    path: v.PlainPath = key("Its place in the project.")
    unpack_to: v.PlainPath = key("A folder to unpack this tar archive into, before the build.", "")
    copy_to: v.PlainPath = key("A folder to copy it into, before the build.", "")
    url: v.Url = key("A tar or zip archive, unpacked without its top folder; or a single file.", "")
    sha256: v.Sha256 = key("The checksum of what `url` gives.", "")
    git: v.Remote = key("A repository, in place of `url`.", "")
    commit: v.Commit = key("The whole hash of a commit in it.", "")
    name: v.PinName = key("FetchContent's or the wrap's name for the download.", "")
    option: v.PinName = key("A build option that is set to the download's place.", "")
    license: v.Line = key("The download's SPDX expression, for the SBOM.", "")


class Bundled(Table):
    """Sources under a licence of their own, such as a subproject. They get their own paragraph in
    `debian/copyright` and their own entry in the SBOM."""

    path: Annotated[list[v.ProjectPath], v.shorthand(v.listed, str | list[str])] = key(
        "A folder or file, or several.", min_length=1
    )
    name: v.Line = key("Its name in the SBOM. Default: that of the first path.", "")
    version: v.Line = key("Its version in the SBOM.", "")
    license: v.Phrase = key("An SPDX expression.")
    license_file: v.PlainPath = key("Default: its `LICENSE` or `COPYING`, if there is one.", "")
    copyright: v.Text = key("The holders. Default: those that the licence file names.", "")


class Skip(Conditional):
    """Tests to leave out. Give one of `test`, `case` and `file`."""

    test: v.Phrase = key("A glob over the names of tests and test commands.", "")
    case: v.Phrase = key("A glob over gtest cases: `Suite.Case`.", "")
    file: v.Phrase = key("Lists of cases named `<name>.skip.<arch>-<os>`; a path or a glob.", "")
    reason: v.Phrase = key("Shown in every report.")


class Command(Conditional):
    """A test of your own, run last. It gets `$BUILD_DIR` and `$SOURCE_DIR`."""

    name: v.Phrase = key("Its name in reports.")
    run: v.Text = key("A shell script that fails if the test does.")
    shell: Literal["sh", "bash"] = key("What runs it, with `-e`.", "sh")
    folder: v.ProjectPath = key("Where it runs.", ".")
    env: dict[v.Variable, v.Line] = key("Added to the tests' environment.", {})
    timeout: int = key("In seconds.", 300, gt=0)


class Tests(Table):
    """How tests run, alike in buildkit, `debian/rules` and the spec."""

    enabled: bool = key("False builds and packages without tests.", True)
    env: dict[v.Variable, v.Line] = key(
        "The tests' environment. `{builddir}` and `{sourcedir}` are replaced.", {}
    )
    timeout_multiplier: float = key("Scales every timeout.", 1, gt=0, le=1000)
    args: list[v.Phrase] = key("More arguments for `meson test` or `ctest`, such as `-LEslow`.", [])
    build_link: Annotated[list[v.PlainPath], v.shorthand(v.listed, str | list[str])] = key(
        "Links to the build folder that exist while the tests run, for scripts that expect "
        "it under a name such as `build`.",
        [],
    )
    skip: list[Skip] = key("Skip entries.", [])
    command: list[Command] = key("Test commands.", [])


class Github(Table):
    """Renders `.github/workflows/buildkit.yml`, with one job per variant."""

    install: v.Phrase = key("What pip installs to get buildkit: a path, a URL or a requirement.")
    runs_on: v.Phrase = key("The runner's label.", "ubuntu-24.04")


class Accept(Table):
    """A finding of `verify` that you accept."""

    code: v.Phrase = key("The finding's code, or a glob over codes.")
    place: v.Phrase = key("A glob over its place.", "*")
    reason: v.Phrase = key("Shown in every report.")


class Verify(Table):
    """How packages are checked."""

    consumer: v.PlainPath = key(
        "A C or C++ program to build and run against the installed packages. Default: one that "
        "includes the outermost headers.",
        "",
    )
    accept: list[Accept] = key("Accepted findings.", [])


class Release(Table):
    """How releases are cut."""

    folder: v.ProjectPath = key("Where releases and their repositories are kept.", "releases")
    key_: v.Line = key("The GPG key's fingerprint. Default: the maintainer's, or the only one.", "")
    earlier_keys: list[v.Phrase] = key("Keys that signed what is served, before `key`.", [])
    url: v.Url = key("Where `releases/repository` is served; earlier releases come from there.", "")
    tag_prefix: v.Line = key("What precedes the version in a git tag.", "v")
    ppa: v.Line = key("`ppa:owner/name`, for the upload commands that are printed.", "")


class Stack(Table):
    """Projects that are built and released together. Such a config has no `[project]`, and may
    have a `[release]` with `folder`, `key`, `earlier-keys` and `url`."""

    members: list[v.Phrase] = key("Their folders, in any order.", min_length=1)
    name: v.DebName = key("The label of its repository. Default: `stack`.", "")


class StackConfig(Table):
    """A stack's buildkit.toml"""

    stack: Stack
    release: Release | None = None


class Config(Table):
    """buildkit.toml"""

    project: Project
    meson: Meson | None = None
    cmake: CMake | None = None
    options: (
        dict[v.OptionName, Annotated[Option, table_or("default", Option, bool | int | str | list)]]
        | None
    ) = None
    profiles: dict[v.Key, Profile] = {}
    features: dict[v.Key, Feature] = {}
    targets: dict[v.TargetKey, Target] = {}
    macros: dict[v.MacroName, v.MacroValue] = key(
        "rpm macros that the distro defines, each with its value in all other builds. `{NAME}` "
        "stands for one in an option's value, or at the start of a path.",
        {},
    )
    folders: dict[v.Key, v.Phrase] = key(
        'Typed folders to add or move, such as `plugindir = "{libdir}/x"`. The build is told of '
        "a moved one.",
        {},
    )
    packages: dict[v.PackageKey, Package] = Field(min_length=1)
    sources: list[Source] = []
    bundled: list[Bundled] = []
    tests: Tests | None = None
    github: Github | None = None
    verify: Verify | None = None
    release: Release | None = None
    unmanaged: list[v.ProjectPath] = key("The same as `project.unmanaged`.", [])
