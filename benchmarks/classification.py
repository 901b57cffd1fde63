"""KernelSearchClassifier beside a tuned RBF SVM and GaussianProcessClassifier, on the same folds.

Both rivals get standardised inputs, with text one-hot coded and missing cells imputed. The SVM's grid search
also tries inputs scaled by their range. `--quick` leaves out the digits.
"""

import argparse
import time
import warnings

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessClassifier
from sklearn.gaussian_process.kernels import RBF
from sklearn.impute import SimpleImputer
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

import autokernel as ak
from benchmarks.common import print_table

TABLES = ("wine", "penguins", "breast_cancer", "digits")


def table(name):
    if name != "penguins":
        return getattr(datasets, f"load_{name}")(return_X_y=True, as_frame=True)
    frame = pd.read_csv(ak.example_path(name))
    return frame.drop(columns="species"), frame["species"]


def as_numbers():
    text = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    return make_column_transformer(
        (text, make_column_selector(dtype_exclude="number")), remainder=SimpleImputer()
    )


def tuned_svm(width):
    grid = [
        {
            "scaler": [scaler],
            "svc__C": [0.1, 1, 10, 100],
            "svc__gamma": unit / width * np.geomspace(1 / 16, 4, 5),
        }
        for scaler, unit in ((StandardScaler(), 1), (MinMaxScaler(), 12))
    ]
    machine = make_pipeline(SVC())
    machine.steps.insert(0, ("scaler", None))
    return make_pipeline(as_numbers(), GridSearchCV(machine, grid, cv=5))


def their_process(width):
    return make_pipeline(as_numbers(), StandardScaler(), GaussianProcessClassifier(1.0 * RBF(np.sqrt(width))))


def score(model, x, y, folds):
    """For each fold: rows, rows right, summed log loss and CPU seconds."""
    scores = []
    for train, test in folds:
        start, truth = time.process_time(), y.iloc[test]
        model.fit(x.iloc[train], y.iloc[train])
        if hasattr(model, "predict_proba"):
            probabilities = model.predict_proba(x.iloc[test])
            found, loss = (
                model.classes_[probabilities.argmax(axis=1)],
                log_loss(truth, probabilities, normalize=False),
            )
        else:
            found, loss = model.predict(x.iloc[test]), np.nan
        scores.append((len(test), (found == truth).sum(), loss, time.process_time() - start))
    return np.array(scores)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=TABLES, metavar="TABLE", help=", ".join(TABLES))
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--folds", type=int, default=5, help="how many of the five folds to run")
    parser.add_argument("--process-folds", type=int, help="the same for scikit-learn's slow process")
    parser.add_argument("--shuffles", type=int, default=1, help="repeats; one wine is over half a point")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", ConvergenceWarning)
    for name in (name for name in arguments.tables if not (arguments.quick and name == "digits")):
        x, y = table(name)
        splits = (StratifiedKFold(5, shuffle=True, random_state=seed) for seed in range(arguments.shuffles))
        folds = [fold for split in splits for fold in list(split.split(x, y))[: arguments.folds]]
        with threadpool_limits(1):
            scores = {
                "KernelSearchClassifier": score(ak.KernelSearchClassifier(), x, y, folds),
                "Tuned RBF SVM": score(tuned_svm(x.shape[1]), x, y, folds),
            }
            if fewer := folds[: arguments.process_folds]:
                scores["GaussianProcessClassifier"] = score(their_process(x.shape[1]), x, y, fewer)
                if len(fewer) < len(folds):
                    scores["KernelSearchClassifier, same folds"] = scores["KernelSearchClassifier"][
                        : len(fewer)
                    ]
        rows = []
        for method, table_of_folds in scores.items():
            count, right, loss, seconds = table_of_folds.sum(axis=0)
            shown = "" if np.isnan(loss) else f"{loss / count:.3f}"
            rows.append(
                (
                    method,
                    len(table_of_folds),
                    f"{right / count:.2%}",
                    shown,
                    f"{seconds / len(table_of_folds):.1f}",
                )
            )
        print_table((name, "Folds", "Accuracy", "Log loss", "CPU seconds a fold"), rows)


if __name__ == "__main__":
    main()
