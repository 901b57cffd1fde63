"""Change dates against TCPD's annotators, as F1 with a margin of 5 rows: python -m benchmarks.changepoints.

As in van den Burg and Williams (2020), row 0 counts as a change for everyone. Precision is against all the
annotators together, and recall is the mean over annotators.
"""

import json

import numpy as np
import pandas as pd
import ruptures

import autokernel as ak
from autokernel.kernels import Change
from benchmarks.common import print_table, reference

MARGIN = 5


def matched(truths, guesses):
    """How many truths have a guess of their own within the margin."""
    free, count = set(guesses), 0
    for truth in sorted(truths):
        if near := [guess for guess in free if abs(guess - truth) <= MARGIN]:
            free.remove(min(near, key=lambda guess: abs(guess - truth)))
            count += 1
    return count


def f1(annotations, rows):
    guesses, marks = {0, *rows}, [{0, *rows} for rows in annotations.values()]
    precision = matched(set().union(*marks), guesses) / len(guesses)
    recall = np.mean([matched(truths, guesses) / len(truths) for truths in marks])
    return 2 * precision * recall / (precision + recall)


def ours(frame):
    result = ak.search(frame)
    edges = [edge for node in result.best.kernel.walk() if isinstance(node, Change) for edge in node.edges]
    return np.searchsorted(result.dataset.x[:, 0], edges)


def pelt(frame, model, penalty):
    values = frame["value"].to_numpy()
    method = ruptures.Pelt(model=model, jump=1).fit((values - values.mean()) / values.std())
    return method.predict(pen=penalty * np.log(len(values)))[:-1]


METHODS = {
    "autokernel": ours,
    "ruptures, PELT on the mean, penalty 2 ln n": lambda frame: pelt(frame, "l2", 2),
    "ruptures, PELT with an RBF cost, penalty ln n": lambda frame: pelt(frame, "rbf", 1),
    "No change": lambda frame: [],
}

if __name__ == "__main__":
    folder = reference() / "data/changepoints"
    annotations = json.loads((folder / "annotations.json").read_text())
    frames = {path.stem: pd.read_csv(path).dropna() for path in sorted(folder.glob("*.csv"))}
    scores = {
        label: [
            f1(annotations[name], frame.index[np.asarray(method(frame), int)])
            for name, frame in frames.items()
        ]
        for label, method in METHODS.items()
    }
    print_table(("Method", "Mean F1"), ((label, f"{np.mean(each):.3f}") for label, each in scores.items()))
