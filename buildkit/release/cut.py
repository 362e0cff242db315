"""Cuts a release: checks that it may, builds, verifies, and then publishes all or nothing."""

import json
import os
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from buildkit.build.dist import MANIFEST
from buildkit.build.environment import FLAG_VARIABLES
from buildkit.build.job import Job, Request
from buildkit.build.matrix import run_matrix
from buildkit.build.package import package
from buildkit.build.source import SourcePackage, for_series, make_source
from buildkit.errors import Failure, MissingTool, UsageError
from buildkit.model.conditions import Variant
from buildkit.model.results import Outcome
from buildkit.release import repository
from buildkit.release.checksums import write_sums
from buildkit.release.history import History
from buildkit.release.notes import release_notes
from buildkit.release.sbom import bill_of_materials
from buildkit.release.signing import Key
from buildkit.release.store import RECORD, RECORD_FORMAT, Store, read_record
from buildkit.render import changelog
from buildkit.roots.host import Root, require_tools
from buildkit.system import ui
from buildkit.system.files import file_digest, walk, write_atomically
from buildkit.verify.findings import Result
from buildkit.verify.subject import Build
from buildkit.workspace.workspace import Workspace


class Order(NamedTuple):
    binaries: Sequence[Variant]
    trials: Sequence[Variant]  # for each target without binaries, a host build to test its source
    clean_root: bool
    key: Key | None


class Release:
    def __init__(self, workspace: Workspace, store: Store, order: Order) -> None:
        """Refuses at once what it would have to refuse after the builds."""
        self.workspace, self.store, self.order = workspace, store, order
        self.version = workspace.project.version
        self.history = History(workspace.folder, workspace.project)
        self.commit, self.tag = self.history.head(), self.history.tag_name(self.version)
        self.folder = store.place(self.version)
        self.variants = [*order.binaries, *order.trials]
        self.targets = list(dict.fromkeys(variant.target for variant in self.variants))
        self.sources: list[SourcePackage] = []
        self._require_clean_commit()
        self._require_unused_version()
        self._require_surroundings()
        self._warn()

    def _require_clean_commit(self) -> None:
        if self.history.head() != self.commit:
            raise Failure("another commit was checked out during the release")
        if status := self.history.uncommitted():
            listing = "\n".join(status.splitlines()[:15])
            raise UsageError("a release needs a clean commit", "commit or remove these", listing)
        if missing := self.history.missing_submodules():
            hint = "run: git submodule update --init --recursive"
            raise UsageError(f"the submodule {missing[0]} is not checked out", hint)

    def _require_unused_version(self) -> None:
        hint = "a published version never changes; run: buildkit bump patch (or revision)"
        record = read_record(self.folder) if self.folder.exists() else {}
        for commit in (self.history.tagged_commit(self.version), record.get("commit")):
            if commit and commit != self.commit:
                problem = f"{self.version.full} is already released, from the commit {commit[:12]}"
                raise Failure(problem, hint)
        wanted = [v.id for v in self.order.binaries] + [f"{t.name}-source" for t in self.targets]
        if record and (more := sorted({*wanted} - {*record["variants"], *record["sources"]})):
            raise Failure(f"{self.version.full} is already released, without {more[0]}", hint)

    def _require_surroundings(self) -> None:
        for name in filter(os.environ.get, FLAG_VARIABLES):
            hint = "unset it; flags that a release needs belong in profiles.release"
            raise UsageError(
                f"{name} is set, so the source package would not give these binaries", hint
            )
        folder = self.store.folder
        if folder.exists() and any(folder.iterdir()) and not self.history.ignores(self.folder):
            hint = "add it to .gitignore, or set release.folder"
            raise UsageError(f"git does not ignore {folder}, where releases go", hint)
        if not self.order.key and (self.store.repository / repository.PUBLIC_KEY).exists():
            raise UsageError("the repository is signed, so its users would reject --unsigned")
        for variant in self.order.binaries:
            if not self.order.clean_root and not Root().is_of(variant.target):
                target = variant.target
                raise UsageError(
                    f"a host build cannot be released for {target.distro_name} {target.release}",
                    f"drop --root host, or add --source-only {target.name}",
                )
        require_tools(*(f"{target.format}-repository" for target in self.targets))

    def _warn(self) -> None:
        key, records = self.order.key, self.store.releases()
        if key and not key.is_rsa and any(target.format == "rpm" for target in self.targets):
            ui.warning("the key is not an RSA key, so Tizen's rpm 4.14 cannot check its signatures")
        signers = {record["key"] for record in records.values()} - {None}
        if key and signers and key.fingerprint not in signers:
            ui.warning(f"the key is new: the repository's users must fetch {repository.PUBLIC_KEY}")
        last = self.history.last_release()
        if last and not records and self.history.commit_of(last[0]) != self.commit:
            ui.warning(
                f"{self.store.folder} lacks {last[1].written}, so the repository will not have it"
            )
        if changelog.parse(self.workspace.changelog)[0].distribution == "UNRELEASED":
            ui.warning(
                f"the changelog is unfinished; `buildkit bump {self.version.written}` writes it"
            )

    def make_sources(self, scratch: Path) -> None:
        """First, so that the agent asks for a passphrase before the long builds."""
        sign = self.order.key.sign_in_place if self.order.key else None
        if self.order.key:
            self.order.key.signature("")
        for target in self.targets:
            source = make_source(self.workspace, target, scratch / target.name, sign)
            places = {repository.place_of(target, file): file for file in source.files}
            repository.refuse_other_bytes(self.store.repository, places)
            self.sources.append(source)

    def build(self, request: Request) -> list[Outcome]:
        def work(job: Job) -> None:
            job.workspace = for_series(self.workspace, job.variant.target)
            job.project = job.workspace.project
            clean = self.order.clean_root and job.variant in self.order.binaries
            job.request = request._replace(clean_root=clean)
            try:
                package(job)
            except (Failure, MissingTool) as error:
                if clean and not job.reached("stage"):
                    instead = f"--source-only {job.variant.target.name} releases its source alone"
                    error.hint = "\n".join(filter(None, [error.hint.partition("; or")[0], instead]))
                raise

        return run_matrix(self.workspace, self.variants, request, work)

    def builds(self) -> list[Build]:
        """A target's source package is checked along with its first variant."""
        uploads = {source.target: source.files[-1] for source in self.sources}
        return [
            Build(for_series(self.workspace, v.target), v, uploads.pop(v.target, None))
            for v in self.variants
        ]

    def publish(self, outcomes: Sequence[Outcome] = (), results: Sequence[Result] = ()) -> None:
        """Without outcomes, it completes the release that is already in the store."""
        key, history = self.order.key, self.history
        with self.store.draft() as draft:
            self._require_clean_commit()
            self._require_unused_version()
            if not self.folder.exists():
                self._assemble(draft, outcomes, results)
            if history.tagged_commit(self.version):
                self.store.publish(self.version, key, lambda: None)
            else:
                tag = history.prepare_tag(
                    self.version, self.commit, key.signature if key else lambda _: ""
                )
                self.store.publish(self.version, key, lambda: history.name_tag(self.version, tag))

    def _assemble(
        self, draft: Path, outcomes: Sequence[Outcome], results: Sequence[Result]
    ) -> None:
        places: dict[str, str] = {}
        for source in self.sources:
            (draft / source.id).mkdir(parents=True)
            for file in source.files:
                shutil.copyfile(file, draft / source.id / file.name)
                if file.suffix != ".changes":
                    places[repository.place_of(source.target, file)] = f"{source.id}/{file.name}"
        manifests = {}
        for outcome in (o for o in outcomes if o.variant in self.order.binaries):
            variant = outcome.variant
            manifests[draft / variant.id] = self._take_binaries(outcome, draft / variant.id)
            for artifact in outcome.artifacts:
                # Every architecture makes the independent packages; the first one's are served.
                place = repository.place_of(variant.target, Path(artifact.file))
                places.setdefault(place, f"{variant.id}/{artifact.file}")
        key = self.order.key
        record = {
            "format": RECORD_FORMAT,
            "project": self.workspace.project.name,
            "version": self.version.full,
            "commit": self.commit,
            "tag": self.tag,
            "key": key.fingerprint if key else None,
            "variants": [variant.id for variant in self.order.binaries],
            "sources": [source.id for source in self.sources],
            "repository": places,
        }
        _write_json(draft / RECORD, record)
        _write_json(draft / "verify.json", [result.as_json() for result in results])
        _write_json(
            draft / "sbom.cdx.json",
            bill_of_materials(self.workspace.project, self.commit, manifests),
        )
        notes = release_notes(self.workspace, record, [o.manifest for o in outcomes], results)
        write_atomically(draft / "NOTES.md", notes)
        sums = write_sums(draft, [path for path, entry in walk(draft) if entry.is_file()])
        if key:
            key.sign_beside(sums)

    def _take_binaries(self, outcome: Outcome, folder: Path) -> dict[str, Any]:
        """Copies and signs them. Returns their manifest, with the checksums that they have now."""
        folder.mkdir(parents=True)
        packages = []
        for artifact in outcome.artifacts:
            built = self.workspace.dist(outcome.variant) / artifact.file
            file = Path(shutil.copyfile(built, folder / artifact.file))
            if file_digest(file) != artifact.sha256:
                raise Failure(f"{built} changed during the release", "run the release again")
            if self.order.key and file.suffix == ".rpm":
                self.order.key.sign_in_place(file)
            packages.append(artifact._replace(size=file.stat().st_size, sha256=file_digest(file)))
        manifest = {**outcome.manifest, "packages": [one._asdict() for one in packages]}
        _write_json(folder / MANIFEST, manifest)
        return manifest

    def next_commands(self) -> list[list[str]]:
        """What would make the release public."""
        ppa = self.workspace.project.releasing.ppa or "ppa:OWNER/NAME"
        uploads = sorted(self.folder.glob("*/*+ubuntu*_source.changes"))
        return [
            ["git", "push", self.history.remote(), "HEAD", f"refs/tags/{self.tag}"],
            *(["dput", ppa, os.path.relpath(file)] for file in uploads),
            [
                "rsync",
                "-a",
                "--delay-updates",
                f"{os.path.relpath(self.store.repository)}/",
                "HOST:FOLDER/",
            ],
        ]


def _write_json(file: Path, document: object) -> None:
    write_atomically(file, json.dumps(document, indent=2) + "\n")
