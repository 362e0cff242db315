"""The owners that `install_mode` asks for. No introspection shows them, and an install without
root drops them, so they are read from meson's own record."""

import pickle
import posixpath
from pathlib import Path
from typing import Any


class _Record:
    """Stands for each class in the file, so that reading it runs none of meson's code."""

    def __init__(self, *arguments: object) -> None:
        pass

    def __setstate__(self, state: object) -> None:
        if isinstance(state, dict):
            self.__dict__.update(state)

    def __setitem__(self, key: object, value: object) -> None:
        pass

    def extend(self, items: object) -> None:
        pass


class _Reader(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        return _Record


def install_owners(build: Path) -> dict[str, str]:
    with (build / "meson-private/install.dat").open("rb") as stream:
        plan = _Reader(stream).load()
    name = posixpath.basename
    places = [(f"{one.install_path}/", one) for one in _items(plan, "install_subdirs")]
    places += [(f"{one.outdir}/{name(one.fname)}", one) for one in plan.targets]
    places += [(f"{one.install_path}/{name(one.path)}", one) for one in _items(plan, "headers")]
    places += [(one.install_path, one) for one in _items(plan, "man") + _items(plan, "data")]
    places += [(one.path.rstrip("/"), one) for one in _items(plan, "emptydir")]
    return {_absolute(plan.prefix, place): _owner(one.install_mode) for place, one in places}


def _items(plan: Any, kind: str) -> list[Any]:
    """Before meson 0.58 they are bare lists, whose order has changed between versions."""
    return [item for item in getattr(plan, kind, ()) if isinstance(item, _Record)]


def _absolute(prefix: str, place: str) -> str:
    path = posixpath.normpath(posixpath.join(prefix, place))
    return f"{path}/" if place.endswith("/") else path


def _owner(mode: Any) -> str:
    return ":".join(str(getattr(mode, part, None) or "root") for part in ("owner", "group"))
