"""The lowest BIC on the 13 series, in the original's setting: python -m benchmarks.bic_race [EFFORT ...]."""

import json
import math
import sys

import autokernel as ak
from autokernel.kernels import Zero
from benchmarks.common import print_table, reference

ORIGINAL = {"kernels": ["WN", "C", "Lin", "SE", "Per"], "mean": "zero", "transform": "none"}


def strict_bic(model, n):
    """As the original would count: it cannot fix a period or a steepness, nor leave a side empty."""
    extra = sum(len(node.fixed) + isinstance(node, Zero) for node in model.kernel.walk())
    return model.bic + extra * math.log(n)


def main(efforts):
    entries = json.loads((reference() / "published/abcd_models.json").read_text())["models"]
    entries = [entry for entry in entries if "interp" in entry["variant"]]
    for effort in efforts:
        rows = []
        for entry in entries:
            result = ak.search(reference() / f"data/tsdl/{entry['series']}.csv", effort=effort, **ORIGINAL)
            lowest = min(model.bic for model in result.models)
            strict = min(strict_bic(model, entry["n"]) for model in result.models)
            figures = (entry["bic"], lowest, result.best.bic, strict, result.outcome.seconds)
            rows.append((entry["series"], *(round(figure, 1) for figure in figures)))
        print_table((effort, "Published", "Lowest", "Winner", "Lowest, counted strictly", "Seconds"), rows)
        wins, strict_wins = (sum(row[column] <= row[1] for row in rows) for column in (2, 4))
        print(f"At or below the published BIC: {wins} of {len(rows)}, or {strict_wins} counted strictly.\n")


if __name__ == "__main__":
    main(sys.argv[1:] or ("default", "thorough"))
