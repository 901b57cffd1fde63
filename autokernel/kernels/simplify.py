"""Rewriting a kernel in its canonical form, without changing its covariance or any fixed value."""

import math

from autokernel.kernels.bases import SE, WN, C, Stationary
from autokernel.kernels.tree import Base, Kernel, Product, Sum, Zero, factors, product_of, sum_of, summands


def simplify(kernel: Kernel) -> Kernel:
    """Flatten and sort sums and products, and merge the terms and factors that one kernel can stand for."""
    if not kernel.children:
        return kernel
    children = [simplify(child) for child in kernel.children]
    if isinstance(kernel, Sum):
        return _simplify_sum([term for child in children for term in summands(child)])
    if isinstance(kernel, Product):
        return _simplify_product([factor for child in children for factor in factors(child)])
    if all(isinstance(child, Zero) for child in children):
        return Zero()
    return _reusing(kernel, children)


def _reusing(kernel: Kernel, children: list[Kernel]) -> Kernel:
    if all(new is old for new, old in zip(children, kernel.children, strict=True)):
        return kernel
    return kernel.evolve(children=tuple(children))


def _order(kernel: Kernel) -> tuple[int, int, str, tuple[float, ...]]:
    return kernel.rank, 0 if kernel.children else kernel.input, kernel.signature, kernel.values[::-1]


def _simplify_sum(terms: list[Kernel]) -> Kernel:
    kept: list[Kernel] = []
    for term in sorted(terms, key=lambda term: (isinstance(term, Base) and term.is_noise, _order(term))):
        if kept and isinstance(term, WN | C) and not term.fixed and kept[-1].signature == term.signature:
            kept[-1] = term.with_values(sd=math.hypot(term["sd"], kept[-1]["sd"]))
        else:
            kept.append(term)
    return sum_of(kept)


def _simplify_product(parts: list[Kernel]) -> Kernel:
    if any(isinstance(part, Zero) for part in parts):
        return Zero()
    noisy = any(isinstance(part, WN) for part in parts)
    kept: list[Kernel] = []
    absorbed: list[Kernel] = []
    for part in sorted(parts, key=_order):
        repeated = bool(kept) and kept[-1].signature == part.signature
        if part.fixed:
            kept.append(part)
        elif isinstance(part, C) or (noisy and isinstance(part, Stationary)):
            absorbed.append(part)
        elif repeated and isinstance(part, WN | SE):
            absorbed.append(part)
            if isinstance(part, SE):
                merged = 1 / math.hypot(1 / part["lengthscale"], 1 / kept[-1]["lengthscale"])
                kept[-1] = kept[-1].with_values(lengthscale=merged)
        else:
            kept.append(part)
    if not absorbed:
        return product_of(kept)
    scale = math.prod(part["sd"] for part in absorbed)
    if not any(part.has_free_scale for part in kept):
        return product_of([C(sd=scale), *kept])
    return product_of(kept) if math.isnan(scale) else product_of(kept).times(scale)
