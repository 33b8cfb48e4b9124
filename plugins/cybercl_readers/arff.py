"""Weka's ARFF files, as NSL-KDD comes in."""

import re

import polars as pl

import cybercl
from cybercl_readers.plain_table import PlainTable

ATTRIBUTE = re.compile(r"""@attribute\s+(?:'(.*?)'|"(.*?)"|([^\s{]+))\s*(.*)""", re.IGNORECASE)


class Arff(PlainTable):
    @staticmethod
    def claims(header: object) -> int:
        return 0

    @staticmethod
    def recognises(file: cybercl.File) -> int:
        return 10 if re.search(r"(?im)(^|\r)\s*@relation\s", file.head()) else 0

    def open(self, file: cybercl.File) -> cybercl.OpenFile:
        text = file.head(1 << 20)
        header, *data = re.split(r"(?im)^[ \t]*@data\b.*", re.sub("\r\n?", "\n", text), maxsplit=1)
        attributes = [ATTRIBUTE.match(line.strip()) for line in header.split("\n")]
        names = [found[1] or found[2] or found[3] for found in attributes if found]
        if not data or not names:
            raise cybercl.UserError(f"{file} lacks its @attribute lines, or the line @data.")
        if re.search(r"(?m)^\s*{", data[0]):
            raise cybercl.UserError(f"{file} is sparse ARFF. Save it dense: SparseToNonSparse.")
        return cybercl.Delimited(
            file,
            names=names,
            separator=",",
            quote='"' if re.search(r'(?m)(^|,) ?"', data[0]) else "'",
            decimal=".",
            missing="?",
            comments=r"[ \t]*[%@]|\r?(?=\n)",
            mend=lambda block: block.replace(b", ", b",").replace(b"\\'", b"''"),
        )

    def columns(self, sample: pl.DataFrame) -> dict[str, cybercl.Column]:
        columns, last = super().columns(sample), sample.columns[-1]
        if all(column.kind != "label" for column in columns.values()) and last in columns:
            columns[last] = cybercl.Column(name=last, kind="label", guessed=True)  # As in Weka.
        return columns
