"""Lists each line and file of the packaging that a config has no word for."""

import posixpath
import re
from collections.abc import Collection, Iterator

from buildkit.adopt.importer.context import Context
from buildkit.adopt.legacy import debian, spec
from buildkit.adopt.legacy.sources import Place, Source, gives
from buildkit.adopt.legacy.switches import DEFINITION

# Steps that the rendered files take too.
_USUAL_STEP = re.compile(
    r"[@-]?((DESTDIR|LC_ALL)=\S+\s+)*(%\{?)?(__)?(meson|ninja|cmake|ctest|make)"
    r"(_build|_install|_test)?\}?(\s[^;&|]*)?"
    r"|popd|(mkdir -p|rm -rf|cd|pushd) \S*(?i:build|obj)\S*|%(auto)?setup\b.*"
    r"|%ldconfig_scriptlets.*|true|:"
    r"|@?echo\b[^;&|>]*"
    r"|dh \$@((?!--with[ =]).)*|dh_auto_(configure|install)\b.*"
    r"|dh_(auto_\w+|clean( \$@)?|missing.*)"
    r"|dh_install( --(sourcedir=debian/tmp|\w+-missing))*|dh_strip --no-automatic-dbgsym"
)
_SPEC_TAGS = {
    *("name", "version", "release", "epoch", "summary", "license", "url", "packager", "source"),
    *("source0", "buildarch", "exclusivearch", "excludearch", *spec.RELATIONS),
}
_CONTROL_FIELDS = {
    *["source", "section", "maintainer", "homepage", "standards-version", "rules-requires-root"],
    *("package", "architecture", "description", "build-profiles", *debian.RELATIONS),
}
_CONDITION = re.compile(r"%?(if\w*|el(se|if\w*)|endif)\b(?!\s+\[)|%\{?bcond|\}$")
_FILE_MARKS = re.compile(r"%(caps|ghost|lang|verify|doc|docdir)\b|%defattr\((?!-,\s*root)")
# Beside the rendered files, these would stop a build or be applied twice.
SUPERSEDED = re.compile(
    rf"compat|(.*\.)?(install(\.\w+)?|links|conffiles|not-installed|{'|'.join(debian.SCRIPTS)})"
)
_READ = re.compile(rf"{SUPERSEDED.pattern}|changelog|control|copyright|rules")


def list_left_out(context: Context, tested: Collection[str]) -> None:
    """`tested` are the commands that became tests, as they were run."""
    existing, leave_out = context.existing, context.document.leave_out
    if existing.spec:
        for what, number in _of_spec(existing.spec.source, tested):
            leave_out(what, Place(existing.spec.source.path, number))
        for number, line in existing.spec.source.lines.items():
            if existing.spec.template_field.search(line):
                leave_out("fields of the template", Place(existing.spec.source.path, number))
        if not existing.spec.is_for_tizen:
            leave_out("the spec's distro, since the rpm target of a config is Tizen")
    if existing.debian:
        rules, controls = existing.debian.source, existing.debian.in_force.values()
        for what, number in _of_rules(rules, tested):
            leave_out(what, Place(rules.path, number))
        if not existing.debian.fails_on_unshipped:
            message = "leaving out installed files that no deb lists; `package` names each of them"
            leave_out(message, rules.find("list-missing", r"^\s+dh\s"))
        for control in controls:
            for what, number in _of_control(control):
                leave_out(what, Place(control.path, number))
        for path in existing.inputs.glob("debian/*"):
            is_file = (existing.inputs.folder / path).is_file()
            is_file = is_file and path not in (control.path for control in controls)
            if is_file and not _READ.fullmatch(posixpath.basename(path)):
                leave_out("files that stay, and act on the debs only", Place(path))
    for side in existing.sides.values():
        for scenario in list(side.refusals)[:1]:
            message = f"the error with which {side.describe(scenario)} stops"
            leave_out(message, side.source.find(r"%\{error|\$\(error"))


def _is_carried(command: str, tested: Collection[str]) -> bool:
    return bool(_USUAL_STEP.fullmatch(command)) or any(gives(command, one) for one in tested)


def _of_spec(source: Source, tested: Collection[str]) -> Iterator[tuple[str, int]]:
    section = "package"
    for number, _, line in source.statements():
        line = line.strip()
        if header := spec.SECTION.match(line):
            section = header[1]
            if section == "files" and "-f" in line.split():
                yield "file lists that the build writes", number
        elif definition := DEFINITION.match(line):
            unread = len(re.findall(rf"\b{definition[1]}\b", source.text)) == 1
            for_rpm = (definition[1][0] == "_" and unread) or definition[1] in (
                "optflags",
                "toolchain",
            )
            if for_rpm:
                yield f"the rpm setting {definition[1]}", number
        elif _CONDITION.match(line) or section in ("description", "changelog", *spec.SCRIPTLETS):
            continue
        elif section == "package":
            tag = spec.TAG.match(line)
            if (
                tag
                and not tag[3].endswith(".manifest")
                and (tag[2] not in (None, "(pre)") or tag[1].lower() not in _SPEC_TAGS)
            ):
                yield f"the tag {tag[1].rstrip('0123456789')}{tag[2] or ''}", number
        elif section == "files":
            if mark := _FILE_MARKS.search(line):
                yield f"{mark[0].rstrip('(')} in %files", number
        elif not _is_carried(line, tested):
            yield f"commands in %{section}", number


def _of_rules(source: Source, tested: Collection[str]) -> Iterator[tuple[str, int]]:
    target = ""
    for number, _, line in source.statements():
        if assignment := re.match(r"\s*export\s+(\w+)", line):
            used = re.search(rf"\$[({{]{assignment[1]}\b", source.text)
            if not used and not re.match(
                "DEB_(HOST|BUILD)_(ARCH|MULTIARCH)|DH_VERBOSE", assignment[1]
            ):
                yield "variables that debian/rules exports, which only the tests still get", number
        elif line.startswith("\t") and target:
            if not _is_carried(line.strip(), tested) and not line.rstrip().endswith("n/control"):
                yield f"commands in {target}", number
        elif rule := re.match(r"([^\s:=]+)[^:=]*:(?!:?=)", line):
            target = "the rule that calls dh" if rule[1] == "%" else rule[1]


def _of_control(source: Source) -> Iterator[tuple[str, int]]:
    for number, line in source.lines.items():
        field = re.match(r"([\w-]+):\s*(.*)", line)
        if field and field[1].lower() not in _CONTROL_FIELDS and field[2].strip() != "optional":
            yield f"the field {field[1]}", number
        for variable in re.findall(r"\$\{(?!shlibs:Depends|misc:Depends|\w+:Version)[^}]+\}", line):
            yield f"the variable {variable}", number
