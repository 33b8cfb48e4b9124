"""What the installed recipes and cards say about a board's scenario and its data."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field

from cybercl import registry
from cybercl.data.cards import Card, cards
from cybercl.errors import UserError
from cybercl.results.boards import Board
from cybercl.scenarios.recipe import RecipeFile, find_recipe
from cybercl.scenarios.suites import Suite, suites
from cybercl.specs import GeneratorSpec
from cybercl.version import VERSION

BIBTEX = f"""@misc{{cybercl,
  author = {{{{The cybercl contributors}}}},
  title = {{{{cybercl}}: a benchmark suite for continual learning in cyberattack detection}},
  note = {{Software, version {VERSION}}},
}}"""


@dataclass
class Background:
    recipe: str
    """What ``--scenario`` takes."""
    card: Card | None
    """None for someone's own dataset."""
    summary: str = ""
    drift: str = ""
    """What changes from task to task: the recipe's words, or else its generator's."""
    suites: list[Suite] = field(default_factory=list)
    shipped: bool = False
    plugin: str = ""
    """The package that brings the recipe, unless cybercl does."""
    fetching: list[str] = field(default_factory=list)
    """The command that puts the dataset in the store, unless it comes with a package."""

    @property
    def public(self) -> bool:
        """Anyone can get its data."""
        return bool(self.card) and all(" fetch " in line for line in self.fetching)


def backgrounds(boards: Sequence[Board]) -> dict[Board, Background]:
    known, every_suite = cards(), suites().values()
    found = {}
    for board in boards:
        name, data = board.scenario.name, board.scenario.data
        card = known.get(data)
        about = found[board] = Background(f"{name}.toml", card)
        if not card:
            about.fetching = [shlex.join(["cybercl", "data", "import", data, "FILE..."])]
        elif not card.synthetic:
            about.fetching = [card.how_to_get]
        if not board.superseded:  # Today's recipe may say something else.
            about.suites = [suite for suite in every_suite if suite.boards.get(name) == data]
            try:
                _add_recipe(about, find_recipe(name), data)
            except UserError:  # It was given by its path, or its plugin is not here.
                continue
    return found


def _add_recipe(about: Background, file: RecipeFile, data: str) -> None:
    recipe = file.on(data)
    about.recipe, about.summary, about.shipped = file.name, file.summary, file.shipped
    about.drift = file.drift or registry.find(GeneratorSpec, recipe.generator).summary
    if recipe.files and about.fetching and about.public:
        about.fetching = [file.how_to_get(data)]
    for offer in registry.offers():
        if offer.item == file.path.parents[1] and offer.package.name != registry.ENGINE:
            about.plugin = f"{offer.package.name}=={offer.package.version}"


def entries_of(bibtex: str) -> dict[str, str]:
    """Each BibTeX entry by its key."""
    found = re.finditer(r"(?ms)^\s*(@\w+\s*\{\s*([^,\s]+)\s*,.*?)\s*(?=^\s*@|\Z)", bibtex)
    return {each[2]: each[1] for each in found}
