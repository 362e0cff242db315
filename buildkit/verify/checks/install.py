"""A package's life in a throw-away root: installed, used, upgraded and removed."""

import contextlib
from collections.abc import Iterator, Sequence

from buildkit.buildsystems.consumer import Way
from buildkit.formats.installer import BOOKKEEPING, Installer, Refused, succeed
from buildkit.model.binaries import BinaryPackage
from buildkit.model.findings import Finding, NotApplicable, Verdict
from buildkit.pipeline.extras import Offer
from buildkit.roots import apt
from buildkit.roots.host import sorts_below
from buildkit.roots.overlay import Overlay
from buildkit.system import ui
from buildkit.verify import consumer, python, upgraded_tree
from buildkit.verify.subject import Subject

_SCRIPTS = "correct the package's dependencies or scripts"


@contextlib.contextmanager
def _step(findings: list[Finding], code: str, place: str, failure: str, fix: str) -> Iterator[None]:
    try:
        yield
    except Refused as refusal:
        findings.append(Finding("error", code, place, failure, fix, str(refusal)))


def _installer(subject: Subject) -> Installer:
    """In the build's root, with what the config says that the packages need at run time."""
    request = subject.plan.request._replace(clean_root=subject.in_clean_root)
    left_out = python.out_of_reach(subject)
    packages = [one for one in subject.project.packages_for(subject.variant) if one not in left_out]
    tools = [package for way in consumer.ways(subject) for package in way.packages]
    root = Offer(subject.plan._replace(request=request)).root_to_install_into(packages, tools)
    announcement = f"Preparing a {root.recipe.system} root to install into; it is kept for later."
    root.prepare((), lambda: ui.note(announcement), lambda line: None)
    return subject.format.installer(root.overlay(subject.new_folder()))


def check_install(subject: Subject) -> Verdict:
    installer, packages, findings = _installer(subject), subject.packages, list[Finding]()
    chosen = python.installable(subject, packages.main)
    place = ", ".join(package.name for package in chosen)
    if not chosen:
        raise NotApplicable("they need the other architecture's Python")
    with _step(findings, "install/refused", place, "they cannot be installed", _SCRIPTS):
        installer.install(chosen)
        build_deps = apt.build_dependencies(subject.project, subject.variant)
        installer.check_dependencies(chosen, packages.members(), build_deps)
    if findings:
        return Verdict(findings, f"on {installer.root.recipe.system}")
    used = _use(subject, installer, findings)
    if command := python.import_command(subject):
        fix = "install what is missing, or add its package to the Python package's depends"
        with _step(findings, "install/import", command[-1], "a module cannot be imported", fix):
            succeed(installer.root.run(command))
            used += ", imported the modules"
    _remove(subject, installer, chosen, "install", findings)
    summary = f"on {installer.root.recipe.system}: installed, {used}, removed"
    if others := ", ".join(one.name for one in packages.main if one not in chosen):
        summary += f"; not {others}, for want of that architecture's Python"
    return Verdict(findings, summary)


def _use(subject: Subject, installer: Installer, findings: list[Finding]) -> str:
    if not (ways := consumer.ways(subject)):
        return "no .pc or CMake file for a consumer"
    worked = [way for way in ways if _consume(subject, installer, way, findings)]
    if worked != ways:
        return "the consumer failed"
    return f"ran a consumer through {' and '.join(way.tool for way in ways)}"


def _consume(subject: Subject, installer: Installer, way: Way, findings: list[Finding]) -> bool:
    place = ", ".join(way.files)
    message = f"a program that uses them through {way.tool} cannot be built or run"
    fix = (
        "install the file that is missing, or add its package to the dev package's depends; "
        "put a missing flag, macro or find_dependency into that file; "
        "or write a program for verify.consumer"
    )
    with _step(findings, "install/consumer", place, message, fix):
        (source,) = installer.root.bring(
            [consumer.source_file(subject, installer.root, findings, way)]
        )
        succeed(installer.root.run(["sh", "-c", way.script(source)]))
        return True
    if subject.in_clean_root and not (distro := subject.variant.target.distro).is_bootstrapped:
        findings[-1] = findings[-1]._replace(
            code=f"install/consumer-outside-{distro.name}",
            message=f"a consumer fails on {installer.root.recipe.system}, "
            f"which lacks {distro.name.title()}'s libraries",
            fix="if that is the cause, try the packages on a device and accept this finding",
        )
    return False


def check_upgrade(subject: Subject) -> Verdict:
    old, new, findings = subject.previous, subject.packages, list[Finding]()
    before, after = (python.installable(subject, side.main) for side in (old, new))
    if not after:
        raise NotApplicable("they need the other architecture's Python")
    installer = _installer(subject)
    root, place = installer.root, f"{old.version} to {new.version}"
    if not sorts_below(old.version, new.version):
        message = "the version is not higher, so no system would take it as an upgrade"
        findings.append(Finding("warning", "upgrade/not-newer", place, message, "buildkit bump"))
    try:
        installer.install(before)
    except Refused as refusal:
        reason = " ".join(str(refusal).split()[-30:])
        return Verdict(findings, f"{old.version} cannot be installed: {reason}", complete=False)
    shipped = {member.path for member in new.members()}
    configs = [
        member
        for member in old.members()
        if member.is_config or member.path.startswith("/etc/")
        if member.path in shipped and not member.file.is_symlink()
    ]
    # Blank lines are an edit that leaves any format readable.
    edit = r'printf "\n\n\n" >> "$0"; cat "$0"'
    edited = [root.run(["sh", "-c", edit, member.path]).stdout for member in configs]
    fix = "if a file moved to another package, name the old package in its `takes-files-from`"
    with _step(findings, "upgrade/refused", place, "the upgrade fails", fix):
        installer.install(after)
        message = "the user's edit was lost in the upgrade"
        fix = "make it a conffile or %config(noreplace), and let no script overwrite it"
        findings += [
            Finding("error", "upgrade/edit-lost", member.place, message, fix)
            for member, text in zip(configs, edited, strict=True)
            if root.run(["cat", member.path]).stdout != text
        ]
        fresh = _installer(subject)
        fresh.install(after)
        made = {*_made(root), *_made(fresh.root)}
        findings += upgraded_tree.compare(
            subject, root, fresh.root, made, {m.path for m in configs}
        )
        _remove(subject, installer, [*after, *before], "upgrade", findings)
    files = ui.count(len(configs), "edited config file")
    return Verdict(findings, f"on {installer.root.recipe.system}: from {old.version}, with {files}")


def _remove(
    subject: Subject,
    installer: Installer,
    packages: Sequence[BinaryPackage],
    check: str,
    findings: list[Finding],
) -> None:
    place = ", ".join(dict.fromkeys(package.name for package in packages))
    with _step(findings, f"{check}/removal", place, "they cannot be removed", _SCRIPTS):
        installer.remove(packages)
        fix = "remove it in a post-remove script, or let a package own it"
        findings += [
            Finding("error", f"{check}/left-behind", path, "it is left after the removal", fix)
            for path in _made(installer.root)
            if not subject.layout.typed(path).is_system_folder
        ]


def _made(root: Overlay) -> list[str]:
    """The new paths that are not bookkeeping, and hold none."""
    new = sorted(root.new_paths())
    kept = [path for path in new if BOOKKEEPING.fullmatch(path)]
    return [path for path in new if not any(f"{other}/".startswith(f"{path}/") for other in kept)]
