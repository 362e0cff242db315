import pytest
from harness import Project


@pytest.fixture
def handmade(tmp_path):
    """A library with hand-written debian/ and spec, which agree in everything."""
    return Project(tmp_path / "hand made", "handmade")
