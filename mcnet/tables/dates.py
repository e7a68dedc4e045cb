"""What a written date may mean."""

import contextlib
import re
from datetime import date, datetime

from dateutil import parser

ORDERS = ("month first", "day first", "year first")
THREE_NUMBERS = re.compile(r"(\d\d?)[./ -]+(\d\d?)[./ -]+(\d{2,4})\b")
SIX_DIGITS = re.compile(r"\d{6}(?!\d)")  # 120103 may be any of three days


def date_readings(text: str) -> list[date | None]:
    """Read `text` as a date in each of `ORDERS`; None where it cannot be read so."""
    if SIX_DIGITS.match(text):
        return [None] * len(ORDERS)
    if numbers := THREE_NUMBERS.match(text):
        first, second, third = numbers.groups()
        year_first = _day(first, second, third) if len(first) == len(third) == 2 else None
        # A two-digit year that would lie in the future shows that it is not the year.
        if year_first and year_first > date.today():
            year_first = None
        return [_day(third, first, second), _day(third, second, first), year_first]
    try:
        # Two defaults, to notice a text that leaves out the day, the month or the year.
        defaults = (datetime(1904, 1, 1), datetime(1908, 3, 3))
        days = {parser.parse(text, default=default).date() for default in defaults}
    except (ValueError, OverflowError):
        days = set()
    return [days.pop() if len(days) == 1 else None] * len(ORDERS)


def _day(year: str, month: str, day: str) -> date | None:
    with contextlib.suppress(ValueError):
        pattern = "%y %m %d" if len(year) == 2 else "%Y %m %d"
        return datetime.strptime(f"{year} {month} {day}", pattern).date()
    return None
