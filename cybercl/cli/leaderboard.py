"""``cybercl leaderboard``."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from cybercl.cli import options
from cybercl.errors import UserError


def leaderboard(
    folders: Annotated[
        list[Path] | None,
        Argument(
            metavar="[FOLDER]...",
            help="Results or submissions. Default: results, or else leaderboard.",
        ),
    ] = None,
    reference: Annotated[
        bool, Option("--reference", help="Show them among the published entries.")
    ] = False,
    out: Annotated[
        Path | None,
        Option(help="Where the site goes. Default: the results' folder; site for submissions."),
    ] = None,
    rank_by: Annotated[
        str | None, Option(metavar="METRIC", help="Any score, such as pr_auc or mcc.forgetting.")
    ] = None,
    latex: Annotated[bool, Option("--latex", help="Print LaTeX instead of tables.")] = False,
    readme: Annotated[
        bool, Option("--readme", help="Only write README.md and schema.json beside submissions.")
    ] = False,
    check: Annotated[
        bool, Option("--check", help="Only check that those two are current.")
    ] = False,
    json: options.Json = False,
) -> None:
    """Rank results or submissions, and build their site."""
    from cybercl.api.leaderboard import open_folders
    from cybercl.progress import note
    from cybercl.reports import committed, exports, publish
    from cybercl.reports.terminal import print_boards
    from cybercl.results.boards import rows_of
    from cybercl.submissions.archive import ROOT

    if sum([latex, readme, check, json]) > 1:
        raise UserError("Give one of --json, --latex, --readme and --check.")
    folders = folders or []
    if readme or check:
        if out or rank_by or reference or folders[1:]:
            raise UserError("--readme and --check take one folder, and no other option.")
        print((committed.check if check else committed.write)(folders[0] if folders else ROOT))
        return
    source = open_folders(folders, out, rank_by, reference)
    index = publish.write_site(source.boards, source.folders, out or source.site)
    if json:
        options.print_json(rows_of(source.boards))
    elif latex:
        print(exports.as_latex(source.boards))
    else:
        print_boards(source.boards)
    note(f"The site: {index}")
