"""Whether the default search finds what is known of real series: python -m benchmarks.known_truths [long]."""

import sys

import numpy as np

import autokernel as ak
from benchmarks.common import print_table, reference


class Found:
    """The winner's periods and change dates, as numbers on its time axis."""

    def __init__(self, name, **options):
        self.result = ak.search(reference() / "data" / name, **options)
        self.parts = self.result.summary()["components"]
        self.periods = sorted({part["period"] for part in self.parts if part["period"]})
        self.changes = sorted({float(t) for part in self.parts for t in self.times_of(part)})

    def times_of(self, part):
        return self.result.axis.encode(part["changes"]) if part["changes"] else []

    def has(self, *periods, within=0.01):
        return all(any(abs(found / period - 1) < within for found in self.periods) for period in periods)

    def changes_near(self, time, within):
        return any(abs(change - time) <= within for change in self.changes)

    def __str__(self):
        periods, changes = (
            ", ".join(f"{n:.6g}" for n in ns) or "none" for ns in (self.periods, self.changes)
        )
        return f"periods {periods}; changes {changes}"


def solar_cycle_pauses(found):
    cycles = [part for part in found.parts if part["period"] and 10 <= part["period"] <= 11.5]
    return any(
        len(part["changes"]) == 2 and np.allclose(part["changes"], (1643, 1716), atol=6) for part in cycles
    )


def star(period, may_be_alias=False):
    def check(found):
        aliases = [alias["period"] for part in found.parts for alias in part["aliases"]] * may_be_alias
        return any(abs(candidate / period - 1) < 1e-3 for candidate in found.periods + aliases)

    return check


def responds_to_weather_and_holidays(found):
    """The response to temperature must be lowest well inside its range."""
    x = found.result.dataset.x
    parts = found.result.decompose()
    lowest = x[parts["temperature"].to_numpy().argmin(), 1]
    on_holidays = parts["holiday"].to_numpy()[x[:, 2] == 1].mean()
    return found.has(1, 7, 365.25) and 10 < lowest < 25 and on_holidays < 0


YEAR = 365.25
SHORT = [
    ("tsdl/02-solar.csv", {}, "10 to 11.5 years, absent 1643 to 1716", solar_cycle_pauses),
    (
        "tsdl/07-call-centre.csv",
        {},
        "yearly, drop in early 1974",
        lambda f: f.has(1) and f.changes_near(1974.13, 0.1),
    ),
    ("tsdl/06-internet.csv", {}, "daily and weekly", lambda f: f.has(1 / 365, 7 / 365)),
    ("tsdl/08-radio.csv", {}, "yearly", lambda f: f.has(1)),
    ("tsdl/05-temperature.csv", {}, "yearly", lambda f: f.has(1)),
    ("tsdl/13-wages.csv", {}, "no cycle", lambda f: not f.periods),
    ("long/rr_lyrae_1729301.csv", {}, "0.513425 days", star(0.513424783)),
    ("long/rr_lyrae_1640797.csv", {}, "0.563839 days", star(0.563838557)),
    ("long/rr_lyrae_1013184.csv", {}, "0.614318 days, or as an alias", star(0.614318301, True)),
    ("changepoints/nile.csv", {}, "change near 1898", lambda f: f.changes_near(1898, 3)),
    ("changepoints/quality_control_1.csv", {}, "change at 146", lambda f: f.changes_near(146, 5)),
    ("changepoints/quality_control_2.csv", {}, "change at 97", lambda f: f.changes_near(97, 5)),
    ("changepoints/quality_control_3.csv", {}, "change at 179", lambda f: f.changes_near(179, 5)),
    ("changepoints/quality_control_4.csv", {}, "change at 341", lambda f: f.changes_near(341, 5)),
    ("changepoints/quality_control_5.csv", {}, "nothing", lambda f: not f.periods and not f.changes),
]
LONG = [
    ("long/us_births_1969_1988.csv", {}, "weekly and yearly", lambda f: f.has(7, YEAR)),
    ("long/us_births_2000_2014.csv", {}, "weekly and yearly", lambda f: f.has(7, YEAR)),
    ("long/nyc_taxi.csv", {}, "daily and weekly", lambda f: f.has(1, 7)),
    ("long/vic_elec.csv.gz", {"value": "demand"}, "daily, weekly and yearly", lambda f: f.has(1, 7, YEAR)),
    (
        "long/vic_elec.csv.gz",
        {"value": "demand", "regressors": ["temperature", "holiday"]},
        "the same, a U in temperature, and holidays",
        responds_to_weather_and_holidays,
    ),
    ("long/melbourne_temperature.csv.gz", {}, "daily and yearly", lambda f: f.has(1, YEAR)),
]


def rows(cases):
    for name, options, truth, check in cases:
        found = Found(name, **options)
        yield name.split("/")[1].split(".")[0], truth, found, "yes" if check(found) else "NO"


if __name__ == "__main__":
    print_table(("Series", "Known", "Found", "Agrees"), rows(LONG if "long" in sys.argv else SHORT))
