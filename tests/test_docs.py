"""Runs what the manual shows: each page's blocks in order, in one empty folder."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import typer

from cybercl.cli.main import app
from made import register

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
BLOCK = re.compile(r'^```(\w+)(?: title="([^"]+)")?\n(.*?)^```', re.MULTILINE | re.DOTALL)


def pages_with(pattern):
    return [pytest.param(p, id=p.name) for p in PAGES if re.search(pattern, p.read_text())]


@pytest.mark.parametrize("page", pages_with("```(sh|python)"))
def test_the_examples_run(page, tmp_path):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = os.environ | {"PATH": path, "PYTHONPATH": str(tmp_path)}
    for language, title, code in BLOCK.findall(page.read_text()):
        if title:
            Path(title).parent.mkdir(parents=True, exist_ok=True)
            Path(title).write_text(code)
            if "hookimpl" in code and "--target installed" not in page.read_text():
                register(tmp_path, Path(title).stem)
        elif language in ("sh", "python"):
            program = ["bash", "-ec"] if language == "sh" else [sys.executable, "-c"]
            done = subprocess.run([*program, code], env=env, capture_output=True, text=True)
            assert done.returncode == 0, code + done.stdout + done.stderr
            assert "Warning:" not in done.stderr


@pytest.mark.parametrize("page", pages_with(r"(?m)^\$ cybercl "))
def test_commands_that_cannot_run_here_at_least_parse(page):
    text = page.read_text().replace("\\\n", " ")
    for line in re.findall(r"(?m)^\$ cybercl (.*)", text):
        command, words = typer.main.get_command(app), shlex.split(line, comments=True)
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        known = {name for each in command.params for name in (*each.opts, *each.secondary_opts)}
        assert {word for word in words if word.startswith("--")} <= known, line


@pytest.mark.parametrize("page", pages_with(r"\]\((?!http)"))
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
        assert (page.parent / target).exists(), target
