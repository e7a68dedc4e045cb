from datetime import date

import pandas as pd
import pytest

from mcnet.errors import InputError
from mcnet.tables.own import read_own_table, write_table
from mcnet.tables.spreadsheets import read_table


def table(tmp_path, text, encoding="utf-8"):
    (tmp_path / "table.csv").write_bytes(text.encode(encoding))
    return read_table(tmp_path / "table.csv")


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("participant_id,age\n007,71.5\n010,n/a\n", "utf-8"),
        ("participant_id\tage\r\n007\t71.5\r\n010\t\r\n", "utf-16"),
        ("Participant ID;AGE\n007;71,5\n010;NA\n", "utf-8-sig"),
        ('Export, 2024\n\nparticipant_id , age\n\n" 007", 71.5 \n,\n010\n', "utf-8"),
    ],
)
def test_spellings_of_one_table(tmp_path, text, encoding):
    found = table(tmp_path, text, encoding)
    assert list(found.cells[found.need(["participant_id"])]) == ["007", "010"]
    assert list(found.numbers(found.need(["age"])).fillna(-1)) == [71.5, -1]


def test_a_workbook(tmp_path):
    frame = pd.DataFrame({"ID": ["007"], "date": [pd.Timestamp("2012-04-03")], "age": [71.5]})
    frame.to_excel(tmp_path / "t.xlsx", index=False, startrow=2)
    found = read_table(tmp_path / "t.xlsx")
    assert found.cells["ID"].item() == "007"
    assert list(found.dates("date").values()) == [date(2012, 4, 3)]


@pytest.mark.parametrize(
    "days", [("2012-04-03", "2012-04-25"), ("03/04/2012", "25/04/2012"), ("4/3/12", "4/25/12"),
             ("3 Apr 2012", "April 25, 2012"), ("03.04.2012", "25.04.2012")]
)  # fmt: skip
def test_date_spellings(tmp_path, days):
    dates = table(tmp_path, f"id;date\na;{days[0]}\nb;{days[1]}\n").dates("date")
    assert [dates[day] for day in days] == [date(2012, 4, 3), date(2012, 4, 25)]


def test_what_is_ambiguous_names_its_line(tmp_path):
    with pytest.raises(InputError, match=r"line 2.*day or the month"):
        table(tmp_path, "id,date\na,03/04/2012\nb,05/06/2012\n").dates("date")
    with pytest.raises(InputError, match=r"line 2.*decimals or thousands"):
        table(tmp_path, "id;volume\na;1,234\n").numbers("volume")
    with pytest.raises(InputError, match=r"line 3.*'old'"):
        table(tmp_path, "id,age\na,70\nb,old\n").numbers("age")


@pytest.mark.parametrize(
    ("site", "encoding"),
    [
        ("Zürich", "cp1252"),
        ("Vië Mäbä-Diçföfü", "utf-8"),
        ("笺疾惮崔", "utf-8"),
    ],
)
def test_a_name_keeps_its_letters(tmp_path, site, encoding):
    assert table(tmp_path, f"id,site\n01,{site}\n", encoding).cells["site"].item() == site


def test_a_formula_stays_text_and_comes_back_as_it_was(tmp_path):
    texts = ["=1+1", "@A1", "+cmd|x", "-2+3", "-4", "-1.5e-3", "'t Gooi"]
    write_table(pd.DataFrame({"id": "a", "site": texts, "=x": 1}), tmp_path / "t.tsv")
    cells = (tmp_path / "t.tsv").read_text().replace("\n", "\t").split("\t")
    assert [cell for cell in cells if cell.startswith(tuple("=+-@"))] == ["-4", "-1.5e-3"]
    for again in (read_own_table(tmp_path / "t.tsv"), read_table(tmp_path / "t.tsv").cells):
        assert list(again["site"]) == texts and "=x" in again
