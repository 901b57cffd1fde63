"""Keeping finished work in a folder, so that a killed run goes on where it stopped.

The search is deterministic, so it resumes by running again with its finished fits looked up.
"""

import contextlib
import dataclasses
import hashlib
import json
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from autokernel.data import Dataset
from autokernel.data.transform import Transform
from autokernel.errors import InputError
from autokernel.files import make_folder, write_whole
from autokernel.kernels import parse_kernel
from autokernel.search.candidates import Candidate
from autokernel.search.evaluator import Evaluator
from autokernel.search.fitting import Heat
from autokernel.search.space import Space
from autokernel.version import __version__


def digest(value: Any) -> str:
    """A fingerprint of plain data, which does not depend on the order of keys."""
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()


def data_digest(dataset: Dataset) -> str:
    """The same rows have one fingerprint, whatever file they came in."""
    return digest(dataset.to_dict() | {"reading": None})


def open_checkpoint(path: str | os.PathLike[str], data: str, options: Mapping[str, Any]) -> Path:
    """The folder, once it is known to be new, or made from this digest of `data` and these `options`."""
    folder = make_folder(path)
    label = folder / "checkpoint.json"
    ours = {name: digest(value) for name, value in {**options, "data": data, "version": __version__}.items()}
    if not label.exists():
        if (folder / "fits.jsonl").exists() or (folder / "finished").exists():
            raise InputError(f"The checkpoint in {path} has lost its {label.name}. Give an empty folder.")
        write_whole(label, json.dumps(ours, indent=1))
        return folder
    try:
        theirs = dict(json.loads(label.read_bytes()))
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"The checkpoint in {path} is damaged. Give an empty folder.") from error
    changed = sorted(name for name in ours | theirs if ours.get(name) != theirs.get(name))
    if changed:
        other = f"other options ({', '.join(changed)})"
        other = "other data" if "data" in changed else "another version" if "version" in changed else other
        raise InputError(f"The checkpoint in {path} was made with {other}. Give an empty folder.")
    return folder


class Replaying(Evaluator):
    """Appends each fit of `evaluator` to a file in `folder`, and never repeats one that is there."""

    def __init__(self, evaluator: Evaluator, folder: Path) -> None:
        self.evaluator, self.path = evaluator, folder / "fits.jsonl"
        self._heats = 0
        self._append("")
        self.known = dict(_read_fits(self.path))

    def run(self, candidates: Sequence[Candidate], space: Space, heat: Heat) -> Iterator[Candidate]:
        # Counting the heats tells apart fits of one candidate to different views of the data.
        self._heats += 1
        keys = [digest([self._heats, len(space.times), heat, _fields(c)])[:24] for c in candidates]
        missing = [c for key, c in zip(keys, candidates, strict=True) if key not in self.known]
        fresh = self.evaluator.run(missing, space, heat)
        for key in keys:
            if (result := self.known.get(key)) is None:
                result = next(fresh)
                fields = _fields(result)
                self._append(json.dumps([key, fields, digest([key, fields])[:12]]))
            yield result
        next(fresh, None)  # Workers are stopped if their batch is left unfinished.

    def _append(self, line: str) -> None:
        try:
            with self.path.open("a", encoding="utf-8") as file:
                file.write(f"{line}\n")
        except OSError as error:
            raise InputError(f"Cannot write {self.path}: {error.strerror}.") from error


def _fields(candidate: Candidate) -> dict[str, Any]:
    fields = {field.name: getattr(candidate, field.name) for field in dataclasses.fields(candidate)}
    plain = {name: value.item() if hasattr(value, "item") else value for name, value in fields.items()}
    return plain | {"kernel": str(candidate.kernel)}


def _read_fits(path: Path) -> Iterator[tuple[str, Candidate]]:
    for line in path.read_bytes().splitlines():
        with contextlib.suppress(ValueError, TypeError):  # A line that a kill cut short is fitted again.
            key, fields, check = json.loads(line)
            if check == digest([key, fields])[:12]:
                fields |= {
                    "kernel": parse_kernel(fields["kernel"]),
                    "transform": Transform(fields["transform"]),
                }
                yield key, Candidate(**fields)
