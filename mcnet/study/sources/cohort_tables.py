"""ADNI's and OASIS-3's own diagnosis tables, put into the columns of a plain one."""

import re
from dataclasses import replace

import pandas as pd

from mcnet.study.names import Names
from mcnet.study.records import DAYS_PER_MONTH
from mcnet.study.timeline.clock import MAX_MONTHS
from mcnet.tables.spelling import plain
from mcnet.tables.spreadsheets import Table

THREE_CODES = {"1": "CN", "2": "MCI", "3": "AD"}
NO_DIAGNOSIS = {"10": "", "TEAM_NODX": ""}
# In order of precedence. Words pass as they are.
ADNI_COLUMNS = {
    "DIAGNOSIS": THREE_CODES | NO_DIAGNOSIS,
    "DXCURREN": THREE_CODES,
    "DXCHANGE": {
        **dict.fromkeys("179", "CN"),
        **dict.fromkeys("248", "MCI"),
        **dict.fromkeys("356", "AD"),
    },
    "DX": {"NL to MCI": "MCI", "MCI to NL": "CN", "Dementia to MCI": "MCI"}
    | dict.fromkeys(("MCI to Dementia", "NL to Dementia"), "AD")
    | NO_DIAGNOSIS,
}
DIAGNOSIS_COLUMNS = (*ADNI_COLUMNS, "CDRTOT")
ADNI_MISSING = ("-1", "-4", "-1.0", "-4.0")


def is_adni(table: Table) -> bool:
    """Tell whether a table is ADNI's DXSUM or ADNIMERGE."""
    needs = (["PTID", "RID"], ["VISCODE", "VISCODE2", "EXAMDATE"], ADNI_COLUMNS)
    return all(map(table.find, needs)) and not table.find(["session_id"])


def is_oasis(table: Table) -> bool:
    """Tell whether a table is OASIS-3's table of Clinical Dementia Ratings."""
    return all(table.find([name]) for name in ("OASISID", "days_to_visit", "CDRTOT"))


def from_adni(table: Table, people: Names) -> Table:
    """Turn one of ADNI's tables into a plain diagnosis table.

    Visit codes differ by phase, so rows are placed by date; codes only stand in for it.
    """
    cells = table.cells.mask(table.cells.isin(ADNI_MISSING), "")

    def first_of(*names: str) -> pd.Series:
        values = pd.Series("", cells.index, object)
        for name in names:
            if column := table.find([name]):
                known = cells[column].str.removesuffix(".0").replace(ADNI_COLUMNS.get(name, {}))
                values = values.where(values != "", known)
        return values

    by_rid = {
        int(m[1]): name for name in people.known if (m := re.search(r"\d{3}_?S_?(\d+)$", name))
    }
    person = first_of("PTID", "RID").map(lambda x: by_rid.get(int(x), x) if x.isdigit() else x)
    code = first_of("VISCODE2", "VISCODE").str.casefold()
    months = code.str.extract(r"^m(\d+)$", expand=False).fillna("").mask(code == "bl", "0")
    diagnosis = first_of(*ADNI_COLUMNS)
    diagnosis = diagnosis.mask((diagnosis == "") & (code == "bl"), first_of("DX_bl"))
    day = first_of("EXAMDATE")
    day = day.mask((day == "") & (months == ""), first_of("USERDATE"))
    columns = {"participant_id": person, "diagnosis": diagnosis, "months": months, "date": day}
    if (age := table.find(["AGE"])) and table.find(["DX_bl"]):  # ADNIMERGE repeats the first age
        years = replace(table, cells=cells).numbers(age) + pd.to_numeric(months) / 12
        cells = cells.assign(**{age: years.round(1).astype(str).replace("nan", "")})
    return _rebuilt(
        table, cells, columns | {"sex": first_of("PTGENDER", "sex").replace({"1": "M", "2": "F"})}
    )


def from_oasis(table: Table) -> Table:
    """Turn OASIS-3's table into a plain diagnosis table.

    The Clinical Dementia Rating stands in for a diagnosis: 0 is CN, 0.5 MCI, more AD.
    """
    rating, days = (table.numbers(table.need([name])) for name in ("CDRTOT", "days_to_visit"))
    for line in rating.index[rating.notna() & ~rating.isin([0, 0.5, 1, 2, 3])][:1]:
        raise table.fault(line, f"CDRTOT is {rating[line]:g}. Write 0, 0.5, 1, 2 or 3.")
    # The published table has a visit on day -39520, at the age of -47.
    is_misdated = days.abs() > MAX_MONTHS * DAYS_PER_MONTH
    columns = {
        "participant_id": table.cells[table.need(["OASISID"])],
        "session_id": is_misdated.map({True: "misdated", False: ""}),
        "diagnosis": rating.clip(upper=1).map({0: "CN", 0.5: "MCI", 1: "AD"}).fillna(""),
        "months": (days.mask(is_misdated) / DAYS_PER_MONTH).astype(str).replace("nan", ""),
    }
    cells = table.cells.rename(columns=lambda name: "age" if plain(name) == "ageatvisit" else name)
    return _rebuilt(table, cells.mask(is_misdated, "", axis=0), columns)


def _rebuilt(table: Table, cells: pd.DataFrame, columns: dict[str, pd.Series]) -> Table:
    """Put `columns` in front. The others stay, since they may be wanted as covariates."""
    replaced = {*map(plain, columns), "viscode", "viscode2", "visit", "session"}
    others = cells[[name for name in cells if plain(name) not in replaced]]
    return replace(table, cells=pd.DataFrame(columns).join(others))
