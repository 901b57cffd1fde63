"""What one cell looks like: a gap, a number, a date, a time of day or a word."""

import datetime
import re
import unicodedata
from collections import Counter
from functools import lru_cache
from numbers import Number
from typing import Any

import numpy as np
import pandas as pd

from autokernel.arrays import Ints

TEXT = pd.StringDtype("pyarrow")
GAP = re.compile(r"[-–—.:*?_/…#]*|n/?a|n\.a\.?|nan|nat|null|missing|<na>|#n/a|#\S+[!?]", re.I)
CURRENCY = r"(?:[A-Z]{0,2}[$€£¥₹₩₽₺₪]|(?:USD|EUR|GBP|CHF|JPY|CAD|AUD|INR|CNY|SEK|NOK|DKK|kr\.?|Rs\.?))"
NUMBER = re.compile(
    rf"(?P<bound>[<>≤≥]=?)? ?(?P<before>[-+(]?) ?(?P<prefix>{CURRENCY})? ?(?P<sign>[-+(]?)"
    r"(?P<digits>\d(?:[\d.,]|[ '’](?=\d{3}))*|[.,]\d+)(?P<power>[eE][-+]?\d+)?(?P<after>[-)]?)"
    r" ?(?P<suffix>[%‰$€£¥₹₽₺]|°?[^\W\d]{1,4}(?:/[^\W\d]{1,3})?|°)?(?P<close>\)?)\**"
)
ZONE_HOURS = {
    "z": 0, "utc": 0, "gmt": 0, "wet": 0, "west": 1, "bst": 1, "ist": 1, "cet": 1, "cest": 2, "mez": 1,
    "mesz": 2, "eet": 2, "eest": 3, "sast": 2, "msk": 3, "hkt": 8, "sgt": 8, "awst": 8, "jst": 9, "kst": 9,
    "acst": 9.5, "acdt": 10.5, "aest": 10, "aedt": 11, "nzst": 12, "nzdt": 13, "ast": -4, "adt": -3,
    "est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7, "akst": -9,
    "akdt": -8, "hst": -10,
}  # fmt: skip
CLOCK = (
    r"(?P<hour>\d{1,2})(?::(?P<minute>\d\d)(?::(?P<second>\d\d(?:[.,]\d+)?))?\s?(?P<half>[ap]\.?m\.?)?"
    rf"|\s?(?P<bare_half>[ap]m))\s?(?P<zone>{'|'.join(ZONE_HOURS)})?\s?(?P<offset>[-+]\d\d(?::?\d\d)?)?"
)
STAMP = rf"(?i)^(?P<date>.*?)(?:(?:^|[t\s,_]+){CLOCK})?$"
_MOMENT = r"\d{1,4}[-./]\d\d?[-./]\d{2,4}(?:[ T]\d\d:\d\d(?::\d\d)?)?"
# Other ways to write a time, each with what turns it into a STAMP. Python and Arrow both read these patterns.
RESTAMPS = (
    (r"^(.*[-+]\d{4}) \(.*\)$", r"\1"),  # JavaScript, which names the zone too
    (r"^\[?(\d\d/\w{3}/\d{4}):([^\]]*)\]?$", r"\1 \2"),  # Web servers' logs
    (r"^(.*\d) (\d\d:\d\d:\d\d(?: \S+)?) (\d{4})$", r"\1 \3 \2"),  # Unix, with the year last
    (rf"^({_MOMENT})(?: - | to |/){_MOMENT}$", r"\1"),  # A span, which is named by its start
)

_MONTHS = (
    "january januar janvier enero janeiro gennaio januari jänner styczeń stycznia январь января ocak",
    "february februar février febrero fevereiro febbraio februari luty lutego февраль февраля şubat",
    "march märz mrz mars marzo março maart mrt marts marzec marca март марта mart",
    "april avril abril aprile kwiecień kwietnia апрель апреля nisan",
    "may mai mayo maio maggio mei maj maja май мая mayıs",
    "june juni juin junio junho giugno czerwiec czerwca июнь июня haziran",
    "july juli juillet julio julho luglio lipiec lipca июль июля temmuz",
    "august août agosto augustus augusti sierpień sierpnia август августа ağustos",
    "september septembre septiembre setembro settembre wrzesień września сентябрь сентября eylül",
    "october oktober octobre octubre outubro ottobre październik października октябрь октября ekim",
    "november novembre noviembre novembro listopad listopada ноябрь ноября kasım",
    "december dezember décembre diciembre dezembro dicembre desember grudzień grudnia декабрь декабря aralık",
)
_FILLER = re.compile(
    r"(mon|tues?|wed(nes)?|thu(rs?)?|fri|sat(ur)?|sun)(day)?|st|nd|rd|th|of|de|m|fy|yr|[年月日년월일г]"
)
_MARKERS = {"q": "q", "qtr": "q", "quarter": "q", "t": "q", "w": "w", "week": "w", "h": "h", "s": "h"}
# For each run of tokens, what its numbers may mean. Y is a four-digit year and y a two-digit one.
SHAPES = {
    "Ynn": ("Ymd",), "nnY": ("dmY", "mdY"), "nnn": ("dmy", "mdy", "ymd"),
    "nbY": ("dmY",), "bnY": ("mdY",), "Ybn": ("Ymd",), "nbn": ("dmy", "ymd"), "bnn": ("mdy",),
    "Yn": ("Ym",), "nY": ("mY",), "bY": ("mY",), "Yb": ("Ym",), "bn": ("my",), "nb": ("ym",),
    "Yq": ("Yq",), "qY": ("qY",), "qn": ("qy",), "nq": ("yq",),
    "Yh": ("Yh",), "hY": ("hY",), "Yw": ("Yw",), "wY": ("wY",), "Y": ("Y",), "YY": ("Y-",),
}  # fmt: skip


def plain(word: str) -> str:
    """Lower case with no accents."""
    return "".join(c for c in unicodedata.normalize("NFKD", word.casefold()) if not unicodedata.combining(c))


@lru_cache(maxsize=4096)
def month_number(word: str) -> int | None:
    start = plain(word).rstrip(".")
    found = [number for number, names in enumerate(_MONTHS, 1) if f" {start}" in f" {plain(names)}"]
    return found[0] if len(found) == 1 and len(start) >= 3 and " " not in start else None


def date_tokens(text: str) -> tuple[str, list[int]]:
    """The shape of a date, as a key of SHAPES or "" if it is none, and its numbers."""
    shape, numbers, marker = "", [], ""
    text = re.sub(r"^([1-4])q", r"q\1 ", re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", text.casefold()))
    for token in re.findall(r"\d+|[^\W\d_]+", text[:60]):
        if token.isdecimal():
            shape += (marker or "n") if len(token) <= 2 else "Y" if len(token) == 4 and not marker else "?"
            numbers.append(int(token))
            marker = ""
        elif token in _MARKERS:
            marker = _MARKERS[token]
        elif _FILLER.fullmatch(token):
            continue
        elif month := month_number(token):
            shape += "b"
            numbers.append(month)
        else:
            return "", []
    return (shape, numbers) if shape in SHAPES and not marker else ("", [])


def tidy(text: str) -> str:
    """One spelling for the many widths of digit, space and minus sign."""
    if not text.isascii():
        text = re.sub("[⁰¹²³⁴-⁹]+", "*", text)  # A footnote mark must not turn into a digit.
        text = re.sub("[\u200b-\u200f\ufeff]", "", re.sub("[−–‐‑]", "-", unicodedata.normalize("NFKC", text)))
    return text.strip().removeprefix("'")


def cell_kind(cell: Any) -> str:
    if not isinstance(cell, str):
        if pd.api.types.is_scalar(cell) and pd.isna(cell):
            return "gap"
        if isinstance(cell, datetime.date | np.datetime64 | pd.Period):
            return "date"
        return (
            "clock" if isinstance(cell, datetime.time) else "number" if isinstance(cell, Number) else "word"
        )
    text = tidy(cell)
    if GAP.fullmatch(text):
        return "gap"
    for pattern, standard in RESTAMPS if 16 < len(text) < 100 else ():
        text = re.sub(pattern, standard, text)
    if len(text) > 60:
        return "word"
    number = NUMBER.fullmatch(text)
    # These look like a number with a unit or with thousands: 3 Mar, 3. Mar, 2024年, 3pm, 1.3.2024.
    if number and not re.fullmatch(r"\d+\.? ?[^\W\d]+|\d+\.\d\d?\.\d.*", text):
        return "number"
    stamp = re.match(STAMP, text)
    if stamp and not stamp["date"]:
        return "clock"
    shape = date_tokens(stamp["date"])[0] if stamp else ""
    if shape and (shape != "Y" or re.match(r"(?i)fy|yr|\d{4}[年년]", text)):
        return "date"
    return "number" if number or text.lstrip("+-").casefold() in ("inf", "infinity", "∞") else "word"


def commonest_kind(kinds: list[str]) -> str:
    counts = Counter(kind for kind in kinds if kind != "gap")
    return max(("date", "number", "clock", "word"), key=counts.__getitem__) if counts else "gap"


def spread(count: int, size: int = 40) -> Ints:
    """Positions from all along `count` rows."""
    return np.linspace(0, count - 1, min(size, count)).astype(np.int64)


def sample(column: pd.Series, size: int = 40) -> list[Any]:
    return column.iloc[spread(len(column), size)].tolist()


def column_kind(column: pd.Series) -> str:
    if column.dtype.kind in "iufbm":
        return "number" if pd.notna(column.array).any() else "gap"
    if column.dtype.kind == "M":
        return "date"
    kind = commonest_kind([cell_kind(cell) for cell in sample(column)])
    if kind == "gap":  # A sparse column can hide from the sample.
        kind = commonest_kind([cell_kind(cell) for cell in sample(as_text(column).drop_duplicates())])
    return kind


def as_text(column: pd.Series) -> pd.Series:
    """Cells as trimmed text, with "" for none and no ".0" on whole numbers."""
    text = column.astype(TEXT).fillna("").str.strip()
    stored_as_numbers = column.dtype.kind == "f" or column.dtype == object
    return text.str.replace(r"^(-?\d+)\.0$", r"\1", regex=True) if stored_as_numbers else text
