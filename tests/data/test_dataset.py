"""Frames and arrays, regressors, events, tables, many series, updates and saving."""

import json
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from autokernel.data import Dataset, ReadOptions, future_by_id, load, load_many, rows_csv, safe_cell
from autokernel.errors import InputError

DAYS = pd.date_range("2021-01-01", periods=40)
Y = np.random.default_rng(0).normal(10, 1, 40)
FRAME = pd.DataFrame({"ds": DAYS, "sales": Y})
TABLE = pd.DataFrame(
    {"size": [1, 2, np.nan, 4, 5, 6], "colour": list("rgrgb") + [None], "kind": ["a", "=1+1"] * 3, "v": Y[:6]}
)


@pytest.mark.parametrize(
    "source",
    [
        FRAME,
        FRAME.sample(frac=1, random_state=0),
        FRAME.set_axis(range(2000, 2080, 2)),
        FRAME.set_index("ds"),
        FRAME.set_index("ds", drop=False),
        FRAME.assign(shop="A").set_index(["shop", "ds"]),
        FRAME.astype(str),
        FRAME.astype(object),
        FRAME.convert_dtypes(),
        FRAME.convert_dtypes(dtype_backend="pyarrow"),
        FRAME.assign(ds=DAYS.date),
        FRAME.assign(ds=pd.array(DAYS.date, pd.ArrowDtype(pa.date32()))),
        FRAME.assign(year=2021, month=DAYS.month),
        FRAME.to_dict("list"),
        FRAME.to_records(index=False),
        pd.Series(Y, DAYS),
        pd.Series(Y, DAYS.to_period()),
        pd.Series(Y, DAYS.astype(str)),
        pl.from_pandas(FRAME),
        pl.from_pandas(FRAME).lazy().with_columns(pl.col("ds").dt.date()),
    ],
)
def test_frames_and_series(source):
    data = load(source)
    assert data.axis.index.equals(DAYS) and data.y.tolist() == Y.tolist()


def test_arrays():
    for source in (Y, Y.tolist(), Y[:, None], pd.Series(Y), pl.Series(Y)):
        assert load(source).x[:, 0].tolist() == list(range(40))
    assert load(pd.Series(Y, range(1981, 2021))).axis.future(1)[0] == 2021
    assert load(np.ma.masked_greater(Y, 11)).n == (Y <= 11).sum()
    data = load(pd.Series(Y, DAYS), ReadOptions(time=-np.arange(40), error=Y / 10))
    assert data.y.tolist() == Y[::-1].tolist() and np.array_equal(data.error, data.y / 10)
    for source, options in (
        (Y, {"time": [1, 2]}),
        (Y, {"error": -Y}),
        (Y * 1j, {}),
        (np.ones((9, 2, 2)), {}),
        (3, {}),
    ):
        with pytest.raises(InputError):
            load(source, ReadOptions(**options))


def test_error_column_is_found_by_its_name():
    data = load(pd.DataFrame({"mjd": 51000.3 + np.arange(40), "mag": Y, "mag_err": 0.1}))
    assert (data.value_name, data.error[0], data.axis.format_duration(0.5134)) == ("mag", 0.1, "0.513 days")


def test_gaps_are_counted_and_one_value_is_too_few():
    data = load(FRAME.assign(sales=np.where(np.arange(40) % 4, Y, np.nan)))
    assert data.n == 30 and "Left out 10 rows with no value in 'sales'." in data.reading.lines()
    with pytest.raises(InputError, match="1 usable row, and needs at least 5"):
        load(FRAME.assign(sales=[1] + [np.nan] * 39))


def test_order_of_rows_and_of_asked_times():
    frame = pd.concat([FRAME, FRAME.assign(sales=Y - 1)[:3]])
    data, shuffled = load(frame), load(frame.sample(frac=1, random_state=1))
    assert data.n == 43 and np.array_equal(data.x, shuffled.x) and np.array_equal(data.y, shuffled.y)
    assert data.design(["2021-03-02", "2021-01-02", "2021-03-02"]).tolist() == [[60], [1], [60]]


@pytest.mark.parametrize(
    ("frequency", "marked"),
    [
        ("W-FRI", ["2021-03-12", "2022-03-18"]),
        ("W-MON", ["2021-03-08", "2022-03-14"]),
        ("MS", ["2021-03-01", "2022-03-01"]),
        ("QE", ["2021-03-31", "2022-03-31"]),
        ("12h", ["2021-03-08", "2021-03-08", "2022-03-14", "2022-03-14"]),
    ],
)
def test_an_event_counts_in_the_period_that_holds_it(frequency, marked):
    past = pd.date_range("2019-01-01", "2021-12-31", freq=frequency)
    data = load(pd.Series(1.0, past), ReadOptions(events={"fair": ["2021-03-08", "2022-03-14"]}))
    future = data.axis.future(200)
    found = past[data.x[:, 1] == 1].append(future[data.design(future)[:, 1] == 1])
    assert found.strftime("%Y-%m-%d").tolist() == marked


def test_events_from_a_file(tmp_path):
    path = tmp_path / "events.csv"
    path.write_text(
        "event,start,end\nsale,2021-01-02,2021-01-04\nstrike,2021-01-09,\nsale,2021-02-01,2021-02-01\n"
    )
    data = load(FRAME, ReadOptions(events=path))
    assert [np.flatnonzero(x).tolist() for x in data.x.T[1:]] == [[1, 2, 3, 31], [8]]
    windows = pd.DataFrame({"holiday": ["a"], "ds": ["2021-01-05"], "lower_window": -1, "upper_window": 2})
    assert np.flatnonzero(load(FRAME, ReadOptions(events=windows)).x[:, 1]).tolist() == [3, 4, 5, 6]


def test_holidays():
    data = load(FRAME, ReadOptions(holidays="au-vic"))
    names = [column.name for column in data.columns]
    assert np.flatnonzero(data.x[:, names.index("Australia Day")]).tolist() == [25]
    assert data.design(["2025-11-04", "2025-11-05"])[:, names.index("Melbourne Cup Day")].tolist() == [1, 0]
    with pytest.raises(InputError, match="regions of AU are .*'VIC'"):
        load(FRAME, ReadOptions(holidays="AU-XX"))


def test_what_cannot_be_learned_is_kept_with_a_note():
    data = load(FRAME.assign(ad=0), ReadOptions(regressors=["ad"], events={"launch": ["2022-01-01"]}))
    assert not data.x[:, 1:].any() and data.reading.lines()[-1].endswith("'ad', 'launch'.")


def test_a_blank_regressor_drops_the_row_or_is_refused():
    data = load(FRAME.assign(price=np.r_[np.nan, np.arange(39)]), ReadOptions(regressors="price"))
    assert data.n == 39 and data.reading.left_out == {"with no value in 'price'": 1}
    times = data.axis.future(3)
    future = pd.DataFrame({"ds": times, "price": [7, 8, 9]})
    for given in (future[::-1], future.set_index("ds"), future[["price"]], [7, 8, 9], pl.from_pandas(future)):
        assert data.design(times, given)[:, 1].tolist() == [7, 8, 9]
    assert np.array_equal(data.design(data.axis.index), data.x)
    for given in (future[:2], future.assign(price=[7, 8, None])):
        with pytest.raises(InputError, match="'price' has no value for 2021-02-12"):
            data.design(times, given)


def test_tables():
    data = load(TABLE, ReadOptions(value="kind", inputs=["size", "colour"]))
    assert data.axis is None and data.value_categories == ("=1+1", "a") and data.y.tolist() == [1, 0] * 3
    assert data.columns[1].categories == ("b", "g", "r")
    np.testing.assert_array_equal(data.x.T, [[1, 2, np.nan, 4, 5, 6], [2, 1, 2, 1, 0, np.nan]])
    for rows in (TABLE, TABLE[["colour", "size"]], TABLE[["size", "colour"]].to_numpy()):
        np.testing.assert_array_equal(data.design(rows), data.x)
    assert rows_csv(data).split()[2] == "2,g,'=1+1" and safe_cell("a=1") == "a=1"
    assert data.design({"size": [1], "colour": ["pink"]}).tolist() == [[1, 3]]
    with pytest.raises(InputError, match="no column 'colour'"):
        data.design(TABLE[["size"]])


def test_counts_with_exposure_keep_cells_with_no_deaths():
    frame = pd.DataFrame({"year": np.repeat([2000, 2001, 2002], 3), "age": [0, 1, 2] * 3, "deaths": range(9)})
    options = ReadOptions(time="year", inputs=["age"], value="deaths", exposure="lives")
    data = load(frame.assign(lives=[50] * 8 + [0]), options)
    assert data.y.tolist() == list(range(8)) and data.reading.left_out == {"with no exposure": 1}
    assert data.design(pd.DataFrame({"age": [1], "year": [2030]})).tolist() == [[2030, 1]]
    assert data.extended({"year": [2002], "age": [1], "deaths": [70], "lives": [9]}).y[-2:].tolist() == [
        6,
        70,
    ]


def test_many_series(tmp_path):
    parts = {"b": FRAME, "NA": FRAME[:2], "a": FRAME.assign(sales=np.r_[np.inf, Y[1:]]), "c": FRAME[::-1]}
    pd.concat(parts, names=["shop", None]).reset_index(0).to_csv(tmp_path / "all.csv", index=False)
    found = dict(load_many(tmp_path / "all.csv", ReadOptions(id="shop")))
    assert list(found) == list(parts) and rows_csv(found["b"]) == rows_csv(found["c"]) == rows_csv(
        load(FRAME)
    )
    assert "2 usable rows" in str(found["NA"]) and "Row 44 has 'inf'" in str(found["a"])
    FRAME.to_csv(tmp_path / "one.csv", index=False)
    files = dict(load_many([tmp_path / "one.csv", tmp_path / "none.csv"]))
    assert files["one"].n == 40 and isinstance(files["none"], InputError)


def test_new_rows_replace_old_ones_and_keep_the_encoding():
    options = ReadOptions(regressors=["sky"], holidays="US", events={"fair": ["2021-02-05"]})
    frame = FRAME.assign(sky=["sun", "rain"] * 19 + ["fog", "sun"])
    stale = frame[:35].assign(sales=np.r_[Y[:30], np.zeros(5)])
    both, whole = load(stale, options).extended(frame[30:]), load(frame, options)
    pd.testing.assert_frame_equal(both.to_frame().astype({"sky": str}), whole.to_frame().astype({"sky": str}))
    assert load(FRAME[5:]).extended(FRAME[:5]).x[0, 0] == -5
    assert load(Y).extended([1.0, 2.0]).x[-2:, 0].tolist() == [40, 41]
    for rows in ([1.0], FRAME.rename(columns={"sales": "price"})):
        with pytest.raises(InputError, match="no column"):
            load(FRAME).extended(rows)


def test_one_new_row_is_read_like_the_old(read, tmp_path):
    data = read("Tag;Umsatz\n30.01.2021;1,5\n31.01.2021;2\n")
    (tmp_path / "new.csv").write_text("Tag;Umsatz\n01.02.2021;1.250\n")
    assert rows_csv(data.extended(tmp_path / "new.csv")).endswith("2021-02-01,1250\n")


def test_take_forecasts_from_its_own_last_row():
    part = load(FRAME).take(slice(10, 20))
    assert part.x[0, 0] == 10 and part.axis.future(1)[0] == DAYS[20]


SAVED = [
    load(
        FRAME.assign(p=Y, e=1),
        ReadOptions(regressors=["p"], error="e", holidays="US", events={"a": DAYS[:2]}),
    ),
    load(pd.Series(Y, pd.date_range("2021-11-06", periods=40, freq="h", tz="America/New_York"))),
    load(pd.Series(Y, pd.date_range("2020-01-31", periods=40, freq="ME"))),
    load(Y, ReadOptions(time=1990 + np.arange(40) / 12, events={"a": [1991]})),
    load(TABLE, ReadOptions(value="kind", inputs=["size", "colour"])),
]


@pytest.mark.parametrize("data", SAVED)
def test_saving(data):
    text = json.dumps(data.to_dict(), allow_nan=False)
    for copy in (Dataset.from_dict(json.loads(text)), pickle.loads(pickle.dumps(data))):
        np.testing.assert_array_equal(copy.x, data.x)
        pd.testing.assert_frame_equal(copy.to_frame(), data.to_frame())
        assert copy.reading == data.reading
        assert data.axis is None or copy.axis.future(30).equals(data.axis.future(30))
    for key, damage in (("y", None), ("y", [1]), ("y", [None] * data.n), ("columns", 3), ("axis", {"a": 1})):
        with pytest.raises(InputError, match="damaged"):
            Dataset.from_dict(json.loads(text) | {key: damage})


def test_reference_tables_and_series_load(reference):
    values = {"epica_temperature": "dT", "vic_elec": "demand", "concrete": "compressive_strength"}
    values |= {"housing": "medv", "servo": "rise_time", "meuse": "zinc", "penguins": "species"}
    patterns = ("tsdl/[01]*.csv", "long/*.csv*", "changepoints/*.csv", "tabular/*.csv*")
    for path in (path for pattern in patterns for path in (reference / "data").glob(pattern)):
        frame, name = pd.read_csv(path), path.name.split(".")[0]
        value = "deaths" if "deaths" in frame else values.get(name)
        inputs = [c for c in frame if c != (value or "y")] if path.parent.name == "tabular" else ()
        data = load(path, ReadOptions(value=value, inputs=inputs))
        assert sorted(data.to_frame().iloc[:, int(not inputs)]) == sorted(frame[data.value_name].dropna()), (
            name
        )
    series = load_many(reference / "data/forecasting/m3_monthly.csv.gz", ReadOptions(id="unique_id"))
    assert sum(data.n for _, data in series) == 83_738


def test_later_tables_of_many_series_give_each_its_own_rows():
    shops = {"a": FRAME.assign(price=Y), "b": FRAME.assign(sales=-Y, price=2 * Y)}
    table = pd.concat(shops, names=["shop", None]).reset_index(0)
    past, later = table[table.ds < DAYS[30]], table[table.ds >= DAYS[30]]
    options = ReadOptions(id="shop", regressors=["price"])
    chosen = load(past, ReadOptions(where=["shop=b"], regressors=["price"]))
    future = future_by_id(later, options)
    for data in (chosen, dict(load_many(past, options))["b"]):
        assert data.extended(later).y.tolist() == (-Y).tolist()
        for given in (later, pickle.loads(pickle.dumps(future("b")))):
            assert data.design(DAYS[30:], given)[:, 1].tolist() == (2 * Y[30:]).tolist()
        with pytest.raises(InputError, match="No row has 'b'"):
            data.extended(later[later.shop == "a"])
    assert future("c") is None


def test_an_update_adds_dates_to_known_events():
    data = load(FRAME[:30], ReadOptions(events={"fair": DAYS[:1]}))
    both = data.extended(FRAME[30:], ReadOptions(events={"fair": DAYS[[5, 35]]}))
    assert np.flatnonzero(both.x[:, 1]).tolist() == [0, 5, 35] and data.x[:, 1].sum() == 1
    with pytest.raises(InputError, match="no event 'strike'"):
        data.extended(FRAME[30:], ReadOptions(events={"strike": DAYS[:1]}))


def test_a_column_that_picks_the_series_is_not_the_value():
    frame = pd.DataFrame({"store": [7] * 8 + [9] * 8, "ds": [*range(2001, 2009)] * 2, "sold": range(16)})
    assert load(frame, ReadOptions(where={"store": 9})).y.tolist() == list(range(8, 16))


def test_a_revised_history_with_no_times_is_not_appended():
    y = np.random.default_rng(0).normal(size=33)
    old = load(y[:30], ReadOptions())
    y[29] += 1
    assert old.extended(y).y.tolist() == y.tolist()
    sparse = np.r_[np.zeros(54), 1:7]
    assert load(sparse, ReadOptions()).extended(np.zeros(60)).n == 120


def test_overlapping_exports_read_as_one_but_real_repeats_are_kept():
    frame = pd.DataFrame({"ds": pd.date_range("2024-01-01", periods=20), "y": np.arange(20.0) ** 2})
    pasted = pd.concat([frame[:14], frame[8:]], ignore_index=True)
    data = load(pasted, ReadOptions())
    assert data.y.tolist() == frame.y.tolist()
    assert data.reading.left_out == {"with the same time and value as another": 6}
    pasted.loc[15, "y"] += 1
    assert load(pasted, ReadOptions()).n == 26
