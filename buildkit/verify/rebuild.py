"""The second build of the reproducibility check, in a process with surroundings of its own."""

import os
import sys
from pathlib import Path

from buildkit.pipeline.matrix import run_matrix
from buildkit.pipeline.package import package
from buildkit.pipeline.plan import Plan
from buildkit.system.records import read_record

if __name__ == "__main__":
    plan = read_record(Path(sys.argv[1]), Plan)
    assert plan
    (outcome,) = run_matrix([plan], package, len(os.sched_getaffinity(0)))
    if outcome.error:
        print(outcome.error.message)
        sys.exit(outcome.error.exit_code)
