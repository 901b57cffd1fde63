"""Choosing what to run. `inspect` is here, because it needs none of the engine."""

import logging
import os
from argparse import Namespace
from dataclasses import fields

from autokernel.cli.outputs import STANDARD, write
from autokernel.data import ReadOptions, describe_reading, example_path, load, load_many, rows_csv
from autokernel.errors import InputError

log = logging.getLogger("autokernel")


def carry_out(arguments: Namespace) -> int:
    if arguments.example is not None:
        if arguments.files:
            raise InputError("Give a file or --example, not both.")
        arguments.files = [str(example_path(arguments.example))]
    model = getattr(arguments, "model", None)
    if not arguments.files and model is None:
        raise InputError(f"Give a file, or try: autokernel {arguments.command} --example co2")
    if arguments.joint and len(arguments.files) > 1:
        raise InputError("--joint takes one file, in which the --id column names each series.")
    if arguments.command == "forecast" and arguments.horizon is None:
        has_inputs = arguments.inputs or arguments.joint or arguments.exposure or model
        if not (arguments.future and has_inputs):
            raise InputError(
                "A forecast needs --horizon N, or for a table the rows to predict in --future FILE."
            )
    is_many = (arguments.id is not None and not arguments.joint) or len(arguments.files) > 1
    if arguments.command == "inspect":
        return _inspect(arguments, is_many)
    from autokernel.cli import many_series, one_series

    is_many = is_many or bool(model and os.path.isdir(os.path.expanduser(model)))
    return getattr(many_series if is_many else one_series, arguments.command)(arguments)


def _inspect(arguments: Namespace, is_many: bool) -> int:
    names = {field.name for field in fields(ReadOptions)}
    options = ReadOptions(**{name: value for name, value in vars(arguments).items() if name in names})
    if not is_many:
        dataset = load(arguments.files[0], options, min_rows=1)
        lines = "\n".join(describe_reading(dataset))
        if arguments.csv:
            log.warning("%s", lines)
        write(STANDARD, rows_csv(dataset) if arguments.csv else f"{lines}\n")
        return 0
    if arguments.csv:
        raise InputError("--csv prints one series. Give one file, and choose the series with --where.")
    status = 0
    for name, found in load_many(arguments.files, options):
        status |= isinstance(found, InputError)
        lines = str(found) if isinstance(found, InputError) else " ".join(describe_reading(found))
        write(STANDARD, f"{name!r}: {lines}\n")
    return status
