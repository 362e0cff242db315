"""Licences and holders come from the sources, and reach the packages."""

from pathlib import Path

import pytest

from buildkit.adopt.init.licensecheck import as_spdx
from buildkit.model.licenses import notices

COMMON = Path("/usr/share/common-licenses")
BSD = (COMMON / "BSD").read_text().partition("\n")[2]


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
