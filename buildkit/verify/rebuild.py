"""The second build of the reproducibility check, in a process with surroundings of its own."""

import pickle
import sys
from pathlib import Path

from buildkit.build.matrix import run_matrix
from buildkit.build.package import package

if __name__ == "__main__":
    workspace, variant, request = pickle.loads(Path(sys.argv[1]).read_bytes())
    (outcome,) = run_matrix(workspace, [variant], request, package)
    if outcome.error:
        print(outcome.error.message)
        sys.exit(outcome.error.exit_code)
