"""The stage `root`: a shell in the place where the variant is built."""

from collections.abc import Sequence

import msgspec

from buildkit.cache import ccache
from buildkit.errors import Failure, MissingTool
from buildkit.model.manifest import Manifest
from buildkit.pipeline.environment import names_path, passed_variables
from buildkit.pipeline.extras import Offer
from buildkit.pipeline.matrix import Run
from buildkit.pipeline.plan import Plan
from buildkit.roots import apt
from buildkit.roots.bubblewrap import Mount, read_only, writable
from buildkit.roots.choice import choose_root
from buildkit.roots.host import Root
from buildkit.roots.shell import Shell
from buildkit.system.files import file_digest


def enter_root(plan: Plan, run: Run, mounts: Sequence[Mount], tools: Sequence[str]) -> Shell:
    """Makes the root first, if it is not in the cache. `tools` are the purposes that it serves."""

    def announce() -> None:
        run.slots.stand_aside(run.journal.name)
        run.journal.stage("root")

    passed = passed_variables(plan.project).items()
    named = [
        read_only(value, f"/run/pass-env/{name}") for name, value in passed if names_path(value)
    ]
    mounts = [writable(ccache.folder(), "/ccache"), *mounts, *named]
    folder, clean = plan.workspace.folder, plan.request.clean_root
    try:
        if plan.request.extras is None:
            refresh = plan.request.refresh_root
            root = choose_root(plan.project, folder, plan.variant, clean, mounts, refresh)
        else:
            root = Offer(plan).root_to_build_in(mounts)
        if not (plan.request.dry_run and root.isolated):
            root.prepare(tools, announce, run.journal.record)
            for remark in root.remarks():
                run.journal.say(remark)
    except (Failure, MissingTool) as error:
        if advice := plan.request.without_root:
            error.hint = "\n".join(filter(None, [error.hint.partition("; or")[0], advice]))
        raise
    if root.isolated and not plan.request.dry_run:
        ccache.folder().mkdir(parents=True, exist_ok=True)
    return Shell(root, run.journal, str(plan.lock))


def with_root_contents(manifest: Manifest, root: Root) -> Manifest:
    """What else a host has installed is its owner's business."""
    installed = dict(root.installed()) if root.isolated else {}
    added = {file.name: file_digest(file) for file in sorted(root.added_packages())}
    return msgspec.structs.replace(manifest, installed=installed, built_against=added)


def require_build_dependencies(plan: Plan, root: Root) -> None:
    variant = plan.variant
    if missing := root.unmet(apt.build_dependencies(plan.project, variant)):
        flags = f"-t {variant.target.name} -p {variant.profile}"
        flags += "".join(f" --with {name}" for name in variant.switched if name in variant.features)
        hint = f"run: buildkit doctor --install {flags}"
        raise MissingTool(f"missing build dependencies: {', '.join(missing)}", hint)
