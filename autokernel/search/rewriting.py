"""Applying a rule at each place in a kernel."""

from collections.abc import Callable, Iterable, Iterator

from autokernel.kernels import Base, Change, Kernel, Product, Sum, Zero, normal_form

Rule = Callable[[Kernel], Iterable[Kernel]]


def at_each_node(kernel: Kernel, rule: Rule, into_products: bool = True) -> Iterator[Kernel]:
    """Every kernel that differs from `kernel` by one use of `rule`."""
    yield from rule(kernel)
    for place, child in enumerate(
        kernel.children if into_products or not isinstance(kernel, Product) else ()
    ):
        for new in at_each_node(child, rule, into_products):
            yield with_child(kernel, place, new)


def at_each_term(kernel: Kernel, rule: Rule) -> Iterator[Kernel]:
    """The same, for the base kernels and products that are added up anywhere in `kernel`."""
    if isinstance(kernel, Base | Product):
        yield from rule(kernel)
    for place, child in enumerate(kernel.children):
        if not isinstance(kernel, Product) or isinstance(child, Sum | Change):
            for new in at_each_term(child, rule):
                yield with_child(kernel, place, new)


def with_child(kernel: Kernel, place: int, child: Kernel) -> Kernel:
    return kernel.evolve(children=(*kernel.children[:place], child, *kernel.children[place + 1 :]))


def everywhere(kernel: Kernel, change: Callable[[Kernel], Kernel]) -> Kernel:
    """`change` applied to every node, children first."""
    children = tuple([everywhere(child, change) for child in kernel.children])
    return change(kernel.evolve(children=children) if children else kernel)


def has(kernel: Kernel, kinds: type[Kernel] | tuple[type[Kernel], ...]) -> bool:
    return any(isinstance(node, kinds) for node in kernel.walk())


def is_noise(kernel: Kernel) -> bool:
    return not isinstance(kernel, Zero) and all(term.is_noise for term in normal_form(kernel))
