"""Which of a kernel's values are free parameters."""

from autokernel.kernels.parameters import Role
from autokernel.kernels.tree import Kernel, Product, Zero


def free_values(kernel: Kernel, scale_is_held: bool = False) -> list[bool]:
    """For each value, in the order of `kernel.walk()`: whether a fit moves it and BIC counts it.

    A product has one scale, so one scale in each factor but the carrier is held.
    """
    free = [
        parameter.name not in kernel.fixed
        and parameter.role is not Role.ORIGIN
        and not (scale_is_held and parameter.role is Role.SCALE)
        for parameter in kernel.parameters
    ]
    for index, child in enumerate(kernel.children):
        if isinstance(kernel, Product):
            free += free_values(child, child.has_free_scale and (scale_is_held or index != kernel.carrier))
        elif not isinstance(child, Zero):
            free += free_values(child, scale_is_held)
            scale_is_held = False
    return free
