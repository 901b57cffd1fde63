"""Numbers and times as people write them."""

import csv
import io

import numpy as np
import pandas as pd
import pytest

from autokernel.errors import InputError


def with_values(cells, delimiter=";"):
    rows = "".join(f'{2001 + i}{delimiter}"{cell}"\n' for i, cell in enumerate(cells.split("|")))
    return f"year{delimiter}v\n{rows}"


def with_times(cells, name="date"):
    return f"{name};v\n" + "".join(f"{cell};{i}\n" for i, cell in enumerate(cells.split("|")))


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        ("1,234.5|12", [1234.5, 12]),
        ("1.234,5|1.000", [1234.5, 1000]),
        ("1.234.567|2.345", [1234567, 2345]),
        ("1 234,5|1'000", [1234.5, 1000]),
        ("12,34,567|1,000", [1234567, 1000]),
        ("987|1.012|950|890|1.204", [987, 1012, 950, 890, 1204]),
        ("1.012|2|1.204", [1.012, 2, 1.204]),
        ("1,012|1,204", [1.012, 1.204]),
        ("0.125|1.012", [0.125, 1.012]),
        ("1234,50 €|2011,05 €", [1234.5, 2011.05]),
        ("$1,200.00|($3.50)|-$2|$-1|7", [1200, -3.5, -2, -1, 7]),
        ("5%|-2.5 %|0", [5, -2.5, 0]),
        ("−3|4-|(5)|+6|.5|1e3|１２|7*|8²", [-3, -4, -5, 6, 0.5, 1000, 12, 7, 8]),
        ("12 kg|13.5 kg", [12, 13.5]),
        ("950|1.2K|800", [950, 1200, 800]),
        ("950K|1.01M|2B", [950e3, 1.01e6, 2e9]),
        ("$1.5m|$900k|$12", [1.5e6, 9e5, 12]),
        ("273K|1.5K", [273, 1.5]),
        ("<1|4|>100", [0.5, 4, 100]),
        ("1|.|..|:|NA|#DIV/0!|***|-|2|3|4", [1, 2, 3, 4]),
        ("315.7|-99.99|317|320|-999", [315.7, 317, 320]),
        ("-50|-99|-120|30", [-50, -99, -120, 30]),
        ("900|999|950|999|870", [900, 999, 950, 999, 870]),
        ("3|9999|4|9999|7", [3, 4, 7]),
    ],
)
def test_numbers(read, cells, values):
    assert read(with_values(cells)).y.tolist() == values


@pytest.mark.parametrize(
    "cells", ["1.5|2,5|3.5", "274|273K|275", "$5|3M|$6", "5%|0.06|7%", "$5|€6|$7", "1|1e999"]
)
def test_a_cell_unlike_the_others_is_refused(read, cells):
    with pytest.raises(InputError, match="Row 3 has"):
        read(with_values(cells))


def test_three_digits_after_the_mark(read):
    assert read(with_values("1.234|2.345", ",")).y.tolist() == [1.234, 2.345]
    assert read(with_values("1,234|2,345", ",")).y.tolist() == [1234, 2345]
    assert read("year;v;w\n2001;1.234;0,5\n2002;2.345;1\n", value="v").y.tolist() == [1234, 2345]
    with pytest.raises(InputError, match="could be 1234 or 1.234.*--decimal"):
        read(with_values("1.234|2.345"))
    assert read(with_values("1.234|2.345"), decimal=",").y.tolist() == [1234, 2345]


@pytest.mark.parametrize(
    ("cells", "first", "last"),
    [
        ("11/01/2021|12/01/2021|13/01/2021", "2021-01-11", "2021-01-13"),
        ("1/12/2021|1/13/2021", "2021-01-12", "2021-01-13"),
        ("01.11.2020|01.12.2020|01.01.2021|01.02.2021", "2020-11-01", "2021-02-01"),
        ("11/1/2020|12/1/2020|1/1/2021|2/1/2021", "2020-11-01", "2021-02-01"),
        ("30/12/99|31/12/99|01/01/00", "1999-12-30", "2000-01-01"),
        ("Nov-59|Dec-59|Jan-60", "1959-11-01", "1960-01-01"),
        ("Mon, March 1st, 2021|Tue, March 2nd, 2021", "2021-03-01", "2021-03-02"),
        ("1. März 2021|1. Mai 2021", "2021-03-01", "2021-05-01"),
        ("janv. 2021|févr. 2021", "2021-01-01", "2021-02-01"),
        ("01JAN2021|02JAN2021", "2021-01-01", "2021-01-02"),
        ("2021年1月5日|2021年1月6日", "2021-01-05", "2021-01-06"),
        ("2020Q4|2021Q1", "2020-10-01", "2021-01-01"),
        ("Q4 2020|Q1 2021", "2020-10-01", "2021-01-01"),
        ("20201|20202|20203|20204|20211", "2020-01-01", "2021-01-01"),
        ("4Q20|1Q21", "2020-10-01", "2021-01-01"),
        ("2020M12|2021M01", "2020-12-01", "2021-01-01"),
        ("12.2020|01.2021", "2020-12-01", "2021-01-01"),
        ("2020-W53|2021-W01", "2020-12-28", "2021-01-04"),
        ("2009/10|2010/11|2011/12", "2009-01-01", "2011-01-01"),
        ("202012|202101", "2020-12-01", "2021-01-01"),
        ("20201231|20210101", "2020-12-31", "2021-01-01"),
        ("2020123123|2021010100", "2020-12-31 23:00", "2021-01-01"),
        ("44197|44198.5", "2021-01-01", "2021-01-02 12:00"),
        (
            "1/13/2021 12:30 AM|1/13/2021 12:30 PM|1/13/2021 1:05:09 pm",
            "2021-01-13 00:30",
            "2021-01-13 13:05:09",
        ),
        ("2021-01-01 23:00|2021-01-01 24:00", "2021-01-01 23:00", "2021-01-02"),
        ("2021-01-01T00:00:00.250Z|2021-01-01T01:00:00Z", "2021-01-01 00:00:00.25Z", "2021-01-01 01:00Z"),
        ("1500-06-01|2400-06-01", "1500-06-01", "2400-06-01"),
        ("|".join(f"{1999 + m // 12}.{m % 12 + 1:02}" for m in range(14)), "1999-01-01", "2000-02-01"),
    ],
)
def test_times(read, cells, first, last):
    data = read(with_times(cells))
    assert data.y.tolist() == list(range(data.n))
    assert data.axis.index[[0, -1]].tolist() == [pd.Timestamp(first), pd.Timestamp(last)]


@pytest.mark.parametrize(
    "text",
    [
        "Date,Time,v\n13/01/2021,23:00,0\n14/01/2021,00:00,1\n14/01/2021,01:00,2\n",
        "date,hour,v\n2021-01-13,23,0\n2021-01-13,24,1\n2021-01-14,1,2\n",
        "year,month,day,hour,v\n2021,1,13,23,0\n2021,1,14,0,1\n2021,1,14,1,2\n",
        "year,doy,hour,v\n2021,13,23,0\n2021,14,0,1\n2021,14,1,2\n",
        "date,00:00,01:00,23:00\n2021-01-13,,,0\n2021-01-14,1,2,\n",
    ],
)
def test_times_in_several_columns(read, text):
    assert read(text).axis.index.equals(pd.date_range("2021-01-13 23:00", periods=3, freq="h"))


@pytest.mark.parametrize(
    ("zone", "form"),
    [
        ("America/New_York", "%Y-%m-%d %H:%M:%S %Z"),
        ("America/Chicago", "%m/%d/%Y %I:%M %p %Z"),
        ("Europe/Berlin", "%d.%m.%Y %H:%M %Z"),
        ("Europe/Dublin", "%a %b %d %H:%M:%S %Z %Y"),
        ("Asia/Tokyo", "%a %b %d %H:%M:%S %z %Y"),
        ("America/Denver", "[%d/%b/%Y:%H:%M:%S %z]"),
        ("Australia/Adelaide", "%a %b %d %Y %H:%M:%S GMT%z (Australian Central Standard Time)"),
    ],
)
def test_named_zones_and_the_stamps_of_programs(read, zone, form):
    times = pd.date_range("2021-10-20", periods=500, freq="h", tz=zone)
    axis = read(with_times("|".join(times.strftime(form)))).axis
    assert sorted(axis.index) == times.tolist()


def test_a_zone_name_that_countries_share_gives_only_the_local_clock(read):
    assert read(with_times("2021-03-01 08:00 CST|2021-03-01 09:00 CST")).axis.times.to_text() == [
        "2021-03-01T08:00:00",
        "2021-03-01T09:00:00",
    ]


@pytest.mark.parametrize(
    ("form", "link"), [("%d.%m.%Y %H:%M", " - "), ("%Y-%m-%d", "/"), ("%Y-%m-%d", " to ")]
)
def test_a_span_is_named_by_its_start(read, form, link):
    days = pd.date_range("2021-03-01", periods=30)
    spans = days[:-1].strftime(form) + link + days[1:].strftime(form)
    assert read(with_times("|".join(spans), "MTU")).axis.index.tolist() == days[:-1].tolist()


@pytest.mark.parametrize(
    "text", ['"year" "flow"\n"1" 1871 5\n"2" 1872 7', "day,flow\n1,1871-01-01,5\n2,1872-01-01,7"]
)
def test_row_numbers_that_the_header_leaves_out(read, text):
    dataset = read(text)
    assert (dataset.value_name, dataset.y.tolist()) == ("flow", [5, 7])
    assert dataset.axis.times.to_text()[0].startswith("1871")


def test_two_even_readings_are_refused_until_the_format_is_given(read):
    text = with_times("|".join(f"01-{month:02}-2018" for month in range(1, 13)))
    with pytest.raises(InputError, match="2018-02-01 .--date-format day-first. or 2018-01-02"):
        read(text)
    for date_format, last in {"%d-%m-%Y": "2018-12-01", "month-first": "2018-01-12"}.items():
        assert read(text, date_format=date_format).axis.index[-1] == pd.Timestamp(last)
    with pytest.raises(InputError, match="does not fit"):
        read(text, date_format="%Y-%m-%d")


@pytest.mark.parametrize(
    "cells",
    [
        "13/01/2021|01/14/2021|15/01/2021",
        "Jan 1|Jan 2|Jan 3",
        "2020Q4|2021Q99999999999999999999999",
        "2021-01-01 00:00Z|2021-01-01 01:00|2021-01-01 02:00Z",
        "2021-01-01 14:00-15:00|2021-01-01 15:00-16:00",
        "2021-01-01 10:00|2021-01-01 25:00",
        "03/01/2021|07/02/2021|08/02/2021|02/11/2021",
    ],
)
def test_doubtful_times_are_refused(read, cells):
    with pytest.raises(InputError, match="--date-format"):
        read(with_times(cells))


@pytest.mark.parametrize(("scale", "unit"), [(1, "seconds"), (1000, "milliseconds")])
def test_epochs(read, scale, unit):
    text = with_times("|".join(str((1_700_000_000 + 300 * i) * scale) for i in range(4)), "t")
    data = read(text)
    assert data.axis.index[0] == pd.Timestamp("2023-11-14 22:13:20")
    assert data.axis.format_duration(data.axis.step) == "5 minutes"
    assert f"as {unit} since 1970" in " ".join(data.reading.lines())
    assert read(text, timezone="Asia/Tokyo").axis.index[0].hour == 7
    assert read(text, date_format="number").x[0, 0] == 1_700_000_000 * scale


@pytest.mark.parametrize("seed", range(80))
def test_random_series_in_random_dialects_read_back(read, seed):
    rng = np.random.default_rng(seed)

    def pick(*choices):
        return choices[rng.integers(len(choices))]

    frequency, count = pick("MS", "ME", "QS", "W", "D", "B", "h", "15min"), int(rng.integers(30, 90))
    start = pd.Timestamp("1975-01-01") + pd.Timedelta(days=int(rng.integers(10_000)))
    times = pd.date_range(start, periods=count, freq=frequency)
    values = (rng.normal(pick(0, 3), 1, count) * pick(1, 1e3, 1e6)).round(pick(0, 1, 2))
    layout = pick(
        "%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y", "%B %d, %Y", "%m/%d/%y"
    )
    layout += pick(" %H:%M", "T%H:%M:%S", " %I:%M %p") if frequency in ("h", "15min") else ""
    marks, money = pick(",.", ".,", " ,", "_.", "_,"), pick("{}", "{}", "${}", "{} €")
    style = str.maketrans({",": marks[0].strip("_"), ".": marks[1]})
    cells = [money.format(f"{value:,.2f}".translate(style)) for value in values]
    gaps = rng.random(count) < 0.05
    rows = [
        [t, pick("", "NA", "-", "#N/A") if gap else c]
        for t, c, gap in zip(times.strftime(layout), cells, gaps, strict=True)
    ]
    rows = (
        pick([], [["When", "Amount"]], [["Report for 2020"], [], ["When", "Amount"]]) + rows[:: pick(1, -1)]
    )
    step = pick(1, -1)
    rows = [row[::step] for row in rows] + pick([], [[], ["Source: our own books"]])
    out = io.StringIO()
    quoting = pick(csv.QUOTE_MINIMAL, csv.QUOTE_ALL)
    csv.writer(out, delimiter=pick(*",;\t|"), quoting=quoting, lineterminator=pick("\n", "\r\n")).writerows(
        rows
    )
    try:
        data = read(out.getvalue().encode(pick("utf-8", "utf-8-sig", "utf-16", "cp1252")))
    except InputError as error:
        assert "could be" in str(error) and (times.day.max() <= 12 or "%y" in layout)
    else:
        assert data.y.tolist() == values[~gaps].tolist() and data.axis.index.equals(times[~gaps])
