"""Writing files so that an existing one is replaced only by a complete one."""

import os
import shutil
import uuid
from collections.abc import Iterable
from pathlib import Path

from autokernel.errors import InputError


def write_whole(path: str | os.PathLike[str], content: str | bytes | Iterable[str]) -> None:
    """Write `content` (text as UTF-8, whole or in pieces) beside `path`, then rename it into place."""
    given = Path(path).expanduser()
    target = given.resolve()
    draft = target.with_name(f".{uuid.uuid4().hex}.part")
    try:
        if given.exists() and not given.is_file():
            _write(given, content)  # A device or a pipe must not be renamed over.
            return
        try:
            _write(draft, content)
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error


def _write(path: Path, content: str | bytes | Iterable[str]) -> None:
    with path.open("wb") as file:
        for piece in [content] if isinstance(content, str | bytes) else content:
            file.write(piece.encode() if isinstance(piece, str) else piece)


def make_folder(path: str | os.PathLike[str]) -> Path:
    folder = Path(path).expanduser()
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {path}: {error.strerror}.") from error
    return folder
