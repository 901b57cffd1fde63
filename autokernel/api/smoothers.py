"""Smoothers that take a kernel as their weights, as scikit-learn estimators."""

from typing import Any, Self

from sklearn.base import BaseEstimator, DensityMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from autokernel.arrays import Floats
from autokernel.inference import smoothers
from autokernel.kernels import Kernel


class _Smoother(BaseEstimator):
    def __init__(self, kernel: str | Kernel = "SE") -> None:
        self.kernel = kernel

    def _rows(self, X: Any) -> Floats:
        check_is_fitted(self)
        return validate_data(self, X, reset=False, dtype=float)


class NadarayaWatson(RegressorMixin, _Smoother):
    """A mean of the values, weighted by `kernel`. A bare name, such as "Matern32", acts on all the inputs.

    Leave-one-out chooses `bandwidth_`, which multiplies the lengthscales to give `kernel_`.
    """

    def fit(self, X: Any, y: Any) -> Self:
        self.x_, values = validate_data(
            self, X, y, dtype=float, y_numeric=True, ensure_min_samples=3, copy=True
        )
        self.y_, weights = values.astype(float), smoothers.weighting(self.kernel, self.x_)
        self.bandwidth_ = smoothers.smoothing_bandwidth(weights, self.x_, self.y_)
        self.kernel_ = smoothers.widened(weights, self.bandwidth_)
        return self

    def predict(self, X: Any) -> Floats:
        rows = self._rows(X)
        return smoothers.smooth(self.kernel_, self.x_, self.y_, rows)


class KernelDensity(DensityMixin, _Smoother):
    """A density with a bump of `kernel` on each row. `bandwidth_` and `kernel_` are as in NadarayaWatson."""

    def fit(self, X: Any, y: Any = None) -> Self:
        self.x_ = validate_data(self, X, dtype=float, ensure_min_samples=3, copy=True)
        weights = smoothers.weighting(self.kernel, self.x_)
        self.bandwidth_ = smoothers.density_bandwidth(weights, self.x_)
        self.kernel_ = smoothers.widened(weights, self.bandwidth_)
        return self

    def score_samples(self, X: Any) -> Floats:
        """The log density at each row."""
        rows = self._rows(X)
        return smoothers.log_density(self.kernel_, self.x_, rows)

    def score(self, X: Any, y: Any = None) -> float:
        return float(self.score_samples(X).sum())
