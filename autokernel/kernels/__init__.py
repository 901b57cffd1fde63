"""Kernels as immutable expression trees, with their text form and their sum-of-products normal form."""

from autokernel.kernels.bases import (
    RQ,
    RW,
    SE,
    WN,
    C,
    Cos,
    Lin,
    Matern,
    Matern12,
    Matern32,
    Matern52,
    Outliers,
    Per,
    PowerExp,
    Stationary,
)
from autokernel.kernels.categories import UNRELATED, Cat, Mix
from autokernel.kernels.changes import CP, CW, Change
from autokernel.kernels.counting import free_values
from autokernel.kernels.groups import Group
from autokernel.kernels.normal_form import Gate, Term, count_terms, multiply_out, normal_form
from autokernel.kernels.parameters import POSITIONS, SIGNED, Parameter, Role
from autokernel.kernels.parser import parse_kernel
from autokernel.kernels.simplify import simplify
from autokernel.kernels.tree import (
    BASE_KERNELS,
    Base,
    Kernel,
    Product,
    Sum,
    Zero,
    factors,
    product_of,
    sum_of,
    summands,
)
from autokernel.kernels.units import restate, tidy
