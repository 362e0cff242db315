"""The project's licence and holders, and those of what it bundles, from its sources."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from buildkit.adopt.init import licensecheck
from buildkit.adopt.init.inspection import Inspection
from buildkit.adopt.init.licensecheck import Reading, all_of, as_spdx
from buildkit.model.licenses import UNKNOWN, Bundled, identifiers, notices
from buildkit.resolve.licenses import license_file
from buildkit.roots.host import missing_tools
from buildkit.system.inputs import Inputs

_LICENSE_FILE = re.compile(
    r"(?:(.*?)/)??(?:LICENSES/[^/]+|(?:[\w.]+-)?(?:(?:UN)?LICEN[CS]E|COPYING|COPYRIGHT)(?:[._-][^/]+)?)",
    re.IGNORECASE,
)
_CODE = re.compile(
    r".*\.(c|cc|cpp|cxx|h|hh|hpp|hxx|s|asm|cu|cl|py|sh|rs|vala|js|pl)", re.IGNORECASE
)
_NO_TEXT = re.compile(rf"{_CODE.pattern}|.*\.(in|json|ya?ml|xml|cmake|png|svg|spdx)", re.IGNORECASE)
_BARE_GNU = re.compile(r"\b([AL]?GPL|GFDL)-\d\.\d(?![\w-])")
_MANY = 10
_MOST_HEADINGS = 400  # for each part; licensecheck reads some 40 a second


class Terms(NamedTuple):
    license: str
    holders: Sequence[str]
    file: str
    doubt: str = ""


class Licensing:
    def __init__(self, inspection: Inspection) -> None:
        self._tree, self._top = inspection.scratch.tree, {".", inspection.source}
        self._can_read = not missing_tools(["licenses"])
        self.doubts: list[str] = []
        paths = [p for p in inspection.sources if (self._tree / p).is_file() and p.isprintable()]
        paths = [path for path in paths if not path.startswith(("debian/", "packaging/"))]
        homes = {path: home for path in paths if (home := _licensed_folder(path))}
        subprojects = inspection.system.subprojects(inspection.sources)
        folders = sorted({*homes.values(), *subprojects} - self._top)
        self._texts = self._read([*homes], whole=True)

        def files_of(folder: str) -> list[str]:
            return [path for path, home in homes.items() if home == folder]

        code: dict[str, list[str]] = {folder: [] for folder in (".", *folders)}
        for path in filter(_CODE.fullmatch, paths):
            holders = (folder for folder in folders if path.startswith(f"{folder}/"))
            code[max(holders, key=len, default=".")].append(path)
        headings = self._headings(".", code["."])
        declared = inspection.trial.declared().licenses
        self.own = self._terms(files_of(".") or files_of(inspection.source), headings, declared)
        self.bundled = _strays(headings, self.own.license)
        for folder in folders:
            terms = self._terms(files_of(folder), self._headings(folder, code[folder]), ())
            is_ours = terms.license == self.own.license and {*terms.holders} <= {*self.own.holders}
            if folder in subprojects or not is_ours:
                self.bundled.append(_bundled(folder, terms))
                self.doubts += [f"{folder}: {terms.doubt}"] if terms.doubt else []

    def _read(self, paths: Sequence[str], whole: bool) -> dict[str, Reading]:
        return licensecheck.read(self._tree, paths, whole) if self._can_read else {}

    def _headings(self, folder: str, code: Sequence[str]) -> dict[str, Reading]:
        step = len(code) // _MOST_HEADINGS + 1
        if step > 1 and self._can_read:
            self.doubts.append(f"{folder}: only one source file in {step} was read for its licence")
        return self._read(sorted(code)[::step], whole=False)

    def _terms(
        self, files: Sequence[str], headings: dict[str, Reading], declared: Sequence[str]
    ) -> Terms:
        texts = {file: self._texts[file].license for file in files if file in self._texts}
        counted = Counter(one.license for one in headings.values() if one.license)
        usual = [license for license, _ in counted.most_common()]
        license, doubt = _license(declared, [*filter(None, texts.values())], usual)
        large = [one for one in usual if counted[one] >= max(_MANY, counted.total() / 4)]
        if license != UNKNOWN and not declared:  # so much of the code is no exception
            license = all_of([license, *(one for one in large if _is_stray(one, license))])
        if license == UNKNOWN and not self._can_read:
            doubt = "licensecheck is needed to read it: buildkit doctor --install, and init again"
        if _BARE_GNU.search(license):
            license, doubt = _with_versions(license, usual, doubt)
        fitting = [file for file in files if _families(texts.get(file, "")) & _families(license)]
        written = [
            notice
            for file in fitting or files
            for notice in notices((self._tree / file).read_text("utf-8", "replace"))
        ]
        ours = (one for one in headings.values() if not _is_stray(one.license, license))
        holders = _merged([*written, *(holder for one in ours for holder in one.holders)])
        readable = (file for file in fitting or files if _is_plain(self._tree, file))
        file = min(readable, key=len, default="")
        is_default = file == license_file(
            "", "", [posixpath.dirname(file) or "."], Inputs(self._tree)
        )
        return Terms(
            license, holders, "" if is_default and "LICENSES/" not in file else file, doubt
        )


def _licensed_folder(path: str) -> str:
    """The folder whose licence this file is, if it is one."""
    if _NO_TEXT.fullmatch(path) or not (found := _LICENSE_FILE.fullmatch(path)):
        return ""
    return found[1] or "."


def _is_plain(tree: Path, file: str) -> bool:
    """Whether the config can name it, and rendering read it."""
    is_utf8 = "\ufffd" not in (tree / file).read_text("utf-8", "replace")
    return is_utf8 and bool(re.fullmatch(r"[\w.][\w.+/@-]*", file, re.ASCII))


def _license(
    declared: Sequence[str], texts: Sequence[str], usual: Sequence[str]
) -> tuple[str, str]:
    """From the build files, the licence files, and the headings from the most usual on."""
    choice = "there are several; write OR if users may choose"
    stated, in_texts = [*map(as_spdx, declared)], _families(*texts)
    if stated and all(stated):
        if not texts or _families(*stated) & in_texts:
            return all_of(stated), choice if stated[1:] else ""
        return all_of([*stated, *texts]), "the build files and the licence file disagree"
    if usual and _families(usual[0]) >= in_texts:
        return usual[0], "" if texts else "no licence file confirms what most source files say"
    # A project also carries texts that its licence only refers to, as the LGPL does to the GPL.
    if found := [text for text in texts if _families(text) & _families(*usual)] or texts:
        return all_of(found), choice if " AND " in all_of(found) else ""
    return UNKNOWN, "no licence was recognised; until it is named, there is no release"


def _with_versions(license: str, usual: Sequence[str], doubt: str) -> tuple[str, str]:
    """A GNU licence's text is the same whether or not later versions may be used."""
    said = [name for one in usual for name in identifiers(one)]

    def exact(found: re.Match[str]) -> str:
        return next((name for name in said if name.startswith(f"{found[0]}-")), found[0])

    if _BARE_GNU.search(license := _BARE_GNU.sub(exact, license)):
        doubt = doubt or "no source file allows later versions; if they are, write -or-later"
    return _BARE_GNU.sub(r"\g<0>-only", license), doubt


def _families(*expressions: str) -> set[str]:
    names = (name for expression in expressions for name in identifiers(expression))
    return {re.sub(r"(-only|-or-later|\+)$", "", name) for name in names}


def _is_stray(heading: str, license: str) -> bool:
    return bool(heading) and not _families(heading) & _families(license)


def _strays(headings: dict[str, Reading], license: str) -> list[Bundled]:
    """Single files under other terms."""
    groups: dict[str, list[str]] = {}
    for path, reading in headings.items():
        if _is_stray(reading.license, license):
            groups.setdefault(_BARE_GNU.sub(r"\g<0>-only", reading.license), []).append(path)
    strays = []
    for other, paths in groups.items():
        holders = _merged(holder for path in paths for holder in headings[path].holders)
        name = f"files under {other}" if paths[1:] else ""
        strays.append(Bundled((*paths,), other, "\n".join(holders), name=name))
    return strays


def _bundled(folder: str, terms: Terms) -> Bundled:
    """A download's folder is usually named for its version."""
    base = posixpath.basename(folder)
    name, version = (
        found.groups() if (found := re.fullmatch(r"(.+?)-v?(\d[\w.]*)", base)) else (base, "")
    )
    return Bundled(
        (folder,), terms.license, "\n".join(terms.holders), terms.file, "", name, version
    )


def _merged(lines: Iterable[str]) -> list[str]:
    """One line for each holder, from the first year to the last."""
    names: dict[str, str] = {}
    years: dict[str, list[str]] = {}
    for line in lines:
        dates, name = re.split(r"(?<![^\d\s,-])(?=[^\d\s,\u2013-])|$", line, maxsplit=1)
        name = re.sub(r"(?i)^(by|present,?) |\s*all rights reserved.*", "", name).strip(" ,;*")
        if (key := re.sub(r"<.*|\W", "", name.lower())) and name.isprintable():
            names.setdefault(key, name)
            years.setdefault(key, []).extend(re.findall(r"\d{4}", dates))
    spans = {key: "-".join(sorted({min(y), max(y)})) if y else "" for key, y in years.items()}
    return [f"{spans[key]} {name}".strip() for key, name in names.items()]
