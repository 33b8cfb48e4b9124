import os
import re
import subprocess
from pathlib import Path

import polars as pl

from cybercl.data.datasets import open_dataset
from made import CYBERCL, register

PAGE = Path(__file__).parents[2] / "docs" / "importing.md"


def test_the_manuals_reader_works_through_its_entry_point():
    page = PAGE.read_text(encoding="utf-8")
    Path("sensor_reader.py").write_text(re.search(r'reader\.py"\n(.*?)```', page, re.S)[1])
    point = re.search(r"entry-points\.cybercl\]\n(.*)", page)[1].replace('"', "")
    (info := Path("sensor-1.dist-info")).mkdir()
    (info / "METADATA").write_text("Name: sensor\nVersion: 1\n")
    (info / "entry_points.txt").write_text(f"[cybercl]\n{point}\n")
    Path("log.csv").write_text("Sensor;Octets;Verdict\na;20;normal\na;70,5;normal\nb;900;scan\n")
    words = ["data", "import", "ours", "log.csv", "--set", "smallest=40"]
    subprocess.run([CYBERCL, *words], check=True, env=os.environ | {"PYTHONPATH": "."})
    dataset = open_dataset("ours")
    assert (dataset.reader, dataset.labels) == ("sensor", {"Benign": 1, "scan": 1})
    assert dataset.parts[0].dropped == {"a heartbeat": 1}


OWN_FORMAT = """
import struct
import polars as pl
import cybercl

class Packed:
    @staticmethod
    def recognises(file):
        return file.start(4) == b"PKD1"

    def open(self, file):
        with file.open() as stream:
            stream.read(4)
            while block := stream.read(6):
                rows = list(struct.iter_unpack("<HB", block))
                yield pl.DataFrame(rows, ["size", "bad"], orient="row")

    def columns(self, sample):
        label = cybercl.Column(name="bad", kind="label")
        return {"size": cybercl.Column(name="size"), "bad": label}

@cybercl.hookimpl
def cybercl_readers():
    yield cybercl.ReaderSpec("packed", "packed:Packed")
"""


def test_a_plugin_opens_a_binary_format_itself(tmp_path):
    Path("packed.py").write_text(OWN_FORMAT)
    register(tmp_path, "packed")
    Path("flows.bin").write_bytes(b"PKD1\xff\xfe\x00\x02\x00\x01\x03\x00\x00")
    words = ["data", "import", "ours", "flows.bin"]
    subprocess.run([CYBERCL, *words], check=True, env=os.environ | {"PYTHONPATH": "."})
    dataset = open_dataset("ours")
    assert pl.read_parquet(dataset.path(dataset.parts[0])).rows() == [
        (65_279, "Benign"),
        (2, "1"),
        (3, "Benign"),
    ]
