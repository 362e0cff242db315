"""The part of the test runner that drives `meson test`."""

from __future__ import annotations

import glob
import json
import re
import subprocess
from pathlib import Path
from typing import Any


class Suite:
    def __init__(self, build: Path) -> None:
        self.build, self.logs = build, build / "meson-logs"
        tests = json.loads((build / "meson-info" / "intro-tests.json").read_bytes())
        self.names: list[str] = list(dict.fromkeys(test["name"] for test in tests))
        self.runs: list[dict[str, Any]] = []  # meson's own log has them

    def own_case(self, name: str) -> str:
        return ""

    def select(self, names: list[str]) -> list[str]:
        """meson cannot exclude a test, so the others are named. From 1.2 on, names are globs."""
        version = subprocess.check_output(["meson", "--version"], text=True)
        globs = [int(part) for part in version.split(".")[:2]] >= [1, 2]
        return [f":{glob.escape(name) if globs else name}" for name in names]

    def run(
        self, wanted: list[str], arguments: list[str], factor: float, env: dict[str, str]
    ) -> bool:
        command = ["meson", "test", "-C", str(self.build), *arguments]
        command.append(f"--timeout-multiplier={factor}")
        if wanted != self.names:
            command += self.select(wanted)
        return subprocess.call(command, env=env) == 0

    def plain_name(self, logged: str) -> str:
        """meson's log puts the project and the suites before a test's name."""
        fitting = [n for n in self.names if re.search(rf"(^|:| / ){re.escape(n)}$", logged)]
        return max(fitting, key=len, default=logged)

    def outputs(self, log: str = "testlog") -> dict[str, str]:
        file = self.logs / f"{log}.json"
        entries = map(json.loads, file.read_bytes().splitlines() if file.exists() else [])
        return {self.plain_name(entry["name"]): entry.get("stdout", "") for entry in entries}

    def listings(self, names: list[str], env: dict[str, str]) -> dict[str, str]:
        """What each of these prints for --gtest_list_tests."""
        listing = ["--no-rebuild", "--logbase=cases", "--test-args=--gtest_list_tests"]
        command = ["meson", "test", "-C", str(self.build), *listing, *self.select(names)]
        subprocess.run(command, env=env, stdout=subprocess.DEVNULL, check=False)
        return self.outputs("cases")
