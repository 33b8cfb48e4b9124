"""Android apps by month, as Chen, Ding and Wagner (USENIX Security 2023) saved them."""

import io
import json
import re
import zipfile
from collections.abc import Iterator
from datetime import datetime

import numpy as np
import polars as pl

import cybercl

NAME = re.compile(r"([12]\d{3})-(0[1-9]|1[0-2])[^/]*\.npz$", re.IGNORECASE)
"""A file of several months, such as 2012-01to2012-12, counts as its first."""
FIRST_APPS = 20
"""The first frame of every file is held as its sample until the import ends, so it is small."""
COLUMNS = {
    "month": cybercl.Column(name="month", kind="time", role="identifier"),
    "family": cybercl.Column(name="family", kind="label"),
}


class APIGraph:
    @staticmethod
    def recognises(file: cybercl.File) -> bool:
        """Also under a name without a month, so as to say what is wrong."""
        start = file.start(512)
        return bool(NAME.search(file.name)) or (start[:2] == b"PK" and b"X_train.npy" in start)

    def open(self, file: cybercl.File) -> Iterator[pl.DataFrame]:
        if not (month := NAME.search(file.name)):
            raise cybercl.UserError(f"The name of {file} must give its month, as in 2013-01.npz.")
        start = datetime(int(month[1]), int(month[2]), 1)
        try:
            with file.open() as stream, np.load(io.BytesIO(stream.read())) as arrays:
                x, numbers, families = (arrays[n] for n in ("X_train", "y_train", "y_mal_family"))
            names = [f"feature {number}" for number in range(x.shape[1])]
            if file.companions:
                with file.companions[0].open() as stream:
                    names = list(json.load(stream))
            malware = numbers != 0
            if len(families) != malware.sum():
                raise ValueError(f"{malware.sum()} are malware, and {len(families)} are named")
            labels = np.full(len(x), cybercl.BENIGN, object)
            labels[malware] = families.astype(str)
            labels[labels == "unknown"] = "unknown family"  # It is malware all the same.
            for apps in slice(FIRST_APPS), slice(FIRST_APPS, None):
                rows = pl.DataFrame(np.asfortranarray(x[apps], np.float32), names, orient="row")
                family = pl.Series(labels[apps].tolist(), dtype=pl.String)
                yield rows.with_columns(month=start, family=family)
        except (LookupError, TypeError, ValueError, EOFError, zipfile.BadZipFile) as error:
            raise cybercl.UserError(
                f"{file} does not hold X_train, y_train and y_mal_family for the same apps "
                f"({error})."
            ) from error

    def columns(self, sample: pl.DataFrame) -> dict[str, cybercl.Column]:
        return {n: COLUMNS.get(n) or cybercl.Column(name=n, flag=True) for n in sample.columns}
