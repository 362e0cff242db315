"""A release folder as buildkit 0.1.0 wrote it opens whole, and goes into the next release."""

import json
import shutil

import pytest
from harness import ARCH, FIXTURES, run
from shipping import DEBIAN, commit_rendered, library, statuses, tree

from buildkit.model.manifest import Manifest, read_manifest
from buildkit.release.record import read_record
from buildkit.roots.host import host_release

WRITTEN = FIXTURES / "release-format-1"  # its two records; the packages are made here
RELEASE = ("release", "--source-only", "tizen", "--root", "host", "--unsigned")
RELEASE += ("--skip", "install,upgrade,lintian,rpmlint")


def test_every_value_of_both_records_is_read():
    record, manifest = read_record(WRITTEN), read_manifest(WRITTEN, Manifest)
    for name, value in json.loads((WRITTEN / "release.json").read_text()).items():
        assert getattr(record, name) == value
    written = json.loads((WRITTEN / "manifest.json").read_text())
    read = json.loads(manifest.text())
    assert written["meson"].items() <= read.pop("meson").items()
    assert all(read[name] == value for name, value in written.items() if name != "meson")


@pytest.mark.slow
@pytest.mark.skipif(
    (*host_release(), ARCH.name) != ("debian", "12", "x86_64"), reason="its packages are of that"
)
def test_it_is_compared_with_and_carried_into_the_next_release(tmp_path):
    project = library(tmp_path)
    commit_rendered(project)
    project.buildkit(*RELEASE)
    made, old = (project / "releases").rename(tmp_path / "made"), project / "releases/1.0.0-1"
    record, manifest = (
        json.loads((WRITTEN / f"{n}.json").read_text()) for n in ("release", "manifest")
    )
    for path in record["repository"].values():
        (old / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(made / "1.0.0-1" / path, old / path)
    for package in manifest["packages"]:
        file = old / DEBIAN / package["file"]
        package.update(size=file.stat().st_size, sha256=run("sha256sum", file).stdout[:64])
    (old / DEBIAN / "manifest.json").write_text(json.dumps(manifest, indent=2))
    shutil.copy(WRITTEN / "release.json", old)
    (old / "SHA256SUMS").write_text(run("sha256sum", *tree(old), cwd=old).stdout)
    project.write("releases/.gitignore", "*\n")
    before = tree(old)
    project.buildkit("bump", "minor")
    project.commit("Release 1.1.0")
    assert statuses(project.json(*RELEASE), DEBIAN)["abi"] == "passed"
    assert tree(old) == before
    served = tree(project / "releases/repository")
    assert all(served[place] == before[path] for place, path in record["repository"].items())
    assert (
        served["apt/dists/bookworm/main/binary-amd64/Packages"].count(b"Package: libtiny1\n") == 2
    )
