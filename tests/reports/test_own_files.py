from pathlib import Path

import pytest

from cybercl.reports import own_files
from cybercl.reports.own_files import MARK, RECORD, write_files

OUT = Path("out")


def held():
    files = [path for path in OUT.rglob("[!.]*") if path.is_file()]
    return {path.relative_to(OUT).as_posix(): path.read_text() for path in files}


def everything(name):
    return True


def test_only_what_is_unedited_is_replaced_or_removed(capsys):
    write_files(OUT, dict.fromkeys(["a.tex", "b.tex", "in/c.tex", "d.tex"], f"% {MARK} 1"))
    for name in ("b.tex", "d.tex", "mine.tex"):
        (OUT / name).write_text(f"% {MARK} and edited")
    for version in "23":
        places = write_files(OUT, {"a.tex": version, "b.tex": version}, outdated=everything)
        edited = dict.fromkeys(["b.tex", "d.tex", "mine.tex"], f"% {MARK} and edited")
        assert held() == edited | {"a.tex": version, "b.new.tex": version}
        assert places["b.tex"] == OUT / "b.new.tex" and "b.new.tex" in capsys.readouterr().err
    (OUT / "b.tex").unlink()
    write_files(OUT, {"b.tex": b"4"})
    assert held().keys() == {"a.tex", "b.tex", "d.tex", "mine.tex"}


def test_someone_elses_file_folder_or_link_stays():
    (OUT / "folder.csv").mkdir(parents=True)
    (OUT / "a.csv").write_text("mine")
    (OUT / "a.new.csv").write_text("")
    (OUT / "link.csv").symlink_to("nowhere")
    places = write_files(OUT, dict.fromkeys(["a.csv", "folder.csv", "link.csv"], "new"))
    assert [path.name for path in places.values()] == [
        "a.new.new.csv",
        "folder.new.csv",
        "link.new.csv",
    ]
    assert held()["a.csv"] == "mine" and (OUT / "link.csv").is_symlink()


@pytest.mark.parametrize("record", [None, "{"])
def test_without_a_record_the_earlier_file_is_kept_aside(record, capsys):
    OUT.mkdir()
    (OUT / "a.tex").write_text(f"% {MARK}, and perhaps edited")
    if record:
        (OUT / RECORD).write_text(record)
    write_files(OUT, {"a.tex": "new"})
    [aside] = OUT.glob("replaced/a.*.tex")
    assert held()["a.tex"] == "new" and aside.read_text().endswith("perhaps edited")
    assert "replaced" in capsys.readouterr().err


def test_a_write_that_was_cut_short_leaves_nothing_looking_edited(monkeypatch):
    write_files(OUT, {"a": "1", "b": "1"})
    real = own_files.replacing
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(own_files, "replacing", lambda p: 1 / 0 if p.name == "b" else real(p))
        write_files(OUT, {"a": "2", "b": "2"})
    write_files(OUT, {"a": "3", "b": "3"})
    assert held() == {"a": "3", "b": "3"}
