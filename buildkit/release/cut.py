"""Cuts a release: checks that it may, builds, verifies, and then publishes all or nothing."""

import contextlib
import json
import os
import shutil
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec

from buildkit.errors import Failure, UsageError
from buildkit.facts import variables
from buildkit.formats import FORMATS
from buildkit.model.conditions import Variant
from buildkit.model.findings import Result
from buildkit.model.manifest import MANIFEST, Artifact, Manifest
from buildkit.model.results import Outcome
from buildkit.pipeline.plan import Plan, Request
from buildkit.pipeline.source_package import SourcePackage, for_series, make_source, public_sources
from buildkit.release import repository
from buildkit.release.archive import Archive
from buildkit.release.checksums import write_sums
from buildkit.release.history import History
from buildkit.release.licenses import require_known_licenses
from buildkit.release.notes import release_notes
from buildkit.release.record import RECORD, Record, read_record
from buildkit.release.sbom import bill_of_materials
from buildkit.render import changelog
from buildkit.roots.host import Root, require_tools
from buildkit.system import ui
from buildkit.system.files import file_digest, walk, write_atomically
from buildkit.system.gpg import Key
from buildkit.verify.subject import Candidate
from buildkit.workspace.workspace import Workspace


class Shipment(NamedTuple):
    binaries: Sequence[Variant]
    trials: Sequence[Variant]  # for each target without binaries, a host build to test its source
    clean_root: bool
    key: Key | None


class Release:
    def __init__(self, workspace: Workspace, archive: Archive, shipment: Shipment) -> None:
        """Refuses at once what it would have to refuse after the builds."""
        self.workspace, self.archive, self.store, self.shipment = (
            workspace,
            archive,
            archive.store,
            shipment,
        )
        self.name, self.version = workspace.project.name, workspace.project.version
        self.history = History(workspace.folder, workspace.project)
        self.commit, self.tag = self.history.head(), self.history.tag_name(self.version)
        self.folder = self.store.place(self.name, self.version)
        self.variants = [*shipment.binaries, *shipment.trials]
        self.targets = list(dict.fromkeys(variant.target for variant in self.variants))
        self.sources: list[SourcePackage] = []
        self.require_readiness()
        self._require_surroundings()
        self._warn()

    def require_readiness(self) -> None:
        self._require_clean_commit()
        require_known_licenses(self.workspace)
        self._require_unused_version()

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
        record = read_record(self.folder) if self.folder.exists() else None
        for commit in (self.history.tagged_commit(self.version), record and record.commit):
            if commit and commit != self.commit:
                problem = f"{self.version.full} is already released, from the commit {commit[:12]}"
                raise Failure(problem, hint)
        if not record and self.archive.is_served(self.name, self.version):
            raise Failure(f"{self.version.full} is already released, and served", hint)
        wanted = [v.id for v in self.shipment.binaries] + [f"{t.name}-source" for t in self.targets]
        if record and (more := sorted({*wanted} - {*record.variants, *record.sources})):
            raise Failure(f"{self.version.full} is already released, without {more[0]}", hint)

    def _require_surroundings(self) -> None:
        for name in filter(os.environ.get, variables.FLAGS):
            hint = "unset it; flags that a release needs belong in profiles.release"
            raise UsageError(
                f"{name} is set, so the source package would not give these binaries", hint
            )
        folder = self.store.folder
        if folder.exists() and any(folder.iterdir()) and not self.history.ignores(self.folder):
            hint = "add it to .gitignore, or set release.folder"
            raise UsageError(f"git does not ignore {folder}, where releases go", hint)
        if not self.shipment.key and self.archive.is_signed:
            raise UsageError("the repository is signed, so its users would reject --unsigned")
        for variant in self.shipment.binaries:
            if not self.shipment.clean_root and not Root().is_of(variant.target):
                target = variant.target
                raise UsageError(
                    f"a host build cannot be released for {target.distro_name} {target.release}",
                    f"drop --root host, or add --source-only {target.name}",
                )
        require_tools(*(f"{target.format}-repository" for target in self.targets))

    def _warn(self) -> None:
        key, records = self.shipment.key, self.store.releases(self.name)
        for format in dict.fromkeys(target.format for target in self.targets):
            if key and (warning := FORMATS[format].repository.key_warning(key)):
                ui.warning(warning)
        signers = {record.key for record in records.values()} - {None}
        if key and signers and key.fingerprint not in signers:
            ui.warning(f"the key is new: the repository's users must fetch {repository.PUBLIC_KEY}")
        if changelog.parse(self.workspace.changelog)[0].distribution == "UNRELEASED":
            ui.warning(
                f"the changelog is unfinished; `buildkit bump {self.version.written}` writes it"
            )

    def make_sources(self, scratch: Path) -> None:
        """First, so that the agent asks for a passphrase before the long builds."""
        sources, key = public_sources(self.workspace), self.shipment.key
        if key:
            key.signature("")
        for target in self.targets:
            source = make_source(self.workspace, sources, target, scratch / target.name, key)
            places = repository.places_of(target, source.files)
            repository.refuse_other_bytes(self.store.repository, places)
            self.sources.append(source)

    def plans(self, dry_run: bool = False) -> list[Plan]:
        plans = []
        for variant in self.variants:
            request = Request(
                "package", cache=False, dry_run=dry_run, public=True, refresh_root=True
            )
            if self.shipment.clean_root and variant in self.shipment.binaries:
                instead = f"--source-only {variant.target.name} releases its source alone"
                request = request._replace(clean_root=True, without_root=instead)
            plans.append(Plan(for_series(self.workspace, variant.target), variant, request))
        return plans

    def candidates(self) -> list[Candidate]:
        """A target's source package is checked along with its first variant."""
        uploads = {source.target: source.files[-1] for source in self.sources}
        return [Candidate(plan, uploads.pop(plan.variant.target, None)) for plan in self.plans()]

    def assemble(self, draft: Path, outcomes: Sequence[Outcome], results: Sequence[Result]) -> None:
        places: dict[str, Path] = {}
        for source in self.sources:
            (draft / source.id).mkdir(parents=True)
            copies = [Path(shutil.copyfile(f, draft / source.id / f.name)) for f in source.files]
            places |= repository.places_of(source.target, copies)
        built = {outcome.variant: outcome.manifest for outcome in outcomes if outcome.manifest}
        manifests = {}
        for variant in self.shipment.binaries:
            folder = draft / variant.id
            manifests[folder] = self._take_binaries(variant, built[variant], folder)
            files = (folder / artifact.file for artifact in built[variant].packages)
            # Every architecture makes the independent packages; the first one's are served.
            places = repository.places_of(variant.target, files) | places
        key, project = self.shipment.key, self.workspace.project
        record = Record(
            project=project.name,
            version=self.version.full,
            commit=self.commit,
            tag=self.tag,
            key=key.fingerprint if key else None,
            variants=[variant.id for variant in self.shipment.binaries],
            sources=[source.id for source in self.sources],
            repository={place: str(places[place].relative_to(draft)) for place in sorted(places)},
        )
        _write_json(draft / RECORD, msgspec.to_builtins(record))
        _write_json(draft / "verify.json", [result.as_json() for result in results])
        _write_json(draft / "sbom.cdx.json", bill_of_materials(project, self.commit, manifests))
        notes = release_notes(self.workspace, record, built.values(), results)
        write_atomically(draft / "NOTES.md", notes)
        sums = write_sums(draft, [path for path, entry in walk(draft) if entry.is_file()])
        if key:
            key.sign_beside(sums)

    def _take_binaries(self, variant: Variant, manifest: Manifest, folder: Path) -> Manifest:
        """Copies and signs them. Returns their manifest, with the checksums that they have now."""
        folder.mkdir(parents=True)
        packages = []
        for artifact in manifest.packages:
            built = self.workspace.dist(variant) / artifact.file
            file = Path(shutil.copyfile(built, folder / artifact.file))
            if file_digest(file) != artifact.sha256:
                raise Failure(f"{built} changed during the release", "run the release again")
            if self.shipment.key:
                FORMATS[variant.target.format].repository.sign_binary(file, self.shipment.key)
            packages.append(Artifact.of(file, artifact.name))
        manifest = msgspec.structs.replace(manifest, packages=tuple(packages))
        write_atomically(folder / MANIFEST, manifest.text())
        return manifest

    def next_commands(self) -> list[list[str]]:
        """What would make the release public, besides an upload of the repository."""
        project, makers = self.workspace.project, (format.source for format in FORMATS.values())
        place = os.path.relpath(self.workspace.folder)
        git = ["git"] if Path.cwd().is_relative_to(self.workspace.folder) else ["git", "-C", place]
        return [
            [*git, "push", self.history.remote(), "HEAD", f"refs/tags/{self.tag}"],
            *(one for maker in makers for one in maker.upload_commands(project, self.folder)),
        ]


class Built(NamedTuple):
    """Without outcomes, a release that is in the store already, and is to be completed."""

    release: Release
    outcomes: Sequence[Outcome] = ()
    results: Sequence[Result] = ()


def publish(
    archive: Archive, builds: Sequence[Built], key: Key | None, trusted: Collection[str]
) -> None:
    """All of the releases with their tags, or none."""
    drafts: dict[Path, Path] = {}
    tags: dict[Release, str] = {}

    def name_tags(undo: contextlib.ExitStack) -> None:
        for release, tag in tags.items():
            release.history.name_tag(release.version, tag)
            undo.callback(release.history.remove_tag, release.version, tag)

    with archive.store.draft() as folder:
        for release, outcomes, results in builds:
            release.require_readiness()
            if not release.folder.exists():
                release.assemble(folder / release.name, outcomes, results)
                drafts[folder / release.name] = release.folder
            if not release.history.tagged_commit(release.version):
                sign = key.signature if key else lambda _: ""
                tags[release] = release.history.prepare_tag(release.version, release.commit, sign)
        keys = repository.Keys(key, trusted)
        archive.store.publish(drafts, archive.to_carry_over(), keys, name_tags)


def _write_json(file: Path, document: object) -> None:
    write_atomically(file, json.dumps(document, indent=2) + "\n")
