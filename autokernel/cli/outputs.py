"""Checking where results will go before the work is done, and then putting them there."""

import os
import sys
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path

from autokernel.errors import InputError
from autokernel.files import write_whole

STANDARD = "-"
_UNSHARED = ("--save", "--checkpoint")
"""Each of these takes every JSON file in its folder for its own."""
Paths = Mapping[str, str | Path | None]
"""By the option that gave each."""


def check_outputs(files: Paths, folders: Paths, inputs: Iterable[str | None], model: str | None) -> None:
    """Each must be writable, and be no input and no other output. Only --save may replace the `model`."""
    sources = [_identity(path) for path in inputs if path and path != STANDARD]
    taken: dict[object, str] = {}
    for option, path in {**files, **folders}.items():
        if path is None:
            continue
        if path == "" or (path == STANDARD and option in folders):
            raise InputError(f"{option} needs a {'folder' if option in folders else 'path'}, not {path!r}.")
        if path != STANDARD:
            if _is_device(path) and option in files:
                continue
            _check_writable(path, is_folder=option in folders)
        place = _identity(path)
        if place in sources or (model and option != "--save" and place == _identity(model)):
            raise InputError(f"{option} would overwrite the input {path}. Choose another path.")
        if (option in files or option in _UNSHARED) and taken.setdefault(place, option) != option:
            where = "standard output" if path == STANDARD else path
            raise InputError(f"{taken[place]} and {option} would both write to {where}.")


def _is_device(path: str | Path) -> bool:
    path = os.path.expanduser(path)
    return os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path)


def _identity(path: str | Path) -> object:
    """The same for every name of one file."""
    path = os.path.expanduser(path)
    if not os.path.exists(path):
        return os.path.realpath(path)
    status = os.stat(path)
    return status.st_dev, status.st_ino


def _check_writable(given: str | Path, is_folder: bool) -> None:
    path = Path(os.path.realpath(os.path.expanduser(given)))
    try:
        if path.exists() and path.is_dir() != is_folder or not is_folder and str(given).endswith(os.sep):
            kinds = ("a folder, and a file is needed", "a file, and a folder is needed")
            raise InputError(f"Cannot write {given}: it is {kinds[is_folder]}.")
        if path.exists() and not os.access(path, os.W_OK):
            raise InputError(f"Cannot write {given}: it is read-only.")
        parent = next(p for p in (path, *path.parents) if p.exists()) if is_folder else path.parent
        tempfile.TemporaryFile(dir=parent).close()
    except FileNotFoundError:
        raise InputError(f"Cannot write {given}: the folder {path.parent} does not exist.") from None
    except OSError as error:
        raise InputError(f"Cannot write {given}: {error.strerror}.") from error


def write(path: str | Path, content: str | Iterable[str]) -> None:
    if path != STANDARD:
        write_whole(path, content)
        return
    try:
        sys.stdout.writelines([content] if isinstance(content, str) else content)
        sys.stdout.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"Cannot write to standard output: {error.strerror}.") from error
