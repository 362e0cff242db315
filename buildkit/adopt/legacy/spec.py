"""A spec, as rpmspec expands it and as its %build calls meson."""

import contextlib
import posixpath
import re
import shlex
from collections.abc import Iterator

from buildkit.adopt.legacy.checks import checks_of_script
from buildkit.adopt.legacy.meson_call import RPM_BUILD, read_setup
from buildkit.adopt.legacy.model import (
    Binary,
    Entry,
    EntryKind,
    Evaluation,
    Refused,
    Relation,
    Scenario,
    Script,
)
from buildkit.adopt.legacy.paths import RPM_LIB, expand_braces, install_path
from buildkit.adopt.legacy.sandbox import COPY, Sandbox
from buildkit.adopt.legacy.sources import Place, Quote, Source
from buildkit.adopt.legacy.switches import nested, spec_switches
from buildkit.facts.arches import ARCHES
from buildkit.model.conditions import Bound
from buildkit.model.paths import InstallPath

SCRIPTLETS = {
    "pre": "pre-install",
    "post": "post-install",
    "preun": "pre-remove",
    "postun": "post-remove",
}
RELATIONS = {
    "buildrequires": "build-deps",
    "requires": "depends",
    "recommends": "recommends",
    "provides": "provides",
    "conflicts": "conflicts",
    "obsoletes": "replaces",
}
SECTION = re.compile(
    r"[ \t]*%(package|description|prep|conf|build|install|check|clean|files|changelog"
    r"|generate_buildrequires|(?:pre|post)(?:un|trans)?|\w*trigger\w*|verifyscript)(?:[ \t]+(.*))?$"
)
TAG = re.compile(r"\s*([A-Za-z]\w*)(\(.*?\))?\s*:\s*(.*?)\s*$")
UNKNOWN = "0template"  # stands for a field of a template, which is filled in later
# What rpm distros define and Debian's rpm lacks. A build step ends the script.
_MACROS = {
    "meson": "rpm_meson",
    "__meson": "meson",
    "cmake": "rpm_cmake",
    "__cmake": "cmake",
    "cmake_build": "ninja",
    "ctest": "ctest",
    "meson_build": "ninja",
    "ninja_build": "ninja",
    "meson_test": "meson test",
    "ninja_test": "meson test",
    "buildroot": "$RPM_BUILD_ROOT",
    "_vpath_srcdir": ".",
    "_vpath_builddir": RPM_BUILD,
    "_unitdir": "/usr/lib/systemd/system",
    "_userunitdir": "/usr/lib/systemd/user",
    "_udevrulesdir": "/usr/lib/udev/rules.d",
    "_tmpfilesdir": "/usr/lib/tmpfiles.d",
    "_sysusersdir": "/usr/lib/sysusers.d",
    "_metainfodir": "/usr/share/metainfo",
    "_pkgconfigdir": "%{_libdir}/pkgconfig",
    "_libexecdir": "/usr/libexec",
    "_localstatedir": "/var",
    "ldconfig_scriptlets(n:)": "%{nil}",
    "systemd_requires": "%{nil}",
}
_SCRIPT = r"""cat >/tmp/input.spec && /usr/bin/rpmspec -P "$@" /tmp/input.spec >/tmp/spec || exit
    cat /tmp/spec
    sed -nE '/^%(conf|build)\s*$/,/^%(install|check|clean|files)\b/{/^%[a-z]+\s*$/!p}' \
        /tmp/spec >/tmp/%build
    bash /tmp/%build >/dev/null
    exit 0"""
_KINDS: dict[str, EntryKind] = {"exclude": "excluded", "dir": "folder", "config": "config"}
_DIRECTIVE = re.compile(r"%(\w+)(\([^)]*\))?\s*")
_CLAUSE = re.compile(r"(\(.*\)|[^\s,]+)(?:\s+([<>]=?|==?)\s*([^\s,]+))?")


class Spec:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.switches = spec_switches(source)
        self.is_for_tizen = bool(source.search(r"(?i)tizen", r"%manifest\b"))
        # rpm refuses a history that is out of order, which says nothing about the build.
        body = re.split(r"^%changelog\b", source.text, flags=re.MULTILINE)[0]
        # As a scriptlet, %prep needs no sources, and rpm 4.18 keeps the header that follows it.
        body = re.sub(r"(?m)^%prep\b", "%verifyscript", body)
        fields = r"\{\{\{.*?\}\}\}"
        self.template_field = re.compile(
            f"{fields}|@[A-Za-z_]+@" if source.path.endswith(".in") else fields
        )
        name = posixpath.basename(source.path).partition(".spec")[0]
        usual = {
            "@PREFIX@": "/usr",
            **dict.fromkeys(("@NAME@", "@PACKAGE@", "@PACKAGE_NAME@"), name),
        }
        body = self.template_field.sub(lambda field: usual.get(field[0].upper(), UNKNOWN), body)
        self.texts, self._lines = {source.path: source.text}, body.split("\n")

    def unconditional(self, pattern: str) -> Place | None:
        """The first line outside every %if that has `pattern`."""
        lines = (
            n for n, line, tests in nested(self.source) if not tests and re.search(pattern, line)
        )
        return next((Place(self.source.path, number) for number in lines), None)

    def evaluate(self, sandbox: Sandbox, scenario: Scenario) -> Evaluation:
        arch, lines = ARCHES[scenario.arch], list(self._lines)
        macros = {**_MACROS, "_lib": RPM_LIB[arch.rpm_lib], "_libdir": "/usr/%{_lib}"}
        macros["_arch"] = arch.rpm_family
        macros["_builddir"], macros["buildsubdir"] = posixpath.split(COPY)
        macros["_sourcedir"] = posixpath.join(COPY, posixpath.dirname(self.source.path))
        if self.is_for_tizen:
            major, minor = scenario.release.split(".")
            macros |= {"tizen_version_major": major, "tizen_version_minor": minor}
            macros |= {"tizen_version": scenario.release, "_with_tizen": "1"}
            # Its folders stay as they are written, also where the spec asks whether they exist.
            macros |= {name: f"%%{{{name}}}" for name in re.findall(r"TZ_\w+", self.source.text)}
        for switch in map(self.switches.__getitem__, sorted(scenario.flipped)):
            if switch.kind == "constant":
                lines[switch.place.line - 1] = f"%global {switch.word} {switch.value}"
            elif switch.kind == "bcond":
                macros.pop(f"_with_{switch.word}", None)
                macros[f"_{'without' if switch.default else 'with'}_{switch.word}"] = "1"
            else:
                macros[switch.word] = switch.value
        if scenario.zeroed:
            macros[self.switches[scenario.zeroed].word] = "0"
        defines = (f"--define={name} {value}" for name, value in macros.items())
        ran = sandbox.run(_SCRIPT, f"--target={arch.name}", *defines, input="\n".join(lines))
        if ran.failed:
            errors = re.findall(r"^error: +(.*)", ran.errors, re.MULTILINE) or [ran.errors.strip()]
            raise Refused(errors[0].replace("/tmp/input.spec", self.source.path))
        expanded = _Expanded(self.source, ran.output)
        excluded = arch.name in expanded.fields.get("excludearch", "").split()
        built = arch.name in expanded.fields.get("exclusivearch", arch.name).split()
        binaries = expanded.built if built and not excluded else {}
        unpacked = "{_builddir}/{name}-{version}".format_map({**expanded.fields, **macros})
        checks = [
            check
            for script, for_tests in ((expanded.script, False), (expanded.check_script, True))
            for check in checks_of_script(script.replace(unpacked, COPY), for_tests)
        ]
        # Some specs run their tests at the end of %install.
        late = checks_of_script(expanded.install_script.replace(unpacked, COPY), False)
        checks += [c for c in late if "test" in c.run.lower() and "RPM_BUILD_ROOT" not in c.run]
        return Evaluation(
            scenario,
            expanded.fields,
            read_setup(ran),
            expanded.build_needs,
            binaries,
            checks,
            expanded.script,
            expanded.install_script,
        )


class _Expanded:
    """The parts of rpmspec's output."""

    def __init__(self, source: Source, text: str) -> None:
        self.source = source
        self.script = self.install_script = self.check_script = ""
        self.fields: dict[str, str] = {}
        self.build_needs: list[Relation] = []
        self._declared: dict[str, Binary] = {}
        with_files = set()
        for kind, header, lines in _sections(text):
            quote = Quote(source, f"%{kind} {header}" if self.fields else "")
            if kind == "package":
                self._package(header, lines, quote)
            elif kind in ("conf", "build"):
                self.script += "\n".join(lines) + "\n"
            elif kind == "install":
                self.install_script = "\n".join(lines)
            elif kind == "check":
                self.check_script = "\n".join(lines)
            elif (name := self._name(header)) not in self._declared:
                continue
            elif kind == "description" and "-l" not in header.split():
                description = "\n".join(lines).strip("\n").replace("\u200b", "")
                self._declared[name] = self._declared[name]._replace(description=description)
            elif kind in SCRIPTLETS:
                program = re.search(r"-p\s+(/sbin/ldconfig|<lua>)", header)
                body = "\n".join([program[1], *lines] if program else lines)
                self._declared[name].scripts[SCRIPTLETS[kind]] = Script(body, quote)
            elif kind == "files":
                with_files.add(name)
                self._files(self._declared[name], header, lines, quote)
        self.built = {name: one for name, one in self._declared.items() if name in with_files}

    def _name(self, header: str) -> str:
        words = re.sub(r"-[fplP]\s+\S+|#.*", "", header).split()
        if words[:1] == ["-n"]:
            return words[1]
        return "-".join([self.fields["name"], *words[:1]])

    def _package(self, header: str, lines: list[str], quote: Quote) -> None:
        found = [(tag[1].lower(), tag[3], line) for line in lines if (tag := TAG.match(line))]
        tags = {name: value for name, value, _ in found}
        if not self.fields:
            self.fields, quote = tags, Quote(self.source, "", self.source.find("(?i)^name *:").line)
        start = quote if header else 1
        needs = [
            need
            for name, value, line in found
            if name in RELATIONS
            for need in self._needs(_relation(name, line), value, Quote(self.source, line, start))
        ]
        self.build_needs += [need for need in needs if need.relation == "build-deps"]
        own = [need for need in needs if need.relation != "build-deps"]
        noarch = "noarch" in (tags.get("buildarch"), self.fields.get("buildarch"))
        name, summary = self._name(header), tags.get("summary", "")
        self._declared[name] = Binary(name, summary, "", "", noarch, own, [], {}, {}, quote)

    def _needs(self, relation: str, text: str, quote: Quote) -> Iterator[Relation]:
        own = f"{self.fields['version']}-{self.fields['release']}"
        for name, operator, version in _CLAUSE.findall(text):
            clauses = [(name, operator, version)]
            if name.startswith("(") and not re.search(r"\s(and|if|with|without|unless)\s", name):
                clauses = [_CLAUSE.findall(one)[0] for one in re.split(r"\sor\s", name[1:-1])]
            alternatives = tuple(
                (name, Bound(operator.replace("==", "="), version) if operator else None)
                for name, operator, version in clauses
            )
            yield Relation(relation, alternatives, version.rpartition(":")[2] == own, quote)

    def _files(self, binary: Binary, header: str, lines: list[str], section: Quote) -> None:
        if listed := re.search(r"-f\s+(\S+)", header):
            binary.marks["list"] = listed[1]
        for line in filter(None, map(str.strip, lines)):
            rest, directives = line, {}
            while directive := _DIRECTIVE.match(rest):
                arguments = (directive[2] or "").strip("()").split(",")
                directives[directive[1]] = [argument.strip() for argument in arguments]
                rest = rest[directive.end() :]
            for mark in directives.keys() & {"license", "doc", "manifest"}:
                binary.marks[mark] = f"{binary.marks.get(mark, '')} {rest}".strip()
            words = rest.split()
            with contextlib.suppress(ValueError):
                words = shlex.split(rest) if '"' in rest else words
            if "ghost" in directives:
                continue
            kinds = [kind for word, kind in _KINDS.items() if word in directives]
            kind: EntryKind = kinds[0] if kinds else "file"
            mode, owner = _attributes(directives.get("attr", []))
            quote = Quote(self.source, line, section)
            for text in (text for word in words for text in expand_braces(word)):
                if below := re.fullmatch(r"/?%\{(\w+)\}(/.*)?", text):
                    path, macro = InstallPath("root", (below[2] or "").strip("/")), below[1]
                    binary.entries.append(Entry(path, kind, quote, "", macro, mode, owner))
                elif text.startswith("/"):
                    binary.entries.append(
                        Entry(install_path(text), kind, quote, "", "", mode, owner)
                    )


def _relation(tag: str, line: str) -> str:
    return (
        "pre-depends" if re.match(r"(?i)\s*requires\(.*?\bpre\b.*?\)\s*:", line) else RELATIONS[tag]
    )


def _attributes(arguments: list[str]) -> tuple[str, str]:
    """The mode and the owner that %attr sets."""
    mode, user, group = (word.strip("-") for word in [*arguments, "", "", ""][:3])
    owner = f"{user or 'root'}:{group or 'root'}"
    return mode.zfill(4) if mode else "", "" if owner == "root:root" else owner


def _sections(text: str) -> list[tuple[str, str, list[str]]]:
    sections: list[tuple[str, str, list[str]]] = [("package", "", [])]
    for line in text.split("\n"):
        if found := SECTION.match(line):
            sections.append((found[1], (found[2] or "").strip(), []))
        else:
            sections[-1][2].append(line.rstrip())
    return sections
