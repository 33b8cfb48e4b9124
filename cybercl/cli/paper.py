"""``cybercl paper``."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def paper(
    strategy: Annotated[str, Option(metavar="NAME", help="The strategy that the paper is on.")],
    folders: Annotated[
        list[Path] | None, Argument(help="Results or submissions. Default: results.")
    ] = None,
    suite: Annotated[
        str | None, Option(help="Its boards. Default: core if all were run, else all with runs.")
    ] = None,
    against: Annotated[
        list[str] | None, Option(metavar="A,B", help="Rivals. Default: the best and the trivial.")
    ] = None,
    reference: Annotated[bool, Option(help="Take rivals from the published entries too.")] = True,
    out: Annotated[Path, Option(help="Where the paper goes.")] = Path("paper"),
) -> None:
    """Write the table, figures, references and LaTeX of a paper."""
    from cybercl.api.paper import write_paper
    from cybercl.api.selection import items_of
    from cybercl.progress import note

    # A label may hold commas, as in "ewc (epochs=3, rate=0.1)".
    rivals = [
        name for text in against or [] for name in ([text] if "(" in text else items_of(text))
    ]
    main = write_paper(
        strategy, folders or [], suite=suite, against=rivals, reference=reference, out=out
    )
    print(main)
    latex = f"pdflatex {main.stem}"
    note(f"To compile it, in {main.parent}: {latex} && bibtex {main.stem} && {latex} && {latex}")
