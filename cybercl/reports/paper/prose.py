"""The paper's paragraphs on what was run and how to run it again, and their references."""

from collections.abc import Iterable, Mapping, Sequence

from cybercl.reports import findings, glossary, reproducing, wording
from cybercl.reports.background import BIBTEX, Background, entries_of
from cybercl.reports.latex import escape
from cybercl.reports.paper.study import Contender, Study
from cybercl.results.boards import Board
from cybercl.results.rows import Row


class References:
    """Whatever is cited, each work once."""

    def __init__(self) -> None:
        self.entries: dict[str, str] = {}

    def cite(self, bibtex: str) -> str:
        found = entries_of(bibtex)
        self.entries = found | self.entries
        return rf"~\cite{{{','.join(found)}}}" if found else ""

    def __str__(self) -> str:
        return "\n\n".join(entry for _, entry in sorted(self.entries.items())) + "\n"


def setup(study: Study, about: Mapping[Board, Background], references: References) -> str:
    rivals = [escape(each.label) + references.cite(_paper(each)) for each in study.rivals]
    subject = escape(study.subject.label) + references.cite(_paper(study.subject))
    against = f", against {_listed(rivals)}" if rivals else ""
    terms = glossary.of_scores({b.rank_by: wording.heading(b.rank_by) for b in study.boards})
    meanings = " ".join(f"{term}: {meaning}" for term, meaning in terms.items())
    paragraphs = [
        f"We evaluate {subject} with cybercl{references.cite(BIBTEX)}{against}. {escape(meanings)}"
    ]
    for board in study.boards:
        card, scenario = about[board].card, board.scenario
        cited = references.cite(card.bibtex) if card else ""
        sentences = [f"{text}." for text in [about[board].summary] if text]
        sentences += [f"{wording.length(scenario)}.", wording.rules(scenario)]
        sentences += [text for text in findings.cautions(board) if text not in scenario.giveaways]
        if scenario.giveaways:
            sentences.append("One or two features suffice to tell some attacks from benign rows.")
        paragraphs.append(rf"\emph{{{escape(board.title)}}}{cited}. {escape(' '.join(sentences))}")
    return "\n\n".join(paragraphs) + "\n"


def reproducibility(study: Study) -> str:
    own = list(study.subject.rows.values())
    strategy, label = own[0].strategy, study.subject.label
    prints = [f"{board.title}, {board.scenario.fingerprint[:12]}" for board in study.boards]
    code = [f"{r.strategy.package} {r.strategy.version}".strip() or "a script" for r in own]
    hashes = [row.strategy.source_hash[:12] for row in own]
    parameters = [", ".join(reproducing.settings(row.strategy.parameters)) for row in own]
    sentences = [
        f"The scenarios are frozen, with these fingerprints: {'; '.join(prints)}.",
        f"{label} comes from {_listed(code)} (source hash {_listed(hashes)}).",
        f"Its parameters are {_listed(filter(None, parameters))}." if any(parameters) else "",
        f"It declares {wording.counted(strategy.tuning_trials, 'tuning trial')}.",
    ]
    groups: dict[str, list[str]] = {}
    for each in study.everyone:
        for row in each.rows.values():
            groups.setdefault(_circumstances(row), []).append(each.label)
    sentences += [f"{text}: {_listed(labels)}." for text, labels in groups.items()]
    covered: dict[str, list[str]] = {}
    for board in study.boards:
        covered.setdefault(board.covers, []).append(board.scenario.name)
    sentences += [f"On {_listed(names)}: {text}" for text, names in covered.items()]
    return escape(" ".join(filter(None, sentences))) + "\n"


def _circumstances(row: Row) -> str:
    seeds, whole = row.seeds, row.seeds == list(range(len(row.seeds)))
    if whole and len(seeds) > 2:
        drawn = f"seeds 0 to {seeds[-1]}"
    else:
        drawn = f"{'seeds' if seeds[1:] else 'seed'} {_listed(map(str, seeds))}"
    source = "From the leaderboard," if row.credit else "Run by us,"
    versions = ", ".join(f"{name} {value}" for name, value in row.environment.items())
    return f"{source} with {drawn}" + (f" ({versions})" if versions else "")


def _paper(contender: Contender) -> str:
    row = contender.first
    if row.spec and row.spec.paper:
        return row.spec.paper
    if row.credit and row.credit.paper:
        # BibTeX counts braces even where they are escaped.
        texts = (row.credit.author, row.credit.paper)
        author, paper = (escape(text.replace("{", "(").replace("}", ")")) for text in texts)
        return f"@misc{{{row.id},\n  author = {{{{{author}}}}},\n  note = {{{paper}}},\n}}"
    return ""


def _listed(words: Iterable[str]) -> str:
    distinct: Sequence[str] = list(dict.fromkeys(words))
    return " and ".join(filter(None, [", ".join(distinct[:-1]), *distinct[-1:]]))
