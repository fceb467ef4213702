"""The caption of a paper's table. Each sentence is there only if the figures bear it out."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from evalhub.common.wording import counted, in_words
from evalhub.reports.cells import Standing
from evalhub.reports.paper.selection import (
    UNTESTED_MARK,
    Selection,
    has_tests,
    is_bold,
    lacks_its_test,
)


def caption(selection: Selection, scope: Sequence[str], best_mark: str) -> str:
    """`scope` says which items were scored, and `best_mark` how the best group is marked, such as "Bold"."""
    sentences = [
        *_order(selection),
        *scope,
        *_human_columns(selection),
        *_coverage(selection),
        *_adjustments(selection),
        *_intervals(selection),
        *_best_group(selection, best_mark),
        *_few_documents(selection),
        *_ranks(selection),
        *_gaps(selection),
    ]
    return " ".join(sentences)


def is_ranked_by_nearness(standing: Standing) -> bool:
    """A graph's statistic has no better end, and is best where it is nearest to the training graph's."""
    return standing.column.higher_is_better is None and any(cell.rank for cell in standing.cells)


def _titles(standings: Iterable[Standing]) -> str:
    return in_words([standing.column.title for standing in standings])


def _by_phrase(phrases: Sequence[tuple[Standing, str]]) -> dict[str, list[Standing]]:
    groups = defaultdict(list)
    for standing, phrase in phrases:
        groups[phrase].append(standing)
    return groups


def _for_each(phrases: Sequence[tuple[Standing, str]], selection: Selection) -> str:
    """One phrase if it holds for every column, or else each with its columns."""
    groups = _by_phrase(phrases)
    if len(groups) == 1 and len(phrases) == len(selection.standings):
        return next(iter(groups))
    return "; ".join(f"{phrase} for {_titles(standings)}" for phrase, standings in groups.items())


def _order(selection: Selection) -> Iterator[str]:
    sorter = selection.sorter
    systems = counted(len(sorter.cells), "system")
    if len(selection.rows) < len(sorter.cells):
        systems = f"{len(selection.rows):,} of {systems}"
    figure = f"adjusted {sorter.column.title}" if sorter.adjusted else sorter.column.title
    if is_ranked_by_nearness(sorter):
        figure = f"how near {figure} is to the training graph’s"
    yield f"Scores of {systems}, ordered by {figure}." if len(selection.rows) > 1 else f"Scores of {systems}."


def _human_columns(selection: Selection) -> Iterator[str]:
    if human := [standing for standing in selection.standings if standing.column.kind == "human"]:
        yield f"People judged {_titles(human)}."


def _coverage(selection: Selection) -> Iterator[str]:
    phrases = []
    for standing in selection.standings:
        counts = [cell.n for cell in selection.cells(standing) if cell.value is not None]
        known = [count for count in counts if count]
        if known and standing.column.is_over_items:
            phrase = counted(max(known), "item")
            if min(known) < max(known):
                phrase = f"{min(known):,} to {phrase}"
            if len(known) < len(counts):
                phrase += " (where known)"
            phrases.append((standing, phrase))
    if phrases:
        yield f"A score rests on {_for_each(phrases, selection)}."


def _adjustments(selection: Selection) -> Iterator[str]:
    phrases = [(standing, standing.conditions) for standing in selection.standings if standing.adjusted]
    for met, standings in _by_phrase(phrases).items():
        yield f"On {_titles(standings)}, ranks rest on a figure adjusted for the {met} that each system met."


def _intervals(selection: Selection) -> Iterator[str]:
    phrases = [
        (standing, f"over {standing.basis}")
        for standing in selection.standings
        if any(selection.shown_interval(standing, cell) for cell in selection.cells(standing))
    ]
    if phrases:
        yield f"Brackets are 95% confidence intervals, {_for_each(phrases, selection)}."


def _best_group(selection: Selection, mark: str) -> Iterator[str]:
    tested = [standing for standing in selection.standings if has_tests(standing)]
    untested = [standing for standing in selection.standings if not has_tests(standing)]
    if not tested:
        yield "No difference is tested here."
        return
    is_part = len(selection.rows) < len(selection.sorter.cells)
    others = "no other system, shown or not," if is_part else "no other system"
    if any(is_bold(cell) for standing in tested for cell in selection.cells(standing)):
        yield f"{mark}: {others} is significantly better in that column (5% level for each system’s pairs)."
    else:
        yield "In every tested column, each tested system here is significantly worse than some other."
    if untested:
        yield f"No difference in {_titles(untested)} is tested here."
    if any(lacks_its_test(standing, cell) for standing in tested for cell in selection.cells(standing)):
        yield f"{UNTESTED_MARK}: not tested."


def _few_documents(selection: Selection) -> Iterator[str]:
    counts = [standing.new_documents.documents for standing in selection.standings if standing.new_documents]
    if counts:
        yield f"Intervals and tests hold for the {counted(max(counts), 'document')} at hand."


def _ranks(selection: Selection) -> Iterator[str]:
    if not selection.shows_ranks:
        return
    sorter = selection.sorter
    ranked = counted(sum(cell.rank is not None for cell in sorter.cells), "system")
    if has_tests(sorter):
        yield (
            f"Rank is the range of places by {sorter.column.title} among {ranked}; "
            "each range holds for its own system with 95% confidence."
        )
    else:
        yield f"Rank is the place by {sorter.column.title} among {ranked}."


def _gaps(selection: Selection) -> Iterator[str]:
    if any(figure.text == "–" for row in selection.figures() for figure in row):
        yield "A dash stands where there is no figure."
