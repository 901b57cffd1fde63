"""What the commands for one series and for many read from the arguments in the same way."""

import os
from argparse import Namespace
from typing import Any

from autokernel.api.settings import OPTION_NAMES, Settings
from autokernel.cli.outputs import Paths, check_outputs
from autokernel.errors import InputError
from autokernel.forecast.frames import DEFAULT_LEVELS, checked_levels


def prepare(arguments: Namespace, files: Paths, folders: Paths) -> Settings:
    """The settings, once the options and the outputs are known to be good."""
    given = vars(arguments)
    options = {name: value for name, value in given.items() if name in OPTION_NAMES}
    settings = Settings.of(options | ({"progress": False} if arguments.quiet else {}))
    inputs = [*arguments.files, arguments.events, given.get("future")]
    check_outputs(files, {**folders, "--checkpoint": arguments.checkpoint}, inputs, given.get("model"))
    return settings


def forecast_request(arguments: Namespace) -> dict[str, Any]:
    """The keywords for `forecast`, or for `backtest`."""
    given = vars(arguments)
    request = {
        name: given[name] for name in ("horizon", "total", "windows", "allow_negative") if name in given
    }
    for name in ("horizon", "windows"):
        if given.get(name) is not None and given[name] < 1:
            raise InputError(f"--{name} must be a whole number from 1 up, not {given[name]}.")
    return request | {"level": checked_levels(given.get("level") or DEFAULT_LEVELS)}


def saved_path(arguments: Namespace) -> str | None:
    """A refresh that saves in place has no model on its first day, and then searches."""
    model, save = arguments.model, arguments.save
    is_first = arguments.files and model and save and os.path.realpath(model) == os.path.realpath(save)
    return None if is_first and not os.path.exists(os.path.expanduser(model)) else model
