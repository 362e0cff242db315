"""Debug info names the sources alike in every format, so that one compile serves them all."""

from buildkit.model.project import Project


def source_maps(project: Project, tree: str, build_folder: str) -> str:
    """The compiler's flags. They lead to where an rpm's debugsource package has the files."""
    top = f"/usr/src/debug/{project.name}"
    sources = (f"-fdebug-prefix-map={start}={top}" for start in (tree, ".."))
    return " ".join([*sources, f"-ffile-prefix-map={tree}/{build_folder}={top}/obj-rpm"])
