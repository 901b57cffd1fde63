import pytest
from series import monthly

import autokernel as ak


@pytest.fixture(scope="session")
def result():
    return ak.search(monthly())
