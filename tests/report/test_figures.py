import csv
import io
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib import dates, pyplot
from series import monthly, noise, shop

import autokernel as ak
from autokernel.data import load
from autokernel.report.plots import HALF, WIDE, svg
from autokernel.report.strokes import Strokes, envelope

CYCLE = "Lin + Per(period=fixed(365.25)) + WN"


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


def lines(ax):
    return {line.get_label(): line for line in ax.lines}


def test_plot_shows_the_data_and_the_forecast_at_their_dates():
    frame, before = monthly(), dict(matplotlib.rcParams)
    result = ak.fit(frame, kernel=CYCLE)
    drawn, forecast = lines(result.plot(6).axes[0]), result.forecast(6)
    assert drawn["Data"].get_xydata() == pytest.approx(np.c_[dates.date2num(frame["ds"]), frame["y"]])
    assert drawn["Forecast"].get_xydata() == pytest.approx(
        np.c_[dates.date2num(forecast["ds"]), forecast["yhat"]]
    )
    assert matplotlib.rcParams["svg.fonttype"] == before["svg.fonttype"]


def test_plot_components_has_a_panel_for_each():
    result = ak.fit(monthly(), kernel=CYCLE)
    panels = result.plot_components().axes
    assert [ax.get_title("left") for ax in panels] == ["Trend", "Yearly cycle", "Noise"]
    assert panels[1].lines[0].get_ydata() == pytest.approx(result.decompose()["yearly cycle"].to_numpy())


@pytest.mark.parametrize(
    ("freq", "start", "period", "is_peak", "tick"),
    [
        ("ME", "2001-05-31", 365.25, lambda t: t.month == 10, "O"),
        ("D", "2021-03-04", 7, lambda t: t.day_of_week == 5, "Sat"),
        ("h", "2021-03-04 07:00", 1, lambda t: t.hour == 18, "18:00"),
    ],
)
def test_one_period_peaks_at_the_right_label(freq, start, period, is_peak, tick):
    times = pd.date_range(start, periods=96, freq=freq)
    kernel = f"Per(period=fixed({period}), lengthscale=0.3) + WN"
    plot = ak.fit(5 * is_peak(times) + noise(96, 0.1), time=times, kernel=kernel).page().sections[1].plots[1]
    plot.draw(ax := pyplot.figure().add_subplot())
    x, y = ax.lines[0].get_data()
    nearest = np.abs(ax.get_xticks() - x[y.argmax()])
    assert ax.get_xticklabels()[nearest.argmin()].get_text() == tick and nearest.min() < 0.01


def test_uneven_data_is_folded_with_its_error_bars():
    t = np.sort(np.random.default_rng(0).uniform(0, 500, 80))
    y = np.sin(2 * np.pi * t / 1.7) + noise(80, 0.1)
    result = ak.fit(y, time=t, error=np.full(80, 0.1), kernel="Per(period=fixed(1.7))")
    result.page().sections[1].plots[1].draw(ax := pyplot.figure().add_subplot())
    bars, dots = ax.lines[:2]
    assert dots.get_xdata() == pytest.approx((t - t[0]) / 1.7 % 1, abs=1e-5)
    assert bars.get_ydata()[1::3] - bars.get_ydata()[::3] == pytest.approx(0.2)


def test_odd_names_stay_text_in_figures_files_and_csv(tmp_path):
    names = {"sales": "$a_b^$", "price": "=1+1"}
    frame = shop(40).rename(columns=names).assign(**{"../<b>\x01売上": noise(40)})
    result = ak.fit(frame, kernel="WN", value="$a_b^$", regressors=["=1+1", "../<b>\x01売上"])
    written = result.page().save_figures(tmp_path / "figures")
    assert sorted(tmp_path.rglob("*.*")) == sorted(set(written)) == sorted(written)
    assert all(path.read_bytes().startswith(b"%PDF") for path in written[::2])
    texts = {text for path in written[1::2] for text in ElementTree.parse(path).getroot().itertext()}
    assert {"$a_b^$", "=1+1", "../<b> 売上"} <= texts
    assert "'=1+1" in next(csv.reader(io.StringIO(result.explanation.components_csv())))


def test_a_page_picture_keeps_its_text_and_every_dot():
    frame = monthly().rename(columns={"y": 'x="1.23456" L 2'})
    root = ElementTree.fromstring(svg(ak.fit(frame, kernel=CYCLE).page().plots["overview"], HALF))
    assert 'x="1.23456" L 2' in root.itertext()
    assert 60 in [len(group.findall("{*}use")) for group in root.iter()]


def test_an_envelope_keeps_every_extreme_and_every_gap():
    x = np.r_[np.arange(5000.0), np.arange(8000.0, 8050), np.arange(9000.0, 10_000)]
    y = noise(len(x))
    at, low, high = envelope(x, y, y, 100.0)
    assert (np.nanmin(low), np.nanmax(high)) == (y.min(), y.max())
    assert np.isnan(high[(at > 5100) & (at < 7900)]).all()
    assert high[(at >= 8000) & (at <= 8100)].tolist() == [y[5000:5050].max()] * 2


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("width", [HALF, WIDE])
def test_any_span_of_dates_gets_a_few_ticks(width):
    ax = pyplot.figure(figsize=(width, 2)).add_subplot()
    Strokes(ax, load(monthly()).axis)
    for days in np.geomspace(1e-4, 1e5, 300):
        ax.set_xlim(18_000.3, 18_000.3 + days)
        ticks = ax.get_xticks()
        assert 1 <= np.sum((ticks >= 18_000.3) & (ticks <= 18_000.3 + days)) <= 1.7 * width
