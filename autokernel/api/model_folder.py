"""A folder with one saved result for each series."""

import hashlib
import os
import re
import shutil
import tempfile
import weakref
from collections.abc import Collection, Iterator
from pathlib import Path

from autokernel.api import storage
from autokernel.errors import InputError
from autokernel.files import make_folder, write_whole

_DEVICE = re.compile(r"con|prn|aux|nul|com\d|lpt\d", re.IGNORECASE)


def file_stem(name: str) -> str:
    """A file name that is safe on any system. It differs between names, even where case is ignored."""
    stem = re.sub(r"[^A-Za-z0-9_-]+", "_", name).strip("_-")[:60]
    stem = f"series_{stem}" if not stem or _DEVICE.fullmatch(stem) else stem
    if stem == name == name.lower():
        return stem
    return f"{stem}.{hashlib.sha256(name.encode(errors='surrogatepass')).hexdigest()[:12]}"


def scratch_folder(owner: object) -> Path:
    """An empty folder that only this user can read, and that lasts as long as `owner`."""
    folder = tempfile.mkdtemp(prefix="autokernel-")
    weakref.finalize(owner, shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)


class ModelFolder:
    """With no `path`, it is temporary."""

    def __init__(self, path: str | os.PathLike[str] | None = None) -> None:
        self.path = scratch_folder(self) if path is None else Path(path).expanduser()

    def file(self, name: str) -> Path:
        return self.path / f"{file_stem(name)}.json"

    def read(self, name: str) -> bytes | None:
        return storage.read_file(file) if (file := self.file(name)).exists() else None

    def write(self, name: str, content: str | bytes) -> None:
        make_folder(self.path)
        write_whole(self.file(name), content)

    def names(self, known: Collection[str] = ()) -> Iterator[tuple[str, InputError | None]]:
        """Each series that is not among the `known`. A file that cannot be read is given with its error."""
        skipped = {self.file(name).name for name in known}
        for file in sorted(file for file in self.path.glob("*.json") if file.name not in skipped):
            try:
                with storage.unsealed(storage.read_file(file), file) as body:
                    name = body["name"]
                if name is None or self.file(name) != file:
                    raise InputError(f"{file} was not saved under that name, as one of many series.")
            except InputError as error:
                yield file.stem, error
            else:
                yield name, None
