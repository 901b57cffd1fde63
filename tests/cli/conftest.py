import io
from typing import NamedTuple

import pandas as pd
import pytest
from series import monthly, shop, stores

from autokernel import cli


class Ran(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def table(self):
        return pd.read_csv(io.StringIO(self.out))


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs a command line in a folder that holds months.csv, shop.csv and stores.csv."""
    monkeypatch.chdir(tmp_path)
    for name, frame in {"months": monthly(), "shop": shop(70), "stores": stores("abc")}.items():
        frame.to_csv(f"{name}.csv", index=False)

    def run(line, *words):
        return Ran(cli.run([*line.split(), *words]), *capsys.readouterr())

    return run
