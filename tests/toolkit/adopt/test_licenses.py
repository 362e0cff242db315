"""Licences and holders come from the sources, and reach the packages."""

import json
from pathlib import Path

import pytest
import tomli
from harness import DEB, RPM, run, unpack

from buildkit.adopt.init.licensecheck import as_spdx
from buildkit.model.licenses import notices

COMMON = Path("/usr/share/common-licenses")
BSD = (COMMON / "BSD").read_text().partition("\n")[2]
HEADING = """/* Copyright (C) {} Tiny Makers
 * This library is free software; you can redistribute it and/or modify it under the terms of the
 * GNU Lesser General Public License as published by the Free Software Foundation; either
 * version 2.1 of the License, or (at your option) any later version. */
"""
WRAP = """[wrap-file]
directory = part-2.5
source_url = http://127.0.0.1:9/part.tar.gz
source_filename = part.tar.gz
source_hash = 0
"""


def with_wrap(project):
    """As after `meson subprojects download`."""
    project.write(".gitignore", "/subprojects/*/\n")
    project.write("subprojects/part.wrap", WRAP)
    project.write("subprojects/part-2.5/meson.build", "project('part', 'c')\n")
    project.write("subprojects/part-2.5/COPYING", f"Copyright (c) 2011 Part Works\n{BSD}")
    project.write("subprojects/stranger/secret", "no wrap names this folder\n")
    project.append("meson.build", "subproject('part')")
    project.commit()
    return project


@pytest.mark.slow
def test_each_part_ships_under_its_own_licence_and_holder(tiny, tmp_path):
    (tiny / "buildkit.toml").unlink()
    tiny.write("meson_options.txt", "option('checks', type: 'boolean', value: false)\n")
    tiny.edit("meson.build", ", license: 'MIT'", "")
    (tiny / "LICENSE").unlink(missing_ok=True)
    tiny.write("COPYING", (COMMON / "LGPL-2.1").read_text())
    for file, year in (("src/tiny.c", 2019), ("src/main.c", 2023)):
        tiny.write(file, HEADING.format(year) + tiny.read(file))
    tiny.write("src/a copy.c", "// SPDX-License-Identifier: Zlib\n// Copyright 2001 Zed\n")
    with_wrap(tiny).buildkit("init", env={"DEBEMAIL": "Packager <packager@example.org>"})
    assert tomli.loads(tiny.read("buildkit.toml"))["project"]["license"] == "LGPL-2.1-or-later"

    tiny.buildkit("package")
    deb = unpack([tiny.packages(DEB)["libtiny1"]], tmp_path / "deb")
    _, own, stray, part = (deb / "usr/share/doc/libtiny1/copyright").read_text().split("\n\n")
    assert own.startswith(
        "Files: *\nCopyright:\n 2019-2023 Tiny Makers\nLicense: LGPL-2.1-or-later"
    )
    assert stray.startswith("Files:\n src/a?copy.c\nCopyright:\n 2001 Zed\nLicense: Zlib")
    assert " subprojects/part-2.5/*\nCopyright:\n 2011 Part Works\nLicense: BSD-3-Clause" in part
    assert "Redistribution and use" in part
    rpm = unpack([tiny.packages(RPM)["tiny"]], tmp_path / "rpm")
    texts = {file.name: file.read_text() for file in rpm.glob("usr/share/licenses/*/*")}
    assert "COPYING" in texts and "Redistribution and use" in texts["copyright"]


@pytest.mark.slow
def test_a_release_needs_every_licence_and_ships_a_downloaded_wrap_with_its_own(tiny):
    def release(code):
        tiny.buildkit("render")
        tiny.commit()
        quick = ("-t", "tizen", "--source-only", "tizen", "--skip", "install,upgrade,rpmlint")
        return tiny.buildkit("release", "--unsigned", *quick, code=code).stderr

    with_wrap(tiny).edit("buildkit.toml", '"MIT"', '"MIT AND LicenseRef-unknown"')
    assert "project.license is MIT AND LicenseRef-unknown" in release(code=2)
    tiny.edit("buildkit.toml", " AND LicenseRef-unknown", "")
    assert 'path = "subprojects/part-2.5"' in release(code=2)
    assert not tiny.git("tag")
    tiny.append("buildkit.toml", '[[bundled]]\npath = "subprojects/part-2.5"')
    tiny.append("buildkit.toml", 'license = "BSD-3-Clause"')
    release(code=0)

    sbom = json.loads(tiny.read("releases/1.0.0-1/sbom.cdx.json"))
    (part,) = (one for one in sbom["components"] if one["name"] == "part-2.5")
    assert part["licenses"] == [{"expression": "BSD-3-Clause"}]
    assert part["copyright"] == "2011 Part Works"
    sources = unpack(tiny.folder.glob("releases/1.0.0-1/**/*.src.rpm"), tiny.folder.parent / "src")
    listing = run("tar", "-tf", next(sources.glob("*.tar.*"))).stdout
    assert "subprojects/part-2.5/COPYING" in listing and "stranger" not in listing


def test_the_packager_is_never_taken_for_the_holder(tiny):
    tiny.write("LICENSE", f"Copyright (c) 2020-2022 Tiny Makers. All rights reserved.\n{BSD}")
    tiny.buildkit("render")
    assert "Copyright:\n 2020-2022 Tiny Makers.\n" in tiny.read("debian/copyright")
    (tiny / "LICENSE").unlink()
    tiny.buildkit("render")
    assert "Copyright:\n The authors of tiny\n" in tiny.read("debian/copyright")


@pytest.mark.parametrize("name", ["Apache-2.0", "GPL-2", "GPL-3", "LGPL-2.1", "MPL-2.0", "CC0-1.0"])
def test_a_standard_text_names_no_holder(name):
    assert notices((COMMON / name).read_text()) == []


@pytest.mark.parametrize(
    ("written", "exact"),
    [
        ("LGPLv2.1+", "LGPL-2.1-or-later"),
        ("GPL-3.0-only or mit", "GPL-3.0-only OR MIT"),
        ("Apache 2.0", "Apache-2.0"),
        ("BSD3", "BSD-3-Clause"),
        ("BSD-2-Clause-Patent", "BSD-2-Clause-Patent"),
        ("BSD", ""),
    ],
)
def test_a_declared_licence_is_spelt_as_spdx_does(written, exact):
    assert as_spdx(written) == exact


@pytest.mark.parametrize(
    ("lines", "said"),
    [
        ('path = "../other"', "leaves the project"),
        ('path = "."', "is the whole project"),
        ('path = "src"\nlicense-file = "absent"', "names absent, which does not exist"),
    ],
)
def test_a_wrong_bundled_entry_is_named(tiny, lines, said):
    tiny.append("buildkit.toml", f'[[bundled]]\nlicense = "MIT"\n{lines}')
    assert said in tiny.buildkit("render", code=2).stderr
