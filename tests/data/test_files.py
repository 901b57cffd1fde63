"""Layouts and formats: each file holds the same few values, or is refused with its cause."""

import gzip
import io
import json
import sys

import numpy as np
import pandas as pd
import pytest

from autokernel.data import EXAMPLES, ReadOptions, example_path, load, options, rows_csv, sources
from autokernel.errors import InputError

CLEAN = "ds,y\n2021-01-01,1.5\n2021-02-01,20\n2021-03-01,-3\n2021-04-01,4.25\n"
BODY = CLEAN.removeprefix("ds,y\n")
FRAME = pd.read_csv(io.StringIO(CLEAN))

SAME = {
    "no header": BODY,
    "titles": 'Sales report 2021\nExported,2021-05-01\nRows,4\n\n"Note: a, b, c"\n' + CLEAN,
    "a lone date above": "2021-05-01\n" + CLEAN,
    "a time of day above": "16:35:36\nSource: the shop\n" + CLEAN,
    "a lone year above": "2021\n\n" + CLEAN,
    "notes below": CLEAN + "\nTotal,22.75\nSource: the shop, May 2021, page 3\n",
    "unlabelled total": CLEAN + ",22.75\n",
    "comments": "# made in 2021, by hand\n" + CLEAN.replace("2021-03", "# 2021-02-15,99\n2021-03"),
    "commented header": "# ds,y\n" + BODY,
    "units": "ds,y\n(date),(kg)\n" + BODY,
    "three header rows": "Price,y,z\nTicker,A,A\nDate,,\n" + BODY,
    "markdown": "| ds | y |\n|---|---|\n"
    + "".join(f"| {line.replace(',', ' | ')} |\n" for line in BODY.split()),
    "group names": ",Figures\n" + CLEAN,
    "repeated header": CLEAN.replace("2021-03", "ds,y\n2021-03"),
    "empty rows and columns": "".join(f",{line},,\n,,,,\n" for line in CLEAN.split()),
    "newest first": "ds,y\n" + "\n".join(reversed(BODY.split())),
    "semicolons": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", " | "),
    "spaces": CLEAN.replace(",", "    ").replace("\n", " \n  "),
    "spaces before quotes": 'ds, y\nJan 2021, "1,5"\nFeb 2021, "20"\nMar 2021, "-3"\nApr 2021, "4,25"\n',
    "old line ends": CLEAN.replace("\n", "\r"),
    "row numbers": FRAME.set_axis(["month", "sales"], axis=1).to_csv(),
    "notes with line breaks": FRAME.assign(note=["a\nb, c", "", "x", ""]).to_csv(index=False),
    "year and month": "Year,Month,v\n2021,1,1.5\n2021,2,20\n2021,3,-3\n2021,4,4.25\n2021,13,22.75\n",
    "year written once": "Jahr;Monat;v\n2021;Januar;1,5\n;Februar;20\n;März;-3\n;April;4,25\n",
    "year and month beside a fixed date": "year,month,v,saved\n"
    + "".join(f"2021,{m},{v},2021-05-02\n" for m, v in enumerate(FRAME.y, 1)),
    "unnamed year and month": "2021 1 1.5\n2021 2 20\n2021 3 -3\n2021 4 4.25\n",
    "year by month": "Year,Jan,Feb,Mar,Apr,May,Jun,Total\n2021,1.5,20,-3,4.25,,,22.75\n",
    "month by year": "Month,2019,2020,2021\nJan,,,1.5\nFeb,,,20\nMar,,,-3\nApr,,,4.25\n",
    "dates as columns": "shop,2021-01,2021-02,2021-03,2021-04\nA,1.5,20,-3,4.25\n",
    "stacked": "2020,7\n2021,8\n2021 Q1,9\n2021 JAN,1.5\n2021 FEB,20\n2021 MAR,-3\n2021 APR,4.25\n",
    "records": FRAME.to_json(orient="records"),
    "lines": FRAME.to_json(orient="records", lines=True),
    "columns": FRAME.to_json(),
    "split": FRAME.to_json(orient="split"),
    "index": FRAME.to_json(orient="index"),
    "schema": FRAME.to_json(orient="table"),
    "rows": FRAME.to_json(orient="values"),
    "lists": json.dumps(FRAME.to_dict("list")),
    "mapping": FRAME.set_index("ds").y.to_json(),
    "wrapped": json.dumps({"count": 4, "meta": {"a": 1}, "result": {"rows": FRAME.to_dict("records")}}),
    "gzip": gzip.compress(CLEAN.encode()),
    "utf-16": CLEAN.encode("utf-16"),
    "byte-order mark": BODY.encode("utf-8-sig"),
    "parquet": FRAME.assign(ds=pd.to_datetime(FRAME.ds)).set_index("ds").to_parquet(),
}


@pytest.mark.parametrize("name", SAME)
def test_gives_the_clean_rows(read, name):
    assert rows_csv(read(SAME[name])) == CLEAN


REFUSED = {
    "": "no data",
    "date,sales\n": "no rows",
    "a,b\nx,y\nz,w\n": "no rows of numbers",
    "year,sales\n2001,\n2002,\n2003,\n": "no column of numbers",
    "date,a,b\n2021-01-01,1,2\n2021-01-02,2,4\n": "'a', 'b'. Add --value",
    "start,end,y\n2021-01-01,2021-01-05,2\n2021-01-02,2021-01-09,4\n": "'start', 'end'. Add --time",
    "a,b\n3,1\n1,2\n2,9\n": "Add --time",
    "when,y\nweek 3 of 21,1\nweek 4 of 21,2\n": "--date-format",
    CLEAN.replace("20\n", "1,234\n"): "Row 3 has more cells",
    CLEAN.replace("20\n", "inf\n"): "Row 3 has 'inf'",
    CLEAN.replace("20\n", "about 20\n"): "Row 3 has 'about 20'",
    CLEAN.replace("02-01", "02-30"): "Row 3 has '2021-02-30'",
    CLEAN.replace("2021-03-01", "01/03/2021"): "Row 4 has '01/03/2021'",
    'ds,y,n\n2021-01-01,1,a\n2021-01-02,2,"b\n2021-01-03,3,c\n2021-01-04,4,d\n': "quote",
    'ds,y,n\n2021-01-01,1,"a\n2021-01-02,2,b\n2021-01-03,3,c"\n2021-01-04,4,d\n': "quote",
    "ds,y,s\n2021-01-01,1,a\n2021-01-01,2,b\n2021-01-02,3,a\n2021-01-02,4,b\n": "--where 's=a'",
    "ds,y,s\n2021-01-01,1,7\n2021-01-01,2,8\n2021-01-02,3,7\n2021-01-02,4,8\n": "--where 's=7'",
    "Year,Jul,Aug,Sep,Oct,Nov,Dec,Jan\n2020,1,2,3,4,5,6,7\n2021,1,2,3,4,5,6,7\n": "year of each",
    CLEAN + "\nds,price\n2022-01-01,7\n2022-02-01,8\n": "Another table starts at row 7",
    "Shop A\n" + CLEAN + "\nShop B\n" + CLEAN: "Another table starts at row 10",
    CLEAN + "2021-05-01 (prov.),7\n": "Row 6 has",
    "ds,y,note\n2021-01-01,900,\n2021-01-02,1,200,\n2021-01-03,950,\n": "Row 3 has more cells",
    "ds,y,note\n2021-01-01,1,900,a\n2021-01-02,1,200,b\n": "more cells",
    "year a b\n2000 1 5\n2001   6\n2002 3 7\n2003 4 8\n": "Row 3 is short",
    "Year Mean temp Rain\n2000 1 5\n2001 2 6\n2002 3 7\n": "'column 2', 'column 3'. Add --value",
    "sales\n1,200\n1,350\n1,980\n": "--decimal",
    "date,y\n30012021,1\n31012021,2\n01022021,3\n": "may be dates",
    "date;y\n30.01;1\n31.01;2\n01.02;3\n": "may be dates",
    "time,y\n23:00:00,1\n00:00:00,2\n": "no dates",
    '{"a": [1, 2': "JSON",
    "[]": "no rows",
    b"\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR\x00\x81\x8d": "UTF-8",
    b"PK\x03\x04 not a workbook": "workbook",
    gzip.compress(CLEAN.encode())[:-9]: "Cannot read",
}


@pytest.mark.parametrize("content", REFUSED, ids=range(len(REFUSED)))
def test_refusal_is_one_line_that_names_the_cause(read, content):
    with pytest.raises(InputError) as error:
        read(content)
    assert REFUSED[content] in str(error.value) and "\n" not in str(error.value)


@pytest.mark.parametrize("name", ["Umsätze €", "preço", "Température (°C)"])
@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
def test_names_and_currency_survive_decoding(read, name, encoding):
    data = read(f"date;{name}\n2021-01-01;1\xa0234,5 £\n2021-01-02;7 £\n".encode(encoding))
    assert (data.value_name, data.value_unit, data.y.tolist()) == (name, "£", [1234.5, 7])


@pytest.mark.parametrize(("name", "encoding"), [("sprzedaż", "cp1250"), ("Продажи", "cp1251")])
def test_values_survive_other_code_pages(read, name, encoding):
    assert rows_csv(read(CLEAN.replace("y", name).encode(encoding))) == CLEAN


def test_a_lone_column_keeps_the_place_of_its_gaps(read):
    data = read("sales\n12,5\n9,75\n\n11\n14,5\n")
    assert (data.x[:, 0].tolist(), data.y.tolist()) == ([0, 1, 3, 4], [12.5, 9.75, 11, 14.5])
    assert read("Sales\n1990,5\n1991,7\n1992,6\n").y.tolist() == [5, 7, 6]


def test_row_numbers_and_elapsed_time(read):
    assert rows_csv(read('"","x"\n"1",2.5\n"2",3.5\n')) == "ds,y\n1,2.5\n2,3.5\n"
    assert rows_csv(read("clock,v\n00:00:59,1\n00:01:01,2\n")) == "ds,y\n59,1\n61,2\n"


def test_years_as_columns_with_where(read):
    text = "Source,Bank\n\nCountry,Code,2000,2001,2002,\nPeru,PE,1,2,3,\nNamibia,NA,4,,6,\n"
    assert rows_csv(read(text, where=["Code=NA"])) == "ds,y\n2000,4\n2002,6\n"
    with pytest.raises(InputError, match="No row has 'Chad' in 'Country'. It holds 'Peru', 'Namibia'"):
        read(text, where={"Country": "Chad"})


def test_every_row_left_out_is_counted(read):
    data = read(CLEAN + "2021-05-01,\n2021-06-01,n/a\n2021-07-01,-999\n,5\n2021-08-01,closed\n2021-09-01,2\n")
    assert data.n == 5 and sorted(data.reading.left_out.values()) == [1, 1, 3]
    assert "'closed'" in " ".join(data.reading.lines())


def test_workbook_sheets(read):
    def book(**sheets):
        with pd.ExcelWriter(out := io.BytesIO()) as writer:
            for name, frame in sheets.items():
                frame.to_excel(writer, sheet_name=name, index=False, startrow=2, startcol=1)
        return out.getvalue()

    dated = FRAME.assign(ds=pd.to_datetime(FRAME.ds))
    notes = pd.DataFrame({"About": ["Made by hand", "Updated", 2021]})
    assert rows_csv(read(book(Notes=notes, Data=dated, Empty=pd.DataFrame()))) == CLEAN
    two = book(A=dated.assign(y=[1.125, 2.125, 3.125, 4.125]), B=dated)
    assert rows_csv(read(two, sheet="b")) == rows_csv(read(two, sheet=2)) == CLEAN
    assert read(two, sheet="A").y[0] == 1.125
    with pytest.raises(InputError, match="'A', 'B'. Add --sheet"):
        read(two)


def test_standard_input_and_missing_file(monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(CLEAN.encode())))
    assert rows_csv(load("-", min_rows=2)) == CLEAN
    for path in (tmp_path / "none.csv", tmp_path):
        with pytest.raises(InputError, match="Cannot read"):
            load(path)


def test_limits(read, monkeypatch):
    monkeypatch.setattr(sources, "MAX_BYTES", 10_000)
    with pytest.raises(InputError, match="limit"):
        read(gzip.compress(b"1\n" * 100_000))
    monkeypatch.setattr(options, "MAX_ROWS", 3)
    for attempt in (lambda: read(CLEAN), lambda: load(np.ones(9))):
        with pytest.raises(InputError, match="rows, and the limit is 3"):
            attempt()


def test_examples():
    series = set(EXAMPLES) - {"penguins"}
    found = {name: (data.n, data.y[0]) for name in series if (data := load(example_path(name)))}
    assert found == {"airline": (144, 112), "co2": (521, 316.1), "nile": (100, 1120), "sunspots": (309, 5)}


def test_downloaded_files(reference):
    folder = reference / "data" / "wild"
    for row in pd.read_csv(folder / "expected.csv", keep_default_na=False).itertuples():
        try:
            data = load(folder / row.file)
        except InputError as error:
            assert "Add --value" in str(error) or "Add --where" in str(error)
            value = None if row.value_column.startswith("(") else row.value_column
            data = load(
                folder / row.file, ReadOptions(value=value, where=[row.selection] * ("=" in row.selection))
            )
        ends = [str(pd.Timestamp(str(time)).date()) for time in data.axis.index[[0, -1]]]
        assert (data.n, *ends) == (row.usable_rows, row.first_time, row.last_time), row.file
        assert (data.y[0], data.y[-1]) == (row.first_value, row.last_value), row.file


@pytest.mark.parametrize("unit", ["€", "₹"])
def test_a_short_utf8_file_full_of_symbols(tmp_path, unit):
    path = tmp_path / "prices.csv"
    path.write_text("date,v\n" + "".join(f"2020-01-0{day},{day} {unit}\n" for day in range(1, 10)), "utf-8")
    data = load(path, ReadOptions())
    assert (data.y.tolist(), data.value_unit) == (list(range(1, 10)), unit)
