"""Reading tables as people save them, and writing ours."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
import pandas as pd
from charset_normalizer import from_path

from mcnet.errors import InputError
from mcnet.tables.dates import ORDERS, date_readings
from mcnet.tables.place import Place
from mcnet.tables.spelling import NUMBER, plain, unescaped

MAX_MEGABYTES = 200
ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # what spreadsheets save
MISSING = {"", "n/a", "na", "nan", "null", "none", "#n/a", ".", "-"}
PARTICIPANT = (
    *("participant_id", "participant", "subject_id", "subject", "ptid", "patient_id", "patient"),
    *("oasisid", "sub", "rid", "id"),
)
SESSION = ("session_id", "session", "visit_id", "visit", "viscode2", "viscode")
SUMMARIES = {"total", "grandtotal", "sum", "mean", "average", "median"}  # in place of a person
REMARKS = re.compile(r"(.*(note|comment|remark).*)?")  # or a column without a heading


@dataclass(frozen=True)
class Table:
    """A user's table as text, which can say where each cell stood."""

    path: Path
    cells: pd.DataFrame  # text, "" where missing; the index is the line in the file
    sheets: dict[int, str] = field(default_factory=dict)  # each under the lines before it
    repeated: frozenset[str] = frozenset()  # plain names that several unlike columns have
    # The rows of each sheet that was not read; None if it is hidden.
    other_sheets: dict[str, list[list[str]] | None] = field(default_factory=dict)

    def find(self, names: Iterable[str]) -> str | None:
        """Find the column that has the first of `names`, however it is spelled."""
        columns = {plain(column): column for column in self.cells}
        name = next((name for name in map(plain, names) if name in columns), "")
        if name in self.repeated:
            raise InputError(f"{self.path} has several columns named '{columns[name]}'. Keep one.")
        return columns.get(name)

    def need(self, names: Sequence[str]) -> str:
        """Find a column as `find` does, or stop."""
        if (column := self.find(names)) is None:
            raise InputError(
                f"{self.path} has no '{names[0]}' column; it has {_some(self.cells.columns)}. "
                "Add the column, or rename the one that holds it."
            )
        return column

    def where(self, line: Any) -> Place:
        """Give the file and the line, as the user would look for them."""
        offset = max((offset for offset in self.sheets if offset < line), default=0)
        return Place(str(self.path), self.sheets.get(offset, ""), int(line) - offset)

    def first_lines(self, column: str) -> dict[str, Place]:
        """List each text in the column, with where it first stands."""
        texts = self.cells[column].drop_duplicates()
        return {text: self.where(line) for line, text in texts.items() if text}

    def unread(self) -> list[tuple[Place, str]]:
        """List each sheet that was passed over, with the reason."""
        reasons = {True: "the sheet is hidden", False: "the sheet has other columns"}
        sheets = self.other_sheets.items()
        return [(Place(str(self.path), name), reasons[rows is None]) for name, rows in sheets]

    def fault(self, line: object, cause: str) -> InputError:
        """Make the error for a line."""
        return InputError(f"{self.where(line)}: {cause}")

    def numbers(self, column: str) -> pd.Series:
        """Read the column as floats, with a decimal point or a decimal comma."""
        text = self.cells[column]
        given = text.to_numpy() != ""
        try:
            values = np.array(np.where(given, text, "nan"), float)
        except ValueError:
            text = text.str.replace("−", "-").str.replace(r"(?<=\d)[\s'](?=\d{3})", "", regex=True)
            text = self._without_commas(column, text)
            values = pd.to_numeric(text, errors="coerce").to_numpy(float)
        for line in text.index[given & ~np.isfinite(values)][:1]:
            cell = self.cells[column][line]
            raise self.fault(line, f"{column} is '{cell}'. Write a number, or n/a.")
        return pd.Series(values, text.index)

    def _without_commas(self, column: str, text: pd.Series) -> pd.Series:
        grouped = r"-?[1-9]\d{0,2}(?:%s\d{3})+"
        commas = text[text.str.contains(",")]
        if commas.empty:
            return text
        if not commas.str.fullmatch(grouped % "," + r"(?:\.\d*)?").all():
            if (text.str.contains(r"\.") & ~text.str.fullmatch(grouped % r"\." + "(?:,.*)?")).any():
                cause = f"{column} mixes decimal commas and points. Use points throughout."
                raise self.fault(commas.index[0], cause)
            return text.str.replace(".", "").str.replace(",", ".")
        if not commas.str.contains(r"\.|,.*,").any():
            cause = f"{column} is '{commas.iloc[0]}', where the comma may mark decimals or "
            raise self.fault(commas.index[0], cause + "thousands. Save with decimal points.")
        return text.str.replace(",", "")

    def dates(self, column: str) -> dict[str, date]:
        """Find the date that each text in the column means. One order of its parts must fit all."""
        lines = {text: line for line, text in self.cells[column][::-1].items() if text}
        readings = {text: date_readings(text) for text in sorted(lines, key=lines.__getitem__)}
        for text in (text for text, days in readings.items() if not any(days)):
            raise self.fault(lines[text], f"{column} is '{text}'. Write a date as 2012-04-03.")
        orders = [n for n in range(len(ORDERS)) if all(days[n] for days in readings.values())]
        for text, days in readings.items():
            if len({days[order] for order in orders or range(len(ORDERS))}) > 1:
                cause = f"{column} is '{text}', and the column does not show whether the year, the "
                cause += "day or the month comes first. Write dates as 2012-04-03."
                raise self.fault(lines[text], cause)
        return {text: day for text, days in readings.items() if (day := days[orders[0]])}


def read_table(
    path: Path, key: Sequence[str] | None = PARTICIPANT, holding: Sequence[str] = ()
) -> Table:
    """Read CSV, TSV or xlsx. The header is the first row with one of the `key` names, if given.

    A workbook's visible sheets are joined. If some have a column `holding`, only those count.
    """
    if not path.is_file():
        raise InputError(f"The table {path} does not exist. Check its path.")
    if path.stat().st_size > MAX_MEGABYTES * 1e6:
        raise InputError(
            f"{path} is over {MAX_MEGABYTES} MB. Drop the columns that are not needed."
        )
    try:
        if path.suffix.lower() == ".xlsx":
            table = _read_workbook(path, key, holding)
        else:
            table = _from_rows(Table(path, pd.DataFrame()), _text_rows(path, key), key)
    except (csv.Error, BadZipFile) as error:
        raise InputError(f"{path} is damaged ({error}). Save it again as CSV or TSV.") from None
    if table is None:
        raise InputError(
            f"{path} has no '{(key or ['region'])[0]}' column. Add it, or rename the one that "
            "holds it; the table must be CSV, TSV or xlsx."
        )
    return table


def _from_rows(empty: Table, rows: dict[int, list[str]], key: Sequence[str] | None) -> Table | None:
    """Fill the `empty` table from the rows under its header. None if there is no header."""
    rows = {line: list(map(str.strip, row)) for line, row in rows.items()}
    rows |= {line: list(map(unescaped, row)) for line, row in rows.items() if "'" in "".join(row)}
    first = next((line for line, row in rows.items() if _is_header(row, key)), None)
    if first is None:
        return None
    header, body, short = rows[first], {}, {}
    for line, row in rows.items():
        if line > first and any(row) and row != header:
            if any(row[len(header) :]):
                cause = f"there are {len(row)} cells under {len(header)} headings. "
                raise empty.fault(line, cause + "Put quotes around cells that hold the separator.")
            if len(row) < len(header):
                short[line] = row
            body[line] = ["" if cell.lower() in MISSING else cell for cell in row[: len(header)]]
            body[line] += [""] * (len(header) - len(row))
    cells = pd.DataFrame(list(body.values()), list(body), header, dtype=object)
    _refuse_slipped_rows(replace(empty, cells=cells), short)

    kept: dict[str, int] = {}
    repeated = set()
    for index, name in enumerate(map(plain, header)):
        twin = kept.setdefault(name, index) if name else index
        if twin != index and not cells.iloc[:, index].equals(cells.iloc[:, twin]):
            repeated.add(name)
    return replace(empty, cells=cells.iloc[:, list(kept.values())], repeated=frozenset(repeated))


def _refuse_slipped_rows(table: Table, short: dict[int, list[str]]) -> None:
    """Stop at a row that ends early, if its last value could belong further right."""
    if not short:
        return
    whole = [set(cells) - {""} for _, cells in table.cells.drop(index=list(short)).items()]
    is_remark = [bool(REMARKS.fullmatch(plain(name))) for name in table.cells]
    is_text = [bool(cells) and not any(map(NUMBER.fullmatch, cells)) for cells in whole]
    for line, row in short.items():
        last, lacking = row[-1], range(len(row), len(whole))
        if len(row) == 1 or plain(row[0]) in SUMMARIES or all(is_remark[n] for n in lacking):
            continue
        if NUMBER.fullmatch(last) or last.lower() in MISSING:
            is_in_place = all(is_text[n] or is_remark[n] for n in lacking)
        else:
            is_in_place = is_text[len(row) - 1] and not any(is_text[n] for n in lacking)
        if not is_in_place:
            cause = f"there are {len(row)} cells under {len(whole)} headings, so values may have "
            raise table.fault(line, cause + "slipped. Write n/a for what is missing.")


def _is_header(row: Iterable[str], key: Sequence[str] | None) -> bool:
    if key is None:
        return sum(map(bool, row)) > 1
    return not {plain(cell) for cell in row}.isdisjoint(map(plain, key))


def _text_rows(path: Path, key: Sequence[str] | None) -> dict[int, list[str]]:
    text = str(from_path(path, cp_isolation=ENCODINGS, threshold=1).best() or "").lstrip("\ufeff")
    for line in text.splitlines()[:50]:
        for separator in "\t;,|":
            if _is_header(line.split(separator), key):
                lines = io.StringIO(text, newline=None)
                spaces = separator != "\t"
                reader = csv.reader(lines, delimiter=separator, skipinitialspace=spaces)
                return {reader.line_num: row for row in reader}  # noqa: B035
    return {}


def _read_workbook(path: Path, key: Sequence[str] | None, holding: Sequence[str]) -> Table | None:
    with pd.ExcelFile(path, engine="openpyxl") as file:
        hidden = {sheet.title for sheet in file.book.worksheets if sheet.sheet_state != "visible"}
        sheets = file.parse(None, header=None, dtype=str, na_filter=False)
    tables, offset = {}, 0
    for name, sheet in sheets.items():
        if name not in hidden and any(_is_header(row, key) for row in sheet.head(50).to_numpy()):
            empty = Table(path, pd.DataFrame(), {offset: name} if len(sheets) > 1 else {})
            rows = dict(enumerate(sheet.to_numpy().tolist(), start=offset + 1))
            if table := _from_rows(empty, rows, key):
                tables[name], offset = table, offset + len(sheet)
    wanted = {name: table for name, table in tables.items() if table.find(holding)} or tables
    others = {
        name: None if name in hidden else sheet.to_numpy().tolist()
        for name, sheet in sheets.items()
        if name not in wanted and not sheet.empty
    }
    return replace(_joined(wanted), other_sheets=others) if wanted else None


def _joined(sheets: dict[str, Table]) -> Table:
    (first_name, first), *others = sheets.items()
    spelling = {plain(name): name for name in first.cells}
    for name, table in others:
        if odd := set(spelling) ^ set(map(plain, table.cells)):
            raise InputError(
                f"{first.path}: the sheets '{first_name}' and '{name}' differ in the column "
                f"'{min(odd)}'. Give them the same columns, or hide the one that is not meant."
            )
    tables = list(sheets.values())
    cells = pd.concat(table.cells.rename(columns=lambda n: spelling[plain(n)]) for table in tables)
    starts = {offset: name for table in tables for offset, name in table.sheets.items()}
    return Table(first.path, cells, starts, frozenset().union(*(t.repeated for t in tables)))


def _some(names: Iterable[str]) -> str:
    names = list(names)
    return ", ".join(names[:12]) + (" and more" if len(names) > 12 else "")
