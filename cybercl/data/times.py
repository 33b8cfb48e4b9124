"""Times as people write them. Those with a zone become UTC, and the others stay as written."""

import polars as pl

from cybercl.data.batch import Batch

_CLOCKS = [" %H:%M:%S%.f", " %H:%M", " %I:%M:%S%.f %p", " %I:%M %p", " %H:%M:%S%.f%#z", ""]
_CLEAR = ["%Y/%m/%d", "%d %B %Y", "%B %d %Y", "%d/%B/%Y", "%d/%B/%y"]
_ORDERS = {"day-first": ["%d/%m/%Y", "%d/%m/%y"], "month-first": ["%m/%d/%Y", "%m/%d/%y"]}
_DAY_OR_MONTH = r"^(\d\d?)/(\d\d?)/"
_VERSION = r"^(\d\.\d+|\d+\.\d)\.\d\d?$"
_TIME = pl.Datetime("us")


def _tidy(text: pl.Series) -> pl.Series:
    text = text.str.strip_chars().str.replace_all(r"(\d)T(\d)|(\d),? +(\d)", "$1$3 $2$4")
    text = text.str.replace(r"^(\d+)[-.](\w+)[-.](\d+)", "$1/$2/$3")
    text = text.str.replace(r"(:\d\d),(\d)", "$1.$2").str.replace(r" ?(?i:UTC|GMT|Z)$", "")
    return text.str.replace(r" ([-+]\d\d:?\d\d)$", "$1").replace(["", "-", "0"], None)


def _parse(text: pl.Series, form: str) -> pl.Series:
    times = text.str.to_datetime(form, time_unit="us", strict=False, cache="%6f" not in form)
    times = times.dt.replace_time_zone(None)
    return times.set(times.dt.year() < 1900, None)  # %Y takes the 18 of 01/02/18 for the year 18.


def _from_epoch(text: pl.Series) -> pl.Series:
    """Seconds, milliseconds, microseconds or nanoseconds since 1970, told apart by their length."""
    parts = text.str.extract_groups(r"^(9\d{8}|[12]\d{9}(?:\d{3}){0,3})(?:[.,](\d+))?$").struct
    digits = parts[0].str.zfill(10) + parts[1].fill_null("")
    return digits.str.pad_end(16, "0").str.head(16).cast(pl.Int64).cast(_TIME)


class Times:
    """Reads one column of one file. The first rows that show the order of its dates settle it."""

    def __init__(self, order: str | None, day_first: bool, optional: bool = False) -> None:
        """What is no time is missing in an ``optional`` column, and else refused."""
        self.order, self.day_first, self.optional = order, day_first, optional
        self.form = "%Y/%m/%d %H:%M:%S.%6f"  # Polars is quickest with a fixed number of digits.

    def convert(self, batch: Batch, name: str) -> None:
        text = batch.rows[name]
        if text.dtype.is_float():
            times = (text * 1e6).round().cast(pl.Int64, strict=False).cast(_TIME)
            if text.is_between(9e8, 3e9).all():
                batch.rows = batch.rows.with_columns(times)
                return
            text = text.cast(pl.String)
        times = _parse(text, self.form)
        if times.null_count() > text.null_count():
            times = self._carefully(batch, name, _tidy(text))
        batch.rows = batch.rows.with_columns(times.alias(name))

    def _carefully(self, batch: Batch, name: str, text: pl.Series) -> pl.Series:
        if not self.order:
            in_doubt = self._settle(text)
            self._fault(
                batch,
                name,
                in_doubt,
                "may have its day or its month first. Say which: --set dates=day-first or "
                "--set dates=month-first",
            )
            text = text.set(in_doubt, None)
        times = self.read(text)
        self._fault(
            batch,
            name,
            times.is_null() & text.is_not_null(),
            f"is not a {self.order or 'known'} date and time, such as 2018-02-14 10:31:07. "
            "If a spreadsheet changed it, export the file again from its source.",
        )
        return times

    def _fault(self, batch: Batch, name: str, where: pl.Series, why: str) -> None:
        if self.optional:
            batch.repair(where, f"{name!r} is left missing, as it {why}")
        else:
            batch.refuse(where, name, why)

    def read(self, text: pl.Series) -> pl.Series:
        dates = _CLEAR + _ORDERS[self.order or "day-first"]
        forms = [date + clock for date in dates for clock in _CLOCKS]
        times, hopeless = _from_epoch(text), pl.repeat(False, len(text), eager=True)
        for _ in range(8):  # The spellings that one batch may mix.
            if not len(rest := text.filter(times.is_null() & ~hopeless).drop_nulls()):
                break
            shapes = rest.head(1000).str.replace_all(r"\d", "9")
            alike = rest.head(1000).filter(shapes == shapes[0])
            if form := next((f for f in forms if _parse(alike, f).is_not_null().any()), None):
                self.form, times = form, times.fill_null(_parse(text, form))
            else:
                hopeless |= text.str.replace_all(r"\d", "9").eq_missing(shapes[0])
        return times

    def _settle(self, text: pl.Series) -> pl.Series:
        """Takes the order of day and month from the cells, and marks those still in doubt."""
        first, second = (text.str.extract(_DAY_OR_MONTH, n).cast(pl.Int8) for n in (1, 2))
        days, months = (first > 12).sum(), (second > 12).sum()
        if days or months:
            self.order = "day-first" if days >= months else "month-first"
        elif self.day_first and first.is_not_null().any():
            self.order = "day-first"
        return first.is_not_null() & (self.order is None)


def in_seconds(text: pl.Series) -> bool:
    """Whether these are seconds since 1970, which are quickest to read as numbers."""
    return bool(len(text) and text.str.contains(r"^[12]\d{9}(\.\d+)?$").all())


def is_time(text: pl.Series) -> bool:
    """Whether a column's first filled cells are dates or times since 1970."""
    cells = text.drop_nulls().head(20)
    cells = _tidy(cells.filter(~cells.str.contains(_VERSION))).drop_nulls()
    read = (Times(order, False).read(cells).is_not_null().sum() for order in _ORDERS)
    return any(2 * count > len(cells) for count in read)
