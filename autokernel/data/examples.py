"""The example series that ship with the package."""

from pathlib import Path

from autokernel.errors import InputError

EXAMPLES = {
    "airline": "Monthly international airline passengers, 1949 to 1960",
    "co2": "Monthly carbon dioxide at Mauna Loa, 1958 to 2001",
    "nile": "Yearly flow of the Nile at Aswan, 1871 to 1970",
    "penguins": "Body sizes of three species of penguin. It is a table, so name its value, such as species",
    "sunspots": "Yearly sunspot numbers, 1700 to 2008",
}


def example_path(name: str) -> Path:
    if name not in EXAMPLES:
        raise InputError(f"There is no example {name!r}. The examples are {', '.join(EXAMPLES)}.")
    root = Path(__file__).resolve().parents[2]
    installed = root / "autokernel_datasets"
    return (installed if installed.is_dir() else root / "datasets") / f"{name}.csv"
