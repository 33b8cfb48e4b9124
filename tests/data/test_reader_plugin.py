import os
import re
import subprocess
import sys
from pathlib import Path

from cybercl.data.datasets import open_dataset

PAGE = Path(__file__).parents[2] / "docs" / "importing.md"


def test_the_manuals_reader_works_through_its_entry_point():
    page = PAGE.read_text(encoding="utf-8")
    Path("sensor_reader.py").write_text(re.search(r'reader\.py"\n(.*?)```', page, re.S)[1])
    point = re.search(r"entry-points\.cybercl\]\n(.*)", page)[1].replace('"', "")
    (info := Path("sensor-1.dist-info")).mkdir()
    (info / "METADATA").write_text("Name: sensor\nVersion: 1\n")
    (info / "entry_points.txt").write_text(f"[cybercl]\n{point}\n")
    Path("log.csv").write_text("Sensor;Octets;Verdict\na;20;normal\na;70,5;normal\nb;900;scan\n")
    program = [sys.executable, "-c", "from cybercl.cli.main import main; main()"]
    words = ["data", "import", "ours", "log.csv", "--set", "smallest=40"]
    subprocess.run([*program, *words], check=True, env=os.environ | {"PYTHONPATH": "."})
    dataset = open_dataset("ours")
    assert (dataset.reader, dataset.labels) == ("sensor", {"Benign": 1, "scan": 1})
    assert dataset.parts[0].dropped == {"a heartbeat": 1}
