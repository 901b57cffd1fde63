"""Writing files so that an existing one is replaced only by a complete one."""

import os
import shutil
import uuid
from pathlib import Path

from autokernel.errors import InputError


def write_whole(path: str | os.PathLike[str], content: str | bytes) -> None:
    """Write `content` (text as UTF-8) beside `path`, then rename it into place."""
    data = content.encode() if isinstance(content, str) else content
    given = Path(path).expanduser()
    target = given.resolve()
    draft = target.with_name(f".{uuid.uuid4().hex}.part")
    try:
        if given.exists() and not given.is_file():
            given.write_bytes(data)  # A device or a pipe must not be renamed over.
            return
        try:
            draft.write_bytes(data)
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error
