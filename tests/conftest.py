import os
from pathlib import Path

import pytest

# Tests already run side by side, so a search takes no spare cores unless it is told to.
os.environ["LOKY_MAX_CPU_COUNT"] = "1"


@pytest.fixture(scope="session")
def reference():
    """The folder of reference data and published results, which is not part of the project."""
    folder = os.environ.get("AUTOKERNEL_REFERENCE")
    if not folder:
        pytest.skip("AUTOKERNEL_REFERENCE is not set")
    return Path(folder)
