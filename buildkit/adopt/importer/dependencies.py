"""Dependencies, with the two formats' names for one thing side by side."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from buildkit.adopt.document import Path
from buildkit.adopt.importer.conditions import Point, Term, conditional, learn
from buildkit.adopt.importer.context import Context
from buildkit.adopt.legacy.debian import OWN_VERSION
from buildkit.adopt.legacy.model import Relation
from buildkit.adopt.legacy.pairing import is_tool, kin
from buildkit.facts.distros import Format

_PLAIN = re.compile(r"[\w/][\w+./:-]*(\([\w+./:-]*\))*")

Siblings = Mapping[tuple[Format, str], str]  # each package's key, by its name in a format


def write_build_deps(context: Context) -> None:
    needs = {
        point: [need for need in one.build_needs if not is_tool(need)]
        for point, one in context.seen.items()
    }
    for names, terms in _paired(context, needs, {}, ""):
        table: Path = ()
        if len(terms) == 1:
            table, terms[0] = context.home(terms[0])
        item = conditional(names, context.when(*terms), "name")
        context.document.add(table or ("project",), ("build-deps",), item)
    for need in (need for one in context.seen.values() for need in one.build_needs):
        if is_tool(need) and re.search(r"-[\d.]+$", need.names[0]):
            message = "the choice of compilers; the distro's default one is used"
            context.document.leave_out(message, need.quote.place)


def write_relations(
    context: Context, table: Path, needs: Mapping[Point, list[Relation]], siblings: Siblings
) -> None:
    for relation in dict.fromkeys(need.relation for found in needs.values() for need in found):
        chosen = {point: list(_of(relation, found)) for point, found in needs.items()}
        pinned = siblings if relation in ("pre-depends", "depends", "recommends") else {}
        for names, terms in _paired(context, chosen, pinned, table[1]):
            item = conditional(names, context.when(*terms), "name")
            context.document.add(table, (relation,), item)


def _of(relation: str, needs: list[Relation]) -> Iterator[Relation]:
    """What a package replaces, it also breaks in the rendered files."""
    replaced = {need.alternatives for need in needs if need.relation == "replaces"}
    for need in needs:
        if need.relation == relation and (
            relation != "conflicts" or need.alternatives not in replaced
        ):
            yield need


def _paired(
    context: Context, needs: Mapping[Point, Iterable[Relation]], siblings: Siblings, owner: str
) -> Iterator[tuple[dict[str, Any], list[Term]]]:
    seen: dict[Format, dict[str, set[Point]]] = {"deb": {}, "rpm": {}}
    for point, found in needs.items():
        for need in found:
            if (text := _spelt(context, need, point.format, siblings)) not in ("", f"@{owner}"):
                seen[point.format].setdefault(text, set()).add(point)
    among = list(needs)
    debs, rpms = seen["deb"], seen["rpm"]
    for text in dict.fromkeys(text for text in (*debs, *rpms) if text[0] == "@"):
        points = debs.pop(text, set()) | rpms.pop(text, set())
        formats = {format for (format, _), key in siblings.items() if key == text[1:]}
        yield {"name": text}, learn(points, _only(among, formats))
    for text, points in debs.items():
        if twin := next((one for one in rpms if _kin(one) == _kin(text)), ""):
            names = {"name": text} if text == twin else {"deb": text, "rpm": twin}
            yield names, learn(points | rpms.pop(twin), among)
        else:
            yield {"deb": text}, learn(points, _only(among, {"deb"}))
    for text, points in rpms.items():
        yield {"rpm": text}, learn(points, _only(among, {"rpm"}))


def _only(points: Sequence[Point], formats: set[Format]) -> list[Point]:
    return [point for point in points if point.format in formats]


def _kin(text: str) -> str:
    return kin(text.partition(" ")[0])


def _spelt(context: Context, need: Relation, format: Format, siblings: Siblings) -> str:
    """As a config writes it; empty if it cannot."""
    name, bound = need.alternatives[0]
    key = siblings.get((format, need.names[0]))
    if key and len(need.alternatives) == 1 and (not bound or bound.operator in ("=", ">=")):
        return f"@{key}"
    texts = []
    for name, bound in need.alternatives:
        if not _PLAIN.fullmatch(name) or (
            bound and not re.fullmatch(r"\d[\w.+~:-]*", bound.version)
        ):
            context.document.leave_out(f"the dependency {name}", need.quote.place)
            return ""
        if bound and (need.pinned or bound.version == OWN_VERSION):
            message = f"the version of {name}, which followed the project's own"
            context.document.leave_out(message, need.quote.place)
            bound = None
        texts.append(" ".join((name, *(bound or ()))))
    return " | ".join(texts)
