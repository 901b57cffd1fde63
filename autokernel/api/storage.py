"""The saved form of a result: versioned JSON with a checksum. Nothing in it is ever run."""

import json
import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from autokernel.data.options import MAX_BYTES
from autokernel.data.transform import Transform
from autokernel.errors import InputError
from autokernel.inference import Model
from autokernel.kernels import parse_kernel
from autokernel.search import Outcome, Ranked, Space, Step
from autokernel.search.checkpoints import digest
from autokernel.version import __version__

FORMAT = "autokernel result"
VERSION = 1
_MOST_BYTES = 4 * MAX_BYTES


def plain(value: Any) -> Any:
    """As strict JSON holds it: with lists, Python's numbers, and null for what is not finite."""
    return json.loads(json.dumps(value, default=lambda number: number.item()), parse_constant=lambda _: None)


def seal(body: dict[str, Any]) -> str:
    head = {"format": FORMAT, "version": VERSION, "written_by": __version__, "checksum": digest(body)}
    return json.dumps(head | {"result": body}, allow_nan=False, separators=(",", ":")) + "\n"


def read_file(path: Path) -> bytes:
    try:
        is_readable = path.stat().st_size <= _MOST_BYTES and not path.is_char_device()
        content = path.read_bytes() if is_readable else None
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}.") from error
    if content is None:
        raise InputError(
            f"{path} is not a saved model, which is a file of at most {_MOST_BYTES // 10**9} GB."
        )
    return content


@contextmanager
def unsealed(content: str | bytes, source: object) -> Iterator[dict[str, Any]]:
    """Gives the body. Whatever goes wrong in rebuilding from it becomes an InputError that names `source`."""
    try:
        document = json.loads(content)
    except (ValueError, RecursionError):
        raise InputError(
            f"{source} is not a saved model, or it is cut short: it is not valid JSON."
        ) from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError(f"{source} is not a saved model. One is made by --save, or by result.save.")
    if (version := document.get("version")) != VERSION:
        raise InputError(
            f"{source} has format version {version!r:.20}, and autokernel {__version__} reads {VERSION}."
        )
    if document.get("checksum") != digest(document.get("result")):
        raise InputError(f"{source} is damaged: its content does not match its checksum.")
    try:
        yield document["result"]
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError) as error:
        raise InputError(f"{source} is damaged: {' '.join(str(error).split()).rstrip('.')}.") from error


def outcome_to_dict(outcome: Outcome) -> dict[str, Any]:
    """`kernel` is for readers. A model is rebuilt from the scaled one, which no change of units rounds."""
    return {
        "models": [
            {
                "name": name,
                "kernel": str(model.kernel),
                "scaled_kernel": str(model.scaled_kernel),
                "transform": model.transform.value,
                "nll": float(model.nll),
                "price": float(price),
            }
            for model, price, name in outcome.ranking
        ],
        "steps": plain(outcome.steps),
        "edges": outcome.edges,
        "seconds": outcome.seconds,
        "stopped": outcome.stopped,
    }


def _or_infinite(number: float | None) -> float:
    return math.inf if number is None else number


def outcome_from_dict(data: dict[str, Any], space: Space) -> Outcome:
    ranking = [
        Ranked(
            Model(
                parse_kernel(m["scaled_kernel"]), space.problems[Transform(m["transform"])], float(m["nll"])
            ),
            float(m["price"]),
            m["name"],
        )
        for m in data["models"]
    ]
    steps = [Step(*fields) for fields in data["steps"]]
    steps = [step._replace(bic=_or_infinite(step.bic), score=_or_infinite(step.score)) for step in steps]
    edges = [(parent, child, move) for parent, child, move in data["edges"]]
    return Outcome(space, ranking, steps, edges, seconds=data["seconds"], stopped=data["stopped"])
