"""0.1.0 and then 0.2.0, signed with a throw-away key, as apt, dnf and gpg see them."""

import json
import os
import re
import shutil
from importlib.resources import files

import jsonschema
import pytest
import referencing
from harness import RPM, run
from shipping import (
    DEBIAN,
    PASSPHRASE,
    WITH_GBS,
    commit_rendered,
    library,
    set_version,
    statuses,
    tree,
)

from buildkit.model.conditions import Variant
from buildkit.roots.choice import root_recipe
from buildkit.roots.overlay import Overlay
from buildkit.system.inputs import Inputs
from buildkit.workspace.workspace import compile_workspace

pytestmark = [pytest.mark.slow, pytest.mark.roots]

_SUBJECT = "Answer <b>43</b> *now*"


@pytest.fixture(scope="module")
def shipped(tmp_path_factory, root_cache, signer):
    """The project, with what each release said. ../first holds the releases after 0.1.0."""
    project = library(tmp_path_factory.mktemp("shipped"), root_cache)
    project.env |= signer | WITH_GBS
    set_version(project, "0.1.0")
    commit_rendered(project)
    project.buildkit("bump", "0.1.0")
    project.commit("Release 0.1.0")
    project.buildkit("package", "-t", "debian", "--root", "clean")  # the release must not use it
    project.first = project.buildkit("release", "-v", umask=0o077)
    shutil.copytree(project / "releases", project.folder.parent / "first")
    project.edit("include/tiny/tiny.h", "40", "41")
    project.write("tests/expected.txt", "43\n")
    project.append("tiny.conf", "added = 1")
    project.commit(_SUBJECT)
    project.buildkit("bump", "minor")
    project.commit("Release 0.2.0")
    project.second = project.json("release")
    return project


def _tamper(package):
    content = bytearray(package.read_bytes())
    content[-20] ^= 1
    package.write_bytes(content)


def test_apt_installs_the_first_upgrades_to_the_second_and_rejects_tampering(
    shipped, tmp_path, monkeypatch
):
    monkeypatch.setenv("BUILDKIT_CACHE_DIR", shipped.env["BUILDKIT_CACHE_DIR"])
    workspace = compile_workspace(Inputs(shipped.folder))
    debian = workspace.project.targets["debian"]
    recipe = root_recipe(
        workspace.project,
        workspace.folder,
        Variant(debian, debian.arches[0], "release"),
        clean=True,
    )
    root, served = Overlay(recipe, tmp_path), tmp_path / "shared/repository"

    def shell(script, succeeds=True):
        done = root.run(["sh", "-ec", script])
        assert (done.returncode == 0) == succeeds, done.stdout
        return done.stdout

    def serve(releases):
        shutil.rmtree(served, ignore_errors=True)
        shutil.copytree(releases / "repository", served)

    source = "[signed-by=/build/repository/key.asc] copy:/build/repository/apt bookworm main"
    shell(f"printf 'deb %s\\ndeb-src %s\\n' '{source}' '{source}' > /etc/apt/sources.list")
    shell("echo 'APT::Sandbox::User root; APT::Update::Error-Mode any;' > /etc/apt/apt.conf")
    serve(shipped.folder.parent / "first")
    assert "answer 42" in shell("apt-get update; apt-get install -y tiny-tools; tiny")
    serve(shipped / "releases")
    (package,) = served.glob("apt/pool/*/libtiny1_0.2.0*")
    _tamper(package)
    assert "Hash Sum mismatch" in shell("apt-get update; apt-get upgrade -y", succeeds=False)
    serve(shipped / "releases")
    assert "answer 43" in shell("apt-get upgrade -y; tiny")
    assert "0.1.0-1+debian12" in shell("apt-cache madison libtiny1")
    assert "extracting tiny in tiny-0.2.0" in shell("cd /tmp; TAR_OPTIONS=-o apt-get source tiny")
    index = served / "apt/dists/bookworm/InRelease"
    index.write_text(index.read_text().replace("Label: tiny", "Label: other"))
    assert "BADSIG" in shell("rm -r /var/lib/apt/lists; apt-get update", succeeds=False)


def _dnf(folder, repository, *arguments, index_is_signed=True):
    settings = ["reposdir=/dev/null", "tsflags=noscripts", "ours.gpgcheck=1"]
    settings += [f"ours.repo_gpgcheck={index_is_signed}", "ours.skip_if_unavailable=0"]
    settings.append(f"ours.gpgkey={(repository / 'key.asc').as_uri()}")
    return run(
        *["unshare", "--map-root-user"] * bool(os.geteuid()),
        *("dnf", "-y", f"--config={folder.parent}/dnf.conf", "--noplugins", "--releasever=9"),
        *(f"--installroot={folder}/root", f"--repofrompath=ours,{repository}/rpm/tizen"),
        f"--repofrompath=base,{folder.parent}/base/RPMS",
        *(f"--setopt={setting}" for setting in (*settings, "base.gpgcheck=0")),
        *arguments,
        check=False,
    )


def test_dnf_accepts_the_repository_and_rejects_tampering(shipped, tmp_path):
    # What Tizen's base system would provide.
    spec = "Name: base\nVersion: 1\nRelease: 1\nSummary: x\nLicense: MIT\nBuildArch: noarch\n"
    spec += "Provides: /sbin/ldconfig rtld(GNU_HASH)\n%description\nx\n%files\n"
    (tmp_path / "base.spec").write_text(spec)
    (tmp_path / "dnf.conf").write_text("[main]\n")
    run("rpmbuild", "-bb", f"--define=_topdir {tmp_path}/base", tmp_path / "base.spec")
    run("createrepo_c", tmp_path / "base/RPMS")
    repository = shutil.copytree(shipped / "releases/repository", tmp_path / "repository")
    for command, version in ((("install", "tiny-0.1.0"), "0.1.0"), (("upgrade",), "0.2.0")):
        done = _dnf(tmp_path / "sound", repository, *command)
        assert done.returncode == 0, done.stdout + done.stderr
        listed = _dnf(tmp_path / "sound", repository, "list", "--installed", "tiny").stdout
        assert re.findall(r"^tiny\.\w+ +([\d.]+)-", listed, re.MULTILINE) == [version]
    # Whoever swaps a package can index it anew, but can sign neither.
    (package,) = repository.glob("rpm/tizen/*/tiny-0.2.0-1.[!s]*.rpm")
    shutil.copyfile(shipped.packages(RPM)["tiny"], package)
    signature = (repository / "rpm/tizen/repodata/repomd.xml.asc").read_bytes()
    run("createrepo_c", repository / "rpm/tizen")
    (repository / "rpm/tizen/repodata/repomd.xml.asc").write_bytes(signature)
    assert "Bad GPG signature" in _dnf(tmp_path / "index", repository, "install", "tiny").stderr
    done = _dnf(tmp_path / "package", repository, "install", "tiny", index_is_signed=False)
    assert "GPG check FAILED" in done.stderr


def test_the_second_release_was_checked_against_the_first_and_left_it_alone(shipped):
    for variant in (DEBIAN, RPM):
        assert {*statuses(shipped.second, variant).values()} == {"passed"}
        manifest = json.loads(shipped.read(f"releases/0.2.0-1/{variant}/manifest.json"))
        assert (manifest["root"], manifest["host"]) == ("clean", None)
    assert tree(shipped / "releases/0.1.0-1") == tree(shipped.folder.parent / "first/0.1.0-1")
    assert shipped.git("status", "--porcelain") == ""


def test_until_the_next_bump_verify_compares_with_the_latest_release(shipped):
    assert shipped.json("verify", "--dry-run")["against"] == [str(shipped / "releases/0.2.0-1")]


def test_the_tests_ran_afresh(shipped):
    assert f"[{DEBIAN}] test\n" in shipped.first.stderr


def test_checksums_signatures_and_tags_verify(shipped, signer):
    folder = shipped / "releases/0.2.0-1"
    checked = run("sha256sum", "--check", "--strict", "SHA256SUMS", cwd=folder).stdout
    assert len(checked.splitlines()) == len(tree(folder)) - 2
    for file in (folder / "SHA256SUMS.asc", *folder.glob("*/*.dsc"), *folder.glob("*/*.changes")):
        run("gpg", "--verify", file, env=signer)
    run("git", "verify-tag", "v0.1.0", "v0.2.0", cwd=shipped.folder, env=signer)
    assert shipped.git("rev-parse", "v0.2.0^{commit}") == shipped.git("rev-parse", "HEAD")
    assert shipped.second["next"][0] == "git push origin HEAD refs/tags/v0.2.0"


def test_others_can_read_a_release_made_under_a_strict_umask(shipped):
    paths = [shipped / "releases", *(shipped / "releases/0.1.0-1").rglob("*")]
    assert all(path.stat().st_mode & 0o004 for path in paths)


def test_no_secret_is_written_anywhere(shipped):
    written = [file.read_bytes() for file in shipped.folder.rglob("*") if file.is_file()]
    everything = b"".join(written) + (shipped.first.stdout + shipped.first.stderr).encode()
    assert PASSPHRASE.encode() not in everything
    assert b"PRIVATE KEY" not in everything


def test_the_sbom_is_valid_and_lists_every_package(shipped):
    def schema(name):
        return json.loads((files("cyclonedx.schema._res") / name).read_bytes())

    def retrieve(uri):
        return referencing.Resource.from_contents(schema(uri.rpartition("/")[2]))

    sbom = json.loads(shipped.read("releases/0.2.0-1/sbom.cdx.json"))
    validator = jsonschema.Draft7Validator(
        schema("bom-1.5.SNAPSHOT.schema.json"),
        registry=referencing.Registry(retrieve=retrieve),
        format_checker=jsonschema.FormatChecker(),
    )
    validator.validate(sbom)
    assert not validator.is_valid({**sbom, "components": [{"name": "no type"}]})
    listed = {
        f"{c['hashes'][0]['content']}  {c['bom-ref']}" for c in sbom["components"] if "purl" in c
    }
    sums = shipped.read("releases/0.2.0-1/SHA256SUMS").splitlines()
    assert listed == {line for line in sums if "-release/" in line and ".json" not in line}
    known = {"tiny", *(component["bom-ref"] for component in sbom["components"])}
    assert {ref for node in sbom["dependencies"] for ref in node["dependsOn"]} <= known
    assert "libc6" in {component["name"] for component in sbom["components"]}


def test_the_notes_keep_a_subject_as_text(shipped):
    assert "\n- Answer \\<b\\>43\\</b\\> \\*now\\*\n" in shipped.read("releases/0.2.0-1/NOTES.md")
