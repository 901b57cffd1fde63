"""Kernel text to a tree. Python's own parser supplies the syntax tree; nothing is ever evaluated."""

import ast
import math
import warnings
from collections.abc import Sequence

from autokernel.errors import InputError
from autokernel.kernels.bases import Outliers
from autokernel.kernels.changes import CP, CW, Change
from autokernel.kernels.normal_form import count_terms
from autokernel.kernels.parameters import POSITIONS, Parameter
from autokernel.kernels.tree import BASE_KERNELS, Kernel, Zero

MAX_CHARACTERS = 100_000
MAX_DEPTH = 30
MAX_TERMS = 200


def parse_kernel(text: str, inputs: Sequence[str] = ()) -> Kernel:
    """Read text such as "SE + SE * Per(period=fixed(1)) + WN".

    `SE[2]` acts on column 2 of x, counted from 0. A name in `inputs` may stand for its number.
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


def _head(node: ast.expr, inputs: Sequence[str]) -> tuple[type[Kernel], int]:
    kinds: dict[str, type[Kernel]] = {**BASE_KERNELS, "CP": CP, "CW": CW}
    match node:
        case ast.Subscript(ast.Name() as name, index):
            return _head(name, inputs)[0], _input(index, inputs)
        case ast.Name(name):
            for known, kind in kinds.items():
                if known.lower() == name.lower():
                    return kind, 0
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
    kind, column = _head(head, inputs)
    parameters = {parameter.name: parameter for parameter in kind.parameters}
    values: dict[str, float] = {}
    fixed, positions = [], []
    for keyword in keywords:
        if kind is Outliers and keyword.arg == "at" and isinstance(keyword.value, ast.List):
            positions = [_number(element) for element in keyword.value.elts]
            continue
        if keyword.arg not in parameters or keyword.arg in values:
            raise InputError(
                f"{kind.__name__} takes {', '.join(parameters)}, once each, not {_shown(keyword)}."
            )
        value = keyword.value
        match value:
            case ast.Call(ast.Name("fixed"), [held], []):
                fixed.append(keyword.arg)
                value = held
        values[keyword.arg] = _value(value, parameters[keyword.arg])
    if kind is Outliers and not positions:
        raise InputError("Outliers needs its times, as in Outliers(at=[3, 17]).")
    return kind(*children, input=column, fixed=fixed, at=positions, **values)


def _value(node: ast.expr, parameter: Parameter) -> float:
    value = _number(node)
    if parameter.role not in POSITIONS and not 1e-150 < value < 1e150:
        raise InputError(f"{parameter.name} must be positive and of ordinary size, not {value:g}.")
    return value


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
