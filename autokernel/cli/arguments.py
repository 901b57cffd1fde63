"""The commands and their options. An option whose `dest` is a keyword of `search` is passed on as that."""

import argparse
from typing import Any, NoReturn

from autokernel.errors import InputError
from autokernel.version import __version__

Parser = argparse.ArgumentParser


class _Parser(Parser):
    def __init__(self, **options: Any) -> None:
        super().__init__(allow_abbrev=False, **options)

    def error(self, message: str) -> NoReturn:
        line = " ".join(message.split())
        raise InputError(f"{line[0].upper()}{line[1:]}. See {self.prog} --help.")


def parser() -> Parser:
    root = _Parser(
        prog="autokernel",
        description="Find the structure of a time series, explain it in plain English, and forecast it.",
        epilog="Try: autokernel report --example co2",
    )
    root.add_argument("--version", action="version", version=f"autokernel {__version__}")
    commands = root.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, purpose, own_options in (
        ("report", "Write an HTML report, and print the findings.", _report),
        ("forecast", "Forecast with intervals, as CSV.", _forecast),
        (
            "backtest",
            "Score forecasts from past origins beside a seasonal naive forecast, as CSV.",
            _backtest,
        ),
        ("inspect", "Say how a file is read.", _inspect),
    ):
        usage = f"autokernel {name} FILE {'--horizon N ' * (name in ('forecast', 'backtest'))}[options]"
        command = commands.add_parser(name, help=purpose, description=purpose, usage=usage)
        add = command.add_argument
        add("files", metavar="FILE", nargs="*", help="CSV, TSV, Excel, Parquet or JSON; - is standard input")
        add("--example", metavar="NAME", help="in place of FILE: airline, co2, nile, sunspots or penguins")
        own_options(command)
        add("-q", "--quiet", action="store_true", help="print no progress and no notes")
        _reading(command)
        if name != "inspect":
            _searching(command)
    return root


def _report(command: Parser) -> None:
    add = command.add_argument
    add("-o", "--output", metavar="PATH", help="default: report.html, or the folder report for many series")
    add("--json", metavar="PATH", help="write the summary; - is standard output")
    add("--horizon", metavar="N", type=int, help="rows to forecast")
    add("--components", metavar="PATH", help="write each component's mean and standard deviation as CSV")
    add("--figures", metavar="DIR", help="write each plot as PDF and SVG")
    add("--compare", metavar="TEXT", help="set a kernel of your own beside the winner")
    _saving(command)


def _forecast(command: Parser) -> None:
    _horizon(command, is_required=False)
    add = command.add_argument
    add("--total", metavar="UNIT", help="give sums by day, week, month, quarter or year")
    add("--summary", metavar="PATH", help="write a CSV row for each series, with what was found")
    _saving(command)


def _backtest(command: Parser) -> None:
    _horizon(command)
    add = command.add_argument
    add("--windows", metavar="K", type=int, help="how many origins (default: up to 5)")
    add("--forecasts", metavar="PATH", help="write every forecast beside its outcome, as CSV")


def _inspect(command: Parser) -> None:
    command.add_argument("--csv", action="store_true", help="print the usable rows as ds,y")


def _horizon(command: Parser, is_required: bool = True) -> None:
    add = command.add_argument
    add("--horizon", metavar="N", type=int, required=is_required, help="rows to forecast")
    add("-o", "--output", metavar="PATH", default="-", help="default: standard output")
    add(
        "--level", metavar="PERCENT", type=float, action="append", help="may be repeated (default: 80 and 95)"
    )
    add(
        "--allow-negative",
        action="store_true",
        help="lift the floor at zero for data that was never negative",
    )


def _saving(command: Parser) -> None:
    add = command.add_argument
    add(
        "--future",
        metavar="FILE",
        help="the regressors' values over the horizon, or a table's rows to predict",
    )
    add("--model", metavar="PATH", help="update a saved model with the rows in FILE, with no search")
    add("--save", metavar="PATH", help="save the model; for many series, PATH is a folder")


def _reading(command: Parser) -> None:
    about = "None is needed where the file leaves no doubt. COL is a name, or a position from 1."
    add = command.add_argument_group("reading", about).add_argument
    add("--time", metavar="COL", help="the times")
    add("--value", metavar="COL", help="the values")
    add("--error", metavar="COL", help="each value's known standard error")
    add("--id", metavar="COL", help="the name of each row's series: run on all of them")
    add(
        "--regressor",
        dest="regressors",
        metavar="COL",
        action="append",
        help="an outside cause; may be repeated",
    )
    add("--input", dest="inputs", metavar="COL", action="append", help="an input of a table; may be repeated")
    add(
        "--joint",
        action="store_true",
        help="fit the series of --id as one model, which learns what they share",
    )
    add(
        "--classify",
        action="store_true",
        default=None,
        help="the values are classes, though they are numbers",
    )
    add("--exposure", metavar="COL", help="what each count is out of, such as person-years: model the rates")
    add("--holidays", metavar="REGION", help="a country or region, such as US or AU-VIC")
    add("--events", metavar="FILE", help="a table with the columns event and date")
    add("--where", metavar="COL=VALUE", action="append", help="keep only these rows; may be repeated")
    add("--sheet", metavar="NAME", help="the sheet of a workbook")
    add(
        "--date-format", metavar="FMT", help="day-first, month-first, year-first, number, or like %%d/%%m/%%Y"
    )
    add("--timezone", metavar="ZONE", help="such as Europe/Paris")
    add("--decimal", metavar="MARK", help="the decimal mark: . or ,")


def _searching(command: Parser) -> None:
    add = command.add_argument_group("searching").add_argument
    add("--effort", metavar="LEVEL", help="quick, default or thorough")
    add("--time-limit", metavar="S", type=float, help="stop each search then, with the best model so far")
    add("--kernel", metavar="TEXT", help="fit this kernel with no search, such as 'Lin + SE * Per + WN'")
    add(
        "--kernels", metavar="NAMES", type=lambda text: text.replace(",", " ").split(), help="such as WN,C,SE"
    )
    add(
        "--period-range",
        metavar=("LO", "HI"),
        nargs=2,
        type=float,
        help="periods to search; in days for dates",
    )
    add("--transform", metavar="NAME", help="auto, none or log")
    add("--mean", metavar="KIND", help="constant or zero")
    add("--seed", metavar="N", type=int, help="one seed gives one answer (default: 0)")
    add = command.add_argument_group("running").add_argument
    add(
        "--jobs",
        dest="n_jobs",
        metavar="N",
        type=int,
        help="processes (default: spare cores, where that pays)",
    )
    add("--scheduler", metavar="ADDRESS", help="run on a Dask cluster")
    add("--wait", metavar="S", type=float, help="how long a cluster may have no workers (default: 600)")
    add("--checkpoint", metavar="DIR", help="keep finished work here, and resume from it")
    add("--progress", action="store_const", const=True, help="print progress even when not on a terminal")
