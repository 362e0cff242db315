"""The test runner as one script: its common part, with the build system's part in it."""

import json
import re
from collections.abc import Mapping

from buildkit.render import TEMPLATES

_IMPORT = re.compile(r"^(?:import \S+|from \S+ import .*)\n", re.MULTILINE)
_STAND_IN = "from meson_suite import Suite\n"  # lets the common part be type-checked


def runner_code(build_system: str, settings: Mapping[str, object]) -> str:
    (file,) = (TEMPLATES / build_system).glob("*_suite.py")
    common = (TEMPLATES / "run_tests.py").read_text(encoding="utf-8").replace(_STAND_IN, "")
    suite = file.read_text(encoding="utf-8")
    future, *imports = dict.fromkeys(_IMPORT.findall(common + suite))
    imports.sort(key=lambda line: (line.startswith("from"), line))
    about, _, code = _IMPORT.sub("", common).partition("SETTINGS: dict[str, Any] = {}")
    # JSON without booleans or nulls is Python too.
    filled = f"SETTINGS: dict[str, Any] = {json.dumps(settings, indent=4, ensure_ascii=False)}"
    own = _IMPORT.split(suite)[-1].rstrip()
    return f"{about.rstrip()}\n\n{future}\n{''.join(imports)}\n{filled}\n{own}{code}"
