import csv
import io
import json
import re
from dataclasses import replace
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from cybercl.reports import exports
from cybercl.reports.terminal import print_boards
from cybercl.results.boards import boards_of
from made_up import results, scenario

ODD = [
    "<script>alert(1)</script> &amp;",
    "[x](javascript:alert(1)) ![y](https://example.org/y.png) www.example.org",
    "a|b `c` *d* _e_ ~~f~~ \\| $g$",
    "# title",
    "- item",
    "1. item",
    "---",
]


def boards(note="", changed=None, **more):
    on = scenario(note=note, **more)
    found = results("first", [0.9, 0.8, 0.7], on=on, changed=changed or {})
    found += results("told", [0.6, 0.5, 0.4], on=on, track="told-task")
    return boards_of(found)


def printed(found, capsys):
    print_boards(found)
    return capsys.readouterr().out


def test_every_form_has_the_numbers_and_the_caveats(capsys):
    found = boards("Mind the labels", synthetic=True)
    for text in (exports.as_markdown(found), exports.as_latex(found), printed(found, capsys)):
        assert re.search(r"0\.800 (±|\$\\pm\$)0\.248", text)
        for words in ("toy on flows (synthetic)", "Mind the labels", "32 kB", "0.50 s"):
            assert words in text
        assert text.index("first") < text.index("Told the task") < text.index("told")
    row = next(csv.DictReader(io.StringIO(exports.as_csv(found))))
    assert (row["synthetic"], row["note"], row["mcc"]) == ("True", "Mind the labels", "0.8")
    assert float(row["mcc_low"]) == json.loads(exports.as_json(found))[0]["metrics"]["mcc"]["low"]


@pytest.mark.parametrize("text", ODD)
def test_markdown_shows_text_as_it_is(text):
    tokens = (
        MarkdownIt()
        .enable(["table", "strikethrough"])
        .parse(exports.as_markdown(boards(text, {"k": text})))
    )
    shown = [
        "".join(child.content for child in token.children if child.type == "text")
        for token in tokens
        if token.children
    ]
    assert text in shown and f"first (k={text})" in shown


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@A1", "  =1", "\t=1", "x;=1", "x\n=1"])
def test_no_csv_cell_is_a_formula(text):
    written = exports.as_csv(boards(text))
    for separator in ",;":
        cells = [c for row in csv.reader(io.StringIO(written), delimiter=separator) for c in row]
        assert not [cell for cell in cells if re.match(r"\s*([=+@]|-1$)", cell)]


def test_latex_runs_no_command_and_keeps_its_columns():
    text = exports.as_latex(boards(changed={"k": r"\input{x} & 5% $a_b^c$ #~"}))
    [line] = [line for line in text.splitlines() if "first" in line]
    assert r"\textbackslash{}input\{x\} \& 5\% \$a\_b\textasciicircum{}c\$ \#" in line
    assert line.count(" & ") + 1 == len(re.search(r"\{tabular\}\{(\w+)\}", text)[1])


def test_the_terminal_is_not_driven_and_no_number_is_cut(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    text = printed(boards("\x1b[2J[bold]x", {"a_long_parameter": "\x1b]0;" + "y" * 60}), capsys)
    assert "\x1b" not in text and "[bold]x" in text
    assert max(map(len, text.splitlines())) <= 80
    assert "…" not in text and "0.800 ±0.248" in text and "Forget" in text


def test_health_limits_differences_and_base_rates_are_exported():
    on = scenario(max_state=100_000, giveaways=["port gives the label away."])
    found = results("first", [0.99, 0.98, 0.97], on=on) + results("next", [0.5, 0.6, 0.4], on=on)
    found += results("far-too-large", [1, 1, 1], on=on)
    for run in found:
        run.scores["false_positive_rate"] = 0.00002
    [board] = boards_of(found)
    alarms = f"{board.leader.metrics['false_alarms_per_100k'].mean:,.0f}"
    for export in (exports.as_markdown, exports.as_latex):
        text = export([replace(board, superseded=True)]).replace("$\\pm$", "±")
        for words in ("Superseded", "Saturated", "port gives", "limited to 100 kB", "2e-5", alarms):
            assert words in text
        assert "-0.480 ±0.237" in text  # The t interval of -0.49, -0.38 and -0.57.
        assert text.index("next") < text.index("Over the state limit") < text.index("far-too")


def test_the_latex_compiles_whatever_the_text(compiled):
    letters = "".join(map(chr, range(0xA0, 0x180)))
    found = boards(f"{letters} 攻撃 \u2028", {"k": r"\input{x} & 5% $a_b^c$ #~"})
    Path("boards.tex").write_text(exports.as_latex(found))
    Path("main.tex").write_text(
        r"\documentclass{article}\usepackage[T1]{fontenc}\usepackage{booktabs,graphicx,mathptmx}"
        r"\begin{document}\input{boards}\end{document}"
    )
    text = compiled(Path("main.tex").absolute(), cited=False)
    assert r"\input{x} & 5% $a_b^c$ #~" in text and "(U+653B)" in text
