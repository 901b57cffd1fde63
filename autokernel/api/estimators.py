"""The search as scikit-learn estimators."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import ndtr, roots_hermitenorm
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, TransformerMixin, clone
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from autokernel.api.searching import analyse
from autokernel.api.settings import Settings
from autokernel.arrays import Floats
from autokernel.data import MIN_ROWS, Column, Dataset
from autokernel.kernels import Kernel
from autokernel.kernels.for_sklearn import SklearnKernel

_CELLS = {"dtype": np.float64, "ensure_all_finite": "allow-nan"}
_SCORES, _WEIGHTS = roots_hermitenorm(15)


class _KernelSearch(BaseEstimator):
    """Every column of X is an input. It may have missing cells, and a frame may have text columns."""

    def __init__(
        self,
        kernel: str | Kernel | None = None,
        *,
        kernels: Sequence[str] | None = None,
        mean: str = "constant",
        effort: str = "default",
        time_limit: float | None = None,
        seed: int = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.kernel, self.kernels, self.mean, self.effort = kernel, kernels, mean, effort
        self.time_limit, self.seed, self.n_jobs = time_limit, seed, n_jobs

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _training_rows(self, X: Any, y: Any, y_numeric: bool) -> tuple[Floats, Any, tuple[Column, ...]]:
        labels = _labels(X)
        x, y = validate_data(
            self, _coded(X, labels), y, y_numeric=y_numeric, ensure_min_samples=MIN_ROWS, copy=True, **_CELLS
        )
        x[:, np.isnan(x).all(axis=0)] = (
            0.0  # A fold may leave a column empty, and then nothing is learned of it.
        )
        names = getattr(self, "feature_names_in_", [f"x{place}" for place in range(x.shape[1])])
        return x, y, tuple(Column(name, "input", labels.get(place)) for place, name in enumerate(names))

    def _search(self, dataset: Dataset) -> Self:
        options = self.get_params(deep=False)
        kernel = options.pop("kernel")
        options["transform"] = options.pop("value_transform", None)
        self.result_: Any = analyse(dataset, Settings.of(options | {"progress": False}), kernel)
        self.kernel_: Kernel = self.result_.best.kernel
        return self

    def _rows(self, X: Any) -> Floats:
        check_is_fitted(self, "result_")
        columns = self.result_.dataset.columns
        labels = {place: c.categories for place, c in enumerate(columns) if c.categories is not None}
        return validate_data(self, _coded(X, labels), reset=False, **_CELLS)

    def encode(self, X: Any) -> Floats:
        """X as `kernel_` takes it, with codes for text and with missing cells filled."""
        rows = self._rows(X)
        return self.result_.outcome.space.inputs.filled(rows)


def _labels(X: Any) -> dict[int, tuple[str, ...]]:
    """The labels in each column of a frame that holds no numbers."""
    columns = (column.infer_objects() for _, column in X.items()) if isinstance(X, pd.DataFrame) else ()
    return {
        place: tuple(sorted(column.dropna().astype(str).unique()))
        for place, column in enumerate(columns)
        if column.dtype.kind == "O"
    }


def _coded(X: Any, labels: dict[int, tuple[str, ...]]) -> Any:
    """A label that was not seen in training is a category of its own."""
    if not labels:
        return X
    frame = pd.DataFrame(X).copy()
    for place in labels.keys() & range(frame.shape[1]):
        codes = {label: code for code, label in enumerate(labels[place])}
        column = frame.iloc[:, place]
        frame.isetitem(place, column.astype(str).map(codes).fillna(len(codes)).where(column.notna()))
    return frame


class KernelSearchRegressor(RegressorMixin, _KernelSearch):
    """Gaussian-process regression that finds its own kernel. Given a `kernel`, it fits that one instead.

    The other options are those of `search`, whose `transform` is `value_transform` here.
    After `fit`, `result_` is the SearchResult and `kernel_` is its winner.
    """

    def __init__(
        self,
        kernel: str | Kernel | None = None,
        *,
        kernels: Sequence[str] | None = None,
        mean: str = "constant",
        value_transform: str = "auto",
        effort: str = "default",
        time_limit: float | None = None,
        seed: int = 0,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(
            kernel, kernels=kernels, mean=mean, effort=effort, time_limit=time_limit, seed=seed, n_jobs=n_jobs
        )
        self.value_transform = value_transform

    def fit(self, X: Any, y: Any) -> Self:
        name = str(getattr(y, "name", None) or "y")
        x, values, columns = self._training_rows(X, y, y_numeric=True)
        return self._search(Dataset(x, values.astype(float), None, columns, value_name=name))

    def predict(self, X: Any, return_std: bool = False) -> Floats | tuple[Floats, Floats]:
        """The mean of a new observation, and its standard deviation, in which the noise is included."""
        rows, weights = self._rows(X), _WEIGHTS / _WEIGHTS.sum()
        # Quadrature over the quantiles serves an average of models, on either scale.
        values = self.result_.ensemble.quantiles(rows, ndtr(_SCORES), allow_negative=True)
        mean = weights @ values
        return (mean, np.sqrt(weights @ (values - mean) ** 2)) if return_std else mean


class KernelSearchClassifier(ClassifierMixin, _KernelSearch):
    """Gaussian-process classification that finds its own kernel. Given a `kernel`, it fits that one instead.

    Kernels are for log odds, and are scored by BIC on the Laplace approximation. The other options are those
    of `search`. After `fit`, `result_` is the result and `kernel_` is its winner.
    """

    def fit(self, X: Any, y: Any) -> Self:
        name = str(getattr(y, "name", None) or "y")
        x, labels, columns = self._training_rows(X, y, y_numeric=False)
        check_classification_targets(labels)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        names = tuple(map(str, self.classes_))
        return self._search(
            Dataset(x, codes.astype(float), None, columns, value_name=name, value_categories=names)
        )

    def predict_proba(self, X: Any) -> Floats:
        """A column for each of `classes_`."""
        rows = self._rows(X)
        return self.result_.ensemble.probabilities(rows)

    def predict(self, X: Any) -> Any:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]


class KernelMatrix(TransformerMixin, BaseEstimator):
    """Gives the kernel between X and the training rows, for a next step that has `kernel="precomputed"`.

    `kernel` is a kernel with all its values, or its text. Or it is a KernelSearchRegressor or
    KernelSearchClassifier, which then finds `kernel_` on the training rows alone. Noise is left out.
    """

    def __init__(self, kernel: str | Kernel | _KernelSearch) -> None:
        self.kernel = kernel

    def fit(self, X: Any, y: Any = None) -> Self:
        self.search_ = clone(self.kernel).fit(X, y) if isinstance(self.kernel, _KernelSearch) else None
        self.rows_ = (
            self.search_.encode(X) if self.search_ else validate_data(self, X, dtype=float, copy=True)
        )
        self.kernel_ = SklearnKernel(str(self.search_.kernel_ if self.search_ else self.kernel))
        self.kernel_.diag(self.rows_)  # A kernel that does not suit X is refused now, and not at first use.
        return self

    def transform(self, X: Any) -> Floats:
        check_is_fitted(self)
        rows = self.search_.encode(X) if self.search_ else validate_data(self, X, reset=False, dtype=float)
        return self.kernel_(rows, self.rows_)
