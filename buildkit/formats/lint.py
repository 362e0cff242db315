"""A linter's tag as a finding."""

from collections.abc import Iterable

from buildkit.model.findings import Finding
from buildkit.model.project import Acceptance

NO_LIBC = "the linker leaves out libc where nothing of it is used"
_CONFIG_KEYS = {
    "copyright-without-copyright-notice": "project.copyright, with the years",
    "description-line-too-long": "project.description, in lines of under 80 characters",
    "extended-description-line-too-long": "project.description, in lines of under 80 characters",
    "name-repeated-in-summary": "project.summary, without the project's name",
    "no-url-tag": "project.homepage",
    "package-name-doesnt-match-sonames": "the package's soversion or name",
    "summary-too-long": "a shorter summary",
    "synopsis-too-long": "a shorter summary",
}


class Tags:
    def __init__(self, tool: str, explain: str, overrides: Iterable[tuple[str, str, str]]) -> None:
        """An override has a tag, a glob over places and a reason."""
        self._tool, self._explain = tool, explain
        self._overrides = [Acceptance(f"{tool}/{tag}", *rest) for tag, *rest in overrides]

    def finding(self, kind: str, package: str, tag: str, context: str) -> Finding:
        key = _CONFIG_KEYS.get(tag)
        return Finding(
            "error" if kind == "E" else "warning",
            f"{self._tool}/{tag}",
            ": ".join(filter(None, [package, context.strip()])),
            tag.replace("-", " "),
            f"set {key}" if key else f"`{self._explain} {tag}` says how",
        ).under(self._overrides)
