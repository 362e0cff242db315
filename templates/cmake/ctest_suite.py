"""The part of the test runner that drives ctest."""

from __future__ import annotations

import json
import os
import subprocess
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

# CMake puts the emulator only before a test that names a target, and not before its file.
EMULATING = """
function(add_test name program)
  get_filename_component(file "${program}" NAME)
  set(foreign "foreign ${name} ${file}")
  set(words "[===[${program}]===]")
  if(DEFINED "${foreign}")
    set(words "[===[$ENV{EXE_WRAPPER}]===] [===[${${foreign}}]===]")
  endif()
  foreach(index RANGE ${ARGC})
    if(index GREATER 1 AND index LESS ARGC)
      string(APPEND words " [===[${ARGV${index}}]===]")
    endif()
  endforeach()
  cmake_language(EVAL CODE "_add_test([===[${name}]===] ${words})")
endfunction()
"""
DEFAULT_TIMEOUT = 1500  # that of CMake's own CTest module


def quoted(text: object) -> str:
    return f"[===[{text}]===]"


class Suite:
    """ctest runs in a folder of ours, whose test file takes in the project's and adjusts them."""

    def __init__(self, build: Path) -> None:
        self.build, self.logs = build, build / "Testing"
        self.logs.mkdir(exist_ok=True)
        # A project may enable testing only in a subfolder.
        folders = {file.parent for file in build.rglob("CTestTestfile.cmake")} - {self.logs}
        self.folders = sorted(one for one in folders if folders.isdisjoint(one.parents))
        self.write([], [])
        listing = subprocess.check_output(["ctest", "--show-only=json-v1"], cwd=self.logs)
        self.tests = {test["name"]: test for test in json.loads(listing)["tests"]}
        self.names = list(self.tests)
        self.runs: list[dict[str, Any]] = []

    def write(self, before: list[str], after: list[str]) -> None:
        lines = [*before, *(f"subdirs({quoted(folder)})" for folder in self.folders), *after]
        (self.logs / "CTestTestfile.cmake").write_bytes(os.fsencode("\n".join(lines) + "\n"))
        lines = [f"include({quoted(self.build / 'CTestCustom.cmake')} OPTIONAL)"]
        for kind in ("PASSED", "FAILED"):
            lines.append(f"set(CTEST_CUSTOM_MAXIMUM_{kind}_TEST_OUTPUT_SIZE 1000000000)")
        (self.logs / "CTestCustom.cmake").write_bytes(os.fsencode("\n".join(lines) + "\n"))

    def setting(self, name: str, key: str, default: Any) -> Any:
        found = self.tests.get(name, {}).get("properties", ())
        return next((item["value"] for item in found if item["name"] == key), default)

    def is_foreign(self, name: str) -> bool:
        program = Path(self.tests[name].get("command", ["/"])[0])
        if "EXE_WRAPPER" not in os.environ or self.build not in program.parents:
            return False
        with program.open("rb") as file:
            return file.read(4) == b"\x7fELF"

    def own_case(self, name: str) -> str:
        """gtest_discover_tests makes a test of each case, whose filter overrides ours."""
        filters = (word.partition("--gtest_filter=")[2] for word in self.command(name))
        return next((case for case in filters if case and not {*case} & {*"*?:-"}), "")

    def command(self, name: str) -> list[str]:
        emulator = [os.environ["EXE_WRAPPER"]] if self.is_foreign(name) else []
        return [*emulator, *self.tests[name].get("command", ())]

    def run(
        self, wanted: list[str], arguments: list[str], factor: float, env: dict[str, str]
    ) -> bool:
        before, after = [], []
        for name in self.names:
            timeout = factor * self.setting(name, "TIMEOUT", DEFAULT_TIMEOUT)
            change = f"TIMEOUT {timeout}" if name in wanted else "DISABLED ON"
            after.append(f"set_tests_properties({quoted(name)} PROPERTIES {change})")
            if self.is_foreign(name):
                program = Path(self.command(name)[1])
                before.append(f"set({quoted(f'foreign {name} {program.name}')} {quoted(program)})")
        self.write([EMULATING, *before] if before else [], after)
        results = self.logs / "results.xml"
        results.unlink(missing_ok=True)
        command = ["ctest", "--output-on-failure", "--output-junit", str(results), *arguments]
        code = subprocess.call(command, cwd=self.logs, env=env)
        cases = ElementTree.parse(results).iter("testcase") if results.exists() else ()
        self.runs = [self.result(case) for case in cases if case.get("name") in wanted]
        return code == 0 and results.exists()

    def result(self, case: ElementTree.Element) -> dict[str, Any]:
        name, status = case.attrib["name"], case.get("status")
        reason = "".join(child.get("message", "") for child in case)
        if status == "run":
            result = "EXPECTEDFAIL" if self.setting(name, "WILL_FAIL", False) else "OK"
        elif status == "disabled" or (status == "notrun" and reason.startswith("SKIP_")):
            result = "SKIP"
        else:  # ctest calls a test skipped whose program is missing
            result = reason or "FAIL"
        output, seconds = case.findtext("system-out") or "", float(case.get("time", 0))
        return {"name": name, "result": result, "stdout": output, "duration": seconds}

    def outputs(self) -> dict[str, str]:
        return {run["name"]: run["stdout"] for run in self.runs}

    def listings(self, names: list[str], env: dict[str, str]) -> dict[str, str]:
        """What each of these prints for --gtest_list_tests."""
        return {
            name: subprocess.run(
                [*self.command(name), "--gtest_list_tests"],
                cwd=self.setting(name, "WORKING_DIRECTORY", self.build),
                env={**env, **dict(v.split("=", 1) for v in self.setting(name, "ENVIRONMENT", ()))},
                capture_output=True,
                check=False,
            ).stdout.decode(errors="replace")
            for name in names
            if not self.own_case(name)
        }
