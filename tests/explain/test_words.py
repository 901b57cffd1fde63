import numpy as np
import pytest

from autokernel.explain.trends import turning_points
from autokernel.explain.voice import at
from autokernel.explain.words import figure, heading, join, percent, rounded_to, strength


@pytest.mark.parametrize(
    ("got", "expected"),
    [
        (rounded_to(1097.4, 24), "1,100"),
        (rounded_to(1.634e13, 2e11), "16.3 trillion"),
        (rounded_to(-5.04e11, 1e10), "-500 billion"),
        (rounded_to(1_234_567_890, 100), "1,234,567,900"),
        (rounded_to(11.02, 0.13), "11.0"),
        (rounded_to(-0.004, 0.1), "0"),
        (rounded_to(1e9 + 12.34, 0.5), "1,000,000,012.3"),
        (rounded_to(3.14159e-9, 1e-11), "3.14e-09"),
        (figure(247.8), "250"),
        (figure(247.8, sd=130), "200"),
        (figure(0.04, sd=5), "0.04"),
        (figure(2.999), "3"),
        (percent(0.1234), "12%"),
        (percent(0.996), "99.6%"),
        (percent(0.96, sd=0.2), "96%"),
        (percent(0.99999), "over 99.9%"),
        (join("abc"), "a, b and c"),
        (join("abcdef", most=2), "a, b and 4 more"),
        (heading("pH level"), "pH level"),
        (heading("daily sales"), "Daily sales"),
        ([strength(bic) for bic in (-1, 1, 4, 8, 11)], ["none", "weak", "moderate", "strong", "very strong"]),
    ],
)
def test_wording(got, expected):
    assert got == expected


@pytest.mark.parametrize(
    "phrase",
    [
        "in 1899",
        "in July",
        "in March 1974",
        "on 3 May 2020",
        "on Monday",
        "at 08:00",
        "at 08:00 on 3 May 2020",
        "at time 12.5",
        "at day 40",
    ],
)
def test_a_time_takes_its_preposition(phrase):
    assert at(phrase[3:]) == phrase


def test_an_hour_of_a_weekday():
    assert at("Friday 19:30") == "on Friday at 19:30"


@pytest.mark.parametrize("seed", range(30))
def test_turning_points_alternate_and_are_extremes(seed):
    values = np.random.default_rng(seed).normal(size=200).cumsum()
    turns = turning_points(values)
    moves = np.diff(values[turns])
    assert np.all(moves[1:] * moves[:-1] < 0)
    for before, turn, after in zip(turns, turns[1:], turns[2:], strict=False):
        assert values[turn] in (values[before : after + 1].min(), values[before : after + 1].max())
