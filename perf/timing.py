"""Timing whole processes, and printing the result as Markdown."""

import json
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

CYBERCL = Path(sys.executable).with_name("cybercl")


@dataclass
class Finished:
    output: str
    seconds: float
    peak_mb: float
    cpu_seconds: float

    @property
    def runs(self):
        return [json.loads(line) for line in self.output.splitlines()]


def launch(*command, threads=None):
    """Runs a command to its end. The peak is that of its largest process."""
    environment = dict(os.environ)
    if threads:
        environment["OMP_NUM_THREADS"] = str(threads)
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=output, stderr=errors, env=environment)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        output.seek(0)
        errors.seek(0)
        if status:
            sys.exit(errors.read())
        return Finished(
            output.read(), seconds, usage.ru_maxrss / 1024, usage.ru_utime + usage.ru_stime
        )


def apart(function, *arguments):
    """Calls it in another process, since a command's peak memory starts from this one's."""
    with ProcessPoolExecutor(1) as pool:
        return pool.submit(function, *arguments).result()


def table(title, headings, rows):
    print(f"\n### {title}\n")
    for cells in (headings, ["---"] * len(headings), *rows):
        print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def run_sections(sections, usage):
    """Runs those that the command line names, or all, each with a scratch folder."""
    if set(sys.argv[1:]) - sections.keys():
        sys.exit(usage)
    for name in sys.argv[1:] or sections:
        with tempfile.TemporaryDirectory() as scratch:
            sections[name](Path(scratch))
