import pytest
from compiled import Compiled


@pytest.fixture(scope="session")
def handles():
    return Compiled("handles", "docs/architecture.md")
