"""Fills the templates. The result depends on no clock, locale, host or path."""

import posixpath
from collections.abc import Mapping
from typing import Any

import jinja2

from buildkit.buildsystems import BUILD_SYSTEMS
from buildkit.errors import ConfigError, UsageError, nearest
from buildkit.model.conditions import Target, Variant
from buildkit.model.project import TEST_RUNNER, Project
from buildkit.model.versions import profile_suffix
from buildkit.render import TEMPLATES, changelog, escape
from buildkit.render.runner import runner_code
from buildkit.render.view import View
from buildkit.system.inputs import Inputs

HEADER = "Rendered by buildkit from buildkit.toml. Edit that file, then run: buildkit render"
_BUILT_IN = "buildkit/"


class Renderer:
    def __init__(
        self, project: Project, inputs: Inputs, changelog_text: str, views: Mapping[str, type[View]]
    ) -> None:
        """`views` has one for each format."""
        self.project, self.inputs, self.views = project, inputs, views
        self.changelog = changelog.parse(changelog_text)
        self.jinja = jinja2.Environment(
            loader=jinja2.FunctionLoader(self._source),
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            keep_trailing_newline=True,
        )
        escapers = {name: item for name, item in vars(escape).items() if callable(item)}
        helpers = (profile_suffix, *(helper for view in views.values() for helper in view.filters))
        self.jinja.filters.update(escapers, **{helper.__name__: helper for helper in helpers})
        self.jinja.globals.update(project=project, header=HEADER)
        self._check_overrides()

    def by_target(self) -> dict[str, dict[str, str]]:
        """For each target, all rendered files as its packages are built from them."""
        own = {name: self._packaging(target) for name, target in self.project.targets.items()}
        shared = self._shared()
        firsts = [first for format in self.views if (first := self.project.first_target(format))]
        rendered = {}
        for name, target in self.project.targets.items():
            others = (own[first.name] for first in firsts if first.format != target.format)
            rendered[name] = {**shared, **next(others, {}), **own[name]}
        return self._managed(rendered)

    def _managed(self, rendered: dict[str, dict[str, str]]) -> dict[str, dict[str, str]]:
        paths = {path for files in rendered.values() for path in files} | {changelog.PATH}
        for path in self.project.unmanaged:
            if path not in paths:
                problem = f"names {path}, which is not a rendered file"
                raise ConfigError("project.unmanaged", problem, nearest(path, paths))
        return {
            name: {
                path: files[path] for path in sorted(files) if path not in self.project.unmanaged
            }
            for name, files in rendered.items()
        }

    def _packaging(self, target: Target) -> dict[str, str]:
        view = self.views[target.format](self.project, target, self.changelog)
        return {
            path: self._fill(template, view=view, target=target, **values)
            for path, template, values in view.files()
        }

    def _shared(self) -> dict[str, str]:
        project, files = self.project, dict[str, str]()
        system = BUILD_SYSTEMS[project.build_system]
        files |= {path: self._fill(template) for path, template in system.support_files().items()}
        if project.owns_options:
            path = system.options_files(project.source)[-1]
            files[path] = self._fill(f"{project.build_system}/options.j2")
        if project.version_file:
            files[project.version_file] = f"{project.version.written}\n"
        if project.tests.need_runner or (project.tests.enabled and system.always_needs_runner):
            files[TEST_RUNNER] = self._test_runner()
        if project.workflow:
            variants = [
                Variant(target, arch, profile)
                for target in project.targets.values()
                for arch in target.arches
                for profile in project.profiles
            ]
            files[".github/workflows/buildkit.yml"] = self._fill("ci/github.j2", variants=variants)
        return files

    def _test_runner(self) -> str:
        tests = self.project.tests
        settings = {
            "source": self.project.source,
            "env": tests.env,
            "build_links": tests.build_links,
            "commands": {item.value.name: item.value._asdict() for item in tests.commands},
        }
        return f"#!/usr/bin/python3\n# {HEADER}\n{runner_code(self.project.build_system, settings)}"

    def _fill(self, template: str, **values: Any) -> str:
        try:
            return self.jinja.get_template(template).render(values).rstrip("\n") + "\n"
        except (jinja2.TemplateError, RecursionError) as error:
            line = f":{error.lineno}" if isinstance(error, jinja2.TemplateSyntaxError) else ""
            raise UsageError(
                f"{posixpath.join(self.project.templates, template)}{line}: {error}",
                f'a template starts with {{% extends "{_BUILT_IN}{template}" %}}',
            ) from None

    def _source(self, name: str) -> str | None:
        if self.project.templates and not name.startswith(_BUILT_IN):
            text = self.inputs.text(posixpath.normpath(f"{self.project.templates}/{name}"))
            if text is not None:
                return text
        file = TEMPLATES / name.removeprefix(_BUILT_IN)
        return file.read_text(encoding="utf-8") if file.is_file() else None

    def _check_overrides(self) -> None:
        """jinja ignores a misspelt file or block, which would drop the user's change unseen."""
        folder = self.project.templates
        built_in = [str(file.relative_to(TEMPLATES)) for file in TEMPLATES.glob("*/*.j2")]
        for name in self.project.extended:
            file = posixpath.normpath(f"{folder}/{name}")
            if name not in built_in:
                raise UsageError(f"{file} is not a template's name", nearest(name, built_in))
            try:
                own = self.jinja.get_template(name).blocks
            except jinja2.TemplateSyntaxError as error:
                raise UsageError(f"{file}:{error.lineno}: {error.message}") from None
            blocks = self.jinja.get_template(_BUILT_IN + name).blocks
            for block in own.keys() - blocks.keys():
                raise UsageError(f"{file}: there is no block {block}", nearest(block, blocks))
