"""One fitted model, joined to its data's time axis."""

from autokernel.data import Dataset
from autokernel.kernels import Kernel
from autokernel.search import Ranked


class FittedModel:
    """`nll` is for the values in the user's units, and BIC = 2 `nll` + `n_parameters` log n."""

    def __init__(self, ranked: Ranked, dataset: Dataset) -> None:
        self.model, self.price, self.dataset = ranked.model, ranked.price, dataset

    @property
    def kernel(self) -> Kernel:
        return self.model.kernel

    @property
    def transform(self) -> str:
        return self.model.transform.value

    @property
    def nll(self) -> float:
        return self.model.nll

    @property
    def n_parameters(self) -> int:
        return self.model.n_parameters

    @property
    def bic(self) -> float:
        return self.model.bic
