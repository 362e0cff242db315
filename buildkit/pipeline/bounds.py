"""Whether a built package's version meets a bound of the config."""

from buildkit.model.conditions import COMPARE, Bound
from buildkit.roots.host import sorts_below


def is_within(version: str, bound: Bound) -> bool:
    """rpm ignores the revision where a bound has none, and one config serves both formats."""
    own = version if "-" in bound.version else version.rpartition("-")[0] or version
    order = sorts_below(bound.version, own) - sorts_below(own, bound.version)
    return bool(COMPARE[bound.operator](order, 0))
