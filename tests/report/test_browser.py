"""The page in real Chromium."""

import io
import shutil

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright
from series import monthly, shop

import autokernel as ak

ODD_NAMES = ["<script>alert(1)</script>", "$a_b^$", "=1+1"]


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="module")
def result():
    return ak.search(monthly(), effort="quick")


@pytest.fixture(scope="module")
def plain(result, tmp_path_factory):
    return result.report(tmp_path_factory.mktemp("plain") / "report.html", horizon=15, compare="Lin + WN")


@pytest.fixture(scope="module")
def odd(tmp_path_factory):
    value, regressor, event = ODD_NAMES
    frame = shop(60).rename(columns={"sales": value, "price": regressor})
    events = {event: frame["day"][5::20], "W" * 90: frame["day"][9::20]}
    fit = ak.fit(
        frame, kernel="Per(period=fixed(7)) + WN", value=value, regressors=[regressor], events=events
    )
    future = pd.DataFrame({regressor: np.full(7, 5.0)})
    return fit.report(tmp_path_factory.mktemp("odd") / "report.html", future=future)


def opened(browser, path, width):
    """The page, and everything that it did besides loading."""
    page, events = browser.new_page(viewport={"width": width, "height": 900}), []
    page.on("console", lambda message: events.append(message.text))
    page.on("pageerror", events.append)
    page.on("dialog", lambda dialog: (events.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda request: request.url == path.as_uri() or events.append(request.url[:80]))
    page.goto(path.as_uri())
    return page, events


@pytest.mark.parametrize("width", [390, 1200])
@pytest.mark.parametrize("name", ["plain", "odd"])
def test_it_loads_quietly_and_fits_the_screen(browser, request, name, width):
    page, events = opened(browser, request.getfixturevalue(name), width)
    assert events == []
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    images = page.evaluate("[...document.images].map(image => [image.naturalWidth, image.alt.length])")
    assert len(images) > 10
    assert all(drawn > 0 and alt > 20 for drawn, alt in images)
    links = page.evaluate(
        "[...document.querySelectorAll('nav a')].map(a => !!document.querySelector(a.hash))"
    )
    assert links == [True] * 5


def test_the_first_screen_has_the_plot_and_findings_and_no_kernel(browser, plain, result):
    page, _ = opened(browser, plain, 1200)
    findings = page.locator(".findings")
    assert findings.locator("li").all_inner_texts() == result.findings
    assert findings.bounding_box()["y"] + findings.bounding_box()["height"] < 900
    assert "WN" not in page.inner_text("#summary")


def test_the_download_is_the_forecast(browser, plain, result):
    page, _ = opened(browser, plain, 390)
    with page.expect_download() as started:
        page.click("a[download]")
    assert started.value.suggested_filename == "forecast.csv"
    table = pd.read_csv(io.BytesIO(started.value.path().read_bytes()), parse_dates=["ds"])
    pd.testing.assert_frame_equal(table, result.forecast(15), check_dtype=False)


def test_odd_names_stay_text(browser, odd):
    page, _ = opened(browser, odd, 1200)
    assert page.locator("script").count() == 0
    assert page.inner_text("h1") == ODD_NAMES[0]
    assert all(name in page.inner_text("#parts") for name in ODD_NAMES)


def test_it_prints_without_its_controls(browser, plain):
    page, _ = opened(browser, plain, 700)
    page.emulate_media(media="print")
    assert not page.is_visible("nav") and not page.is_visible("a[download]")
    assert page.evaluate("document.documentElement.scrollWidth") <= 700
