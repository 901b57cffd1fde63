"""Kernel text to a tree. Python's own parser supplies the syntax tree; nothing is ever evaluated."""

import ast
import math
import warnings
from collections.abc import Sequence
from typing import Any

from autokernel.errors import InputError
from autokernel.kernels.bases import C, Lin, Outliers, Stationary
from autokernel.kernels.categories import Mix
from autokernel.kernels.changes import CP, CW, Change
from autokernel.kernels.groups import Group
from autokernel.kernels.normal_form import count_terms
from autokernel.kernels.parameters import POSITIONS, Parameter, Role
from autokernel.kernels.tree import BASE_KERNELS, Kernel, Zero, product_of, sum_of

MAX_CHARACTERS = 100_000
MAX_DEPTH = 30
MAX_TERMS = 200


def parse_kernel(text: str, inputs: Sequence[str] = ()) -> Kernel:
    """Read text such as "SE + SE * Per(period=fixed(1)) + WN".

    `SE[2]` acts on column 2 of x, counted from 0. A name in `inputs` may stand for its number.
    `SE[0, 1]` acts on two, with one lengthscale, or with `lengthscale=each` one for each.
    """
    if not isinstance(text, str):
        raise InputError(f"Kernel text must be a string, not {type(text).__name__}.")
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"Kernel text is limited to {MAX_CHARACTERS:,} characters.")
    source = " ".join(text.replace("×", "*").split())
    try:
        with warnings.catch_warnings(action="ignore"):
            kernel = _kernel(ast.parse(source, mode="eval").body, inputs, 0)
    except InputError as error:
        raise InputError(f"Bad kernel text: {error}") from None
    except (RecursionError, MemoryError):
        raise InputError("Bad kernel text: it is too long or too deeply nested.") from None
    except (SyntaxError, ValueError) as error:
        reason = error.msg if isinstance(error, SyntaxError) else "a character that is not allowed"
        raise InputError(
            f"Bad kernel text {source[:60]!r}: {reason}. An example is 'SE * Per + WN'."
        ) from None
    if not 0 < count_terms(kernel) <= MAX_TERMS:
        raise InputError(f"Bad kernel text: it must multiply out to between 1 and {MAX_TERMS} terms.")
    return kernel


def _kernel(node: ast.expr, inputs: Sequence[str], depth: int) -> Kernel:
    if depth > MAX_DEPTH:
        raise InputError(f"it is nested more than {MAX_DEPTH} levels deep.")
    match node:
        case ast.BinOp(left, ast.Add() | ast.Mult() as operator, right):
            same_level = isinstance(left, ast.BinOp) and type(left.op) is type(operator)
            first, second = _kernel(left, inputs, depth + (not same_level)), _kernel(right, inputs, depth + 1)
            return first + second if isinstance(operator, ast.Add) else first * second
        case ast.Constant(0):
            return Zero()
        case ast.Call(head, arguments, keywords):
            children = [_kernel(argument, inputs, depth + 1) for argument in _sides(head, arguments, inputs)]
            return _node(head, children, keywords, inputs)
    _sides(node, [], inputs)
    return _node(node, [], [], inputs)


def _sides(head: ast.expr, arguments: list[ast.expr], inputs: Sequence[str]) -> list[ast.expr]:
    kind, _ = _head(head, inputs)
    if issubclass(kind, Change) and len(arguments) != 2:
        raise InputError(f"{kind.__name__} takes two kernels, as in {kind.__name__}(SE, C).")
    if not issubclass(kind, Change) and arguments:
        raise InputError(f"values need their names, as in {kind.__name__}({kind.parameters[-1].name}=2).")
    return arguments


class Poly(Kernel):
    """Only a name in the text: (C + a Lin for each input), to the power `degree`."""

    parameters = (Parameter("degree", Role.SHAPE),)


def _head(node: ast.expr, inputs: Sequence[str]) -> tuple[type[Kernel], list[int]]:
    kinds: dict[str, type[Kernel]] = {**BASE_KERNELS, "Poly": Poly, "CP": CP, "CW": CW}
    match node:
        case ast.Subscript(ast.Name() as name, index):
            columns = [
                _input(item, inputs) for item in (index.elts if isinstance(index, ast.Tuple) else [index])
            ]
            if not columns or len(set(columns)) < len(columns):
                raise InputError(f"{_shown(node)} must name each of its inputs once.")
            return _head(name, inputs)[0], columns
        case ast.Name(name):
            for known, kind in kinds.items():
                if known.lower() == name.lower():
                    return kind, [0]
    raise InputError(f"{_shown(node)} is not a kernel. Join these with + and *: {', '.join(kinds)}.")


def _input(node: ast.expr, inputs: Sequence[str]) -> int:
    match node:
        case ast.Constant(int(column)) if column < (len(inputs) or 10_000):
            return int(column)
        case ast.Constant(str(name)) | ast.Name(name) if name in inputs:
            return inputs.index(name)
    raise InputError(f"{_shown(node)} is not an input. The inputs are: {', '.join(inputs) or '0, 1, ...'}.")


def _node(
    head: ast.expr, children: list[Kernel], keywords: list[ast.keyword], inputs: Sequence[str]
) -> Kernel:
    kind, columns = _head(head, inputs)
    given = {keyword.arg or "": keyword.value for keyword in keywords}
    names = [parameter.name for parameter in kind.parameters]
    names += {Outliers: ["at"], Mix: ["weights", "at"]}.get(kind, ["aspect"] * (len(columns) > 1))
    for place, keyword in enumerate(keywords):
        if keyword.arg not in names or keyword.arg in [other.arg for other in keywords[:place]]:
            raise InputError(f"{kind.__name__} takes {', '.join(names)}, once each, not {_shown(keyword)}.")
    if kind is Poly:
        return _polynomial(columns, given)
    if len(columns) > 1:
        return _group(kind, columns, given)
    lists = {name: _numbers(given.pop(name)) for name in ("weights", "at") if name in given}
    if kind is Outliers and not lists:
        raise InputError("Outliers needs its times, as in Outliers(at=[3, 17]).")
    if kind is Mix:
        weights, codes = lists.get("weights", [0.0]), lists.get("at")
        if not weights[0] or (codes and (len(codes) != len(weights) or codes != sorted(set(codes)))):
            raise InputError(
                "Mix needs a weight for each category, the first not 0, as in weights=[1, 1, 1]."
            )
    return kind(*children, input=columns[0], **lists, **_values(given, kind.parameters))  # type: ignore[arg-type]


def _polynomial(columns: list[int], given: dict[str, ast.expr]) -> Kernel:
    degree = _number(given["degree"]) if "degree" in given else 2
    if degree not in range(1, 8) or "aspect" in given:
        raise InputError("Poly takes only a whole degree from 1 to 7.")
    return product_of([sum_of([C(), *(Lin(input=column) for column in columns)])] * int(degree))


def _group(kind: type[Kernel], columns: list[int], given: dict[str, ast.expr]) -> Kernel:
    if not (issubclass(kind, Stationary) and kind.has_lengthscale()):
        raise InputError(f"{kind.__name__} acts on one input. Add or multiply one for each input.")
    aspect = _numbers(given.pop("aspect")) if "aspect" in given else None
    if aspect and (len(aspect) != len(columns) or min(aspect) <= 0):
        raise InputError("aspect needs a positive number for each input.")
    match given.get("lengthscale"):
        case ast.Name("each") if not aspect:
            del given["lengthscale"]
        case ast.List(lengths) if len(lengths) == len(columns) and not aspect:
            del given["lengthscale"]
            given |= {f"lengthscale{column}": length for column, length in zip(columns, lengths, strict=True)}
        case ast.List():
            raise InputError(
                f"{kind.__name__} needs one lengthscale, or one for each of its {len(columns)} inputs."
            )
        case _:
            return Group(kind, columns, aspect=aspect, **_values(given, kind.parameters))
    blank = Group(kind, columns, [math.nan] * len(columns))
    values = _values(given, blank.parameters)
    return blank.evolve(fixed=frozenset(values.pop("fixed"))).with_values(**values)


def _values(given: dict[str, ast.expr], parameters: Sequence[Parameter]) -> dict[str, Any]:
    """Keyword arguments for a kernel: its values, and the names of those that are `fixed`."""
    values: dict[str, Any] = {"fixed": []}
    for parameter in parameters:
        match node := given.get(parameter.name):
            case ast.Call(ast.Name("fixed"), [node], []):
                values["fixed"].append(parameter.name)
        if node:
            values[parameter.name] = _value(node, parameter)
    return values


def _value(node: ast.expr, parameter: Parameter) -> float:
    value = _number(node)
    if parameter.role not in POSITIONS and not 1e-150 < value < 1e150:
        raise InputError(f"{parameter.name} must be positive and of ordinary size, not {value:g}.")
    if parameter.name in ("power", "order") and value > parameter.limits[1] * (1 + 1e-12):
        raise InputError(f"{parameter.name} can be at most {parameter.limits[1]:g}, not {value:g}.")
    return value


def _numbers(node: ast.expr) -> list[float]:
    if not (isinstance(node, ast.List) and node.elts):
        raise InputError(f"{_shown(node)} is not a list of numbers, such as [3, 17].")
    return [_number(element) for element in node.elts]


def _number(node: ast.expr) -> float:
    match node:
        case ast.Constant(int(value) | float(value)) if abs(value) < 1e300 and not isinstance(value, bool):
            return float(value)
        case ast.UnaryOp(ast.USub() | ast.UAdd() as sign, operand):
            return -_number(operand) if isinstance(sign, ast.USub) else _number(operand)
        case ast.BinOp(top, ast.Div(), bottom) if divisor := _number(bottom):
            if math.isfinite(quotient := _number(top) / divisor):
                return quotient
    raise InputError(f"{_shown(node)} is not a finite number.")


def _shown(node: ast.AST) -> str:
    return repr(ast.unparse(node)[:40])
