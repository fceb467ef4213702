"""On random studies, each sentence follows from the JSON beside it, and no two reports contradict each other."""

import re
from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from hypothesis import settings as search_settings

from annotation.imports.preferences import plan_preferences
from annotation.imports.ratings import plan_ratings
from evalhub.benchmarks.access import Access
from evalhub.benchmarks.add_outputs import plan_outputs
from evalhub.reports.suite_report import SuiteReport
from evalhub.reports.suites import save_suite
from evalhub.scoring.add_scores import plan_scores
from evalhub.site.benchmarks.creation import plan_benchmark
from tests.fixtures import report_of

STUDIES = 300 if search_settings.default.max_examples > 1000 else 12
COLUMNS = ["m", "human:q", "human:preference"]


def random_study(rng, name, systems, lower_is_better, store, write):
    count, documents = int(rng.choice([3, 12, 45])), int(rng.choice([0, 4, 22]))
    items = [{"id": at, "source": "s"} | ({"doc": at % documents} if documents else {}) for at in range(count)]
    benchmark = store(plan_benchmark, name, items=write("items.jsonl", items), metrics=["length"]).benchmark
    outputs = [{"id": at, "system": system, "output": system} for at in range(count) for system in systems]
    store(plan_outputs, benchmark, [write("outputs.jsonl", outputs)])

    shape = len(systems), count
    scores = rng.normal(0, rng.choice([0.2, 1, 3]), (len(systems), 1)) + rng.normal(size=count) + rng.normal(size=shape)
    kept = rng.random(shape) < rng.choice([1, 1, 1, 0.6, 0.15], (len(systems), 1))
    kept[:2, :2] = True
    raters = rng.integers(rng.choice([1, 3, 8]), size=shape) if rng.random() < 0.85 else np.indices(shape)[0]
    metric, ratings, preferences = [], [], []
    for row, item in np.argwhere(kept).tolist():
        about, rater = {"id": item, "system": systems[row]}, raters[row, item]
        metric.append(about | {"metric": "m", "score": scores[row, item]})
        ratings.append(
            about | {"criterion": "q", "rater": f"r{rater}", "score": round(50 + scores[row, item] + rater % 3)}
        )
        if row:
            other = rng.integers(row)
            winner = systems[row if scores[row, item] > scores[other, item] else other]
            preferences.append(
                {
                    "id": item,
                    "system_a": systems[row],
                    "system_b": systems[other],
                    "rater": f"r{rater}",
                    "winner": winner,
                }
            )
    store(plan_scores, benchmark, write("m.jsonl", metric), lower_is_better="m" if lower_is_better else "")
    store(plan_ratings, benchmark, write("q.jsonl", ratings), scale="0:100")
    store(plan_preferences, benchmark, write("p.jsonl", preferences))
    return benchmark


def figure(cell):
    return cell.get("adjusted", cell["value"])


def check_table(cells, sign):
    """Ordered by a figure that it shows, with ranges that hold the ranks."""
    ranked = [cell for cell in cells.values() if cell["rank"]]
    assert np.all(np.diff([sign * figure(cell) for cell in ranked]) <= 1e-9)
    assert [cell["rank"] for cell in ranked] == sorted(cell["rank"] for cell in ranked)
    for cell in ranked:
        assert not cell["rank_range"] or 1 <= cell["rank_range"][0] <= cell["rank"] <= cell["rank_range"][1] <= len(
            ranked
        )


def names(phrase, systems):
    return sorted(re.findall(r"s\d", phrase)) == sorted(systems) or phrase == f"{len(systems)} systems"


def claims_on_ranks(cells):
    ranked = {system: cell for system, cell in cells.items() if cell["rank"]}
    best = [system for system, cell in ranked.items() if cell["rank_range"] and cell["rank_range"][0] == 1]
    first_cluster = [system for system, cell in ranked.items() if cell["cluster"] == 1]
    unranked = [
        system for system, cell in cells.items() if (cell["value"] is not None or cell.get("n")) and not cell["rank"]
    ]
    start = r"On \w+(?: overall)?, "
    return {
        start + r"(s\d) is significantly better than every other (ranked|scored) system": lambda who, others: (
            [who] == best == first_cluster and (others == "ranked") == bool(unranked)
        ),
        start + r"(s\d) is the best of the (\d) ranked systems, with 95% confidence": lambda who, count: (
            [who] == best and cells[who]["rank_range"] == [1, 1] and int(count) == len(ranked)
        ),
        start + "any of (.*) could be the best: the tests rule out none": lambda who: (
            names(who, best) and len(best) == len(ranked) > 1
        ),
        start + r"any of (.*) could be the best, and the other (one is|\d are) ruled out": lambda who, rest: (
            names(who, best) and len(best) > 1 and int(rest.replace("one", "1")[0]) == len(ranked) - len(best)
        ),
        r"Not ranked, as (.*): (.*)": lambda reason, who: set(who.split(", ")) <= set(unranked),
    }


def claims_of_leaderboard(benchmark, column, cells, pairs):
    def for_new_documents(differing, tested, contenders):
        new = report_of(benchmark, "head-to-head", column=column, documents="new").document()["pairs"]
        board = report_of(benchmark, "leaderboard", column=column, documents="new").document()["systems"]
        return (
            int(differing or 0) == sum(pair["significant"] for pair in new)
            and (not tested or int(tested) == sum(pair["p"] is not None for pair in new))
            and int(contenders) == sum((own[column]["rank_range"] or [0])[0] == 1 for own in board.values())
        )

    def undecided(first, second):
        return cells[first]["rank"] == 1 and pairs[frozenset([first, second])]["p"] >= 0.05

    document_count = len({item.fields.get("doc") for item in benchmark.items.all()})
    return claims_on_ranks(cells) | {
        r"That holds for these (\d+) documents(?:, and has not been tested for new ones)?": lambda count: (
            int(count) <= document_count < 23
        ),
        r"For new documents, (?:no pair|(\d+) of (\d+) pairs?) can be told apart, "
        r"and (\d) systems? could be the best": for_new_documents,
        r"If the lead of (s\d) over (s\d) is really this large, about .* would show it four times in five": undecided,
        r"Showing the lead of (s\d) over (s\d), if it is really this small, "
        "would take over 100 times as many items": undecided,
        r"The benchmark has (\d+|no) further items?": lambda count: count == "no" or int(count) < benchmark.item_count,
        r"(\d+) pairs? cannot be tested on q: the two systems had different raters, .*": lambda count: (
            int(count) <= sum(pair["p"] is None for pair in pairs.values())
        ),
        "Have a rater rate both": lambda: column == "human:q",
    }


def check_sentences(findings, claims, said):
    for sentence in f"{' '.join(findings)} ".split(". ")[:-1]:
        patterns = [pattern for pattern in claims if re.fullmatch(pattern, sentence)]
        assert len(patterns) == 1, sentence
        assert claims[patterns[0]](*re.fullmatch(patterns[0], sentence).groups()), sentence
        said[patterns[0]] += 1


def check_pair(benchmark, column, sign, cells, pair):
    """The comparison of two systems against head to head, and both against the leaderboard."""
    a, b = pair["a"], pair["b"]
    report = report_of(benchmark, "comparison", column=column, a=a, b=b)
    found, text = report.document(), " ".join(report.findings())
    assert [found[key] for key in ("difference", "low", "p", "p_corrected")] == [
        pair[key] for key in ("difference", "low", "p", "p_corrected")
    ]
    assert ("also with all pairs allowed for" in text) == pair["significant"]
    assert ("could well be chance" in text) == bool(pair["difference"] and pair["p"] is not None and pair["p"] >= 0.05)
    if pair["difference"]:
        assert text.startswith("{} leads {} by".format(*((a, b) if sign * pair["difference"] > 0 else (b, a))))
    if pair["low"] is not None:
        assert (pair["low"] > 0 or pair["high"] < 0) == (pair["p"] < 0.05)
    if cells[a]["rank_range"] and cells[b]["rank_range"]:
        if cells[a]["cluster"] != cells[b]["cluster"]:
            assert pair["significant"]
        against_the_ranks = cells[a]["rank"] < cells[b]["rank"] and sign * (pair["difference"] or 0) < 0
        assert ("ranks higher all the same" in text) == against_the_ranks
        if pair["significant"] and not against_the_ranks:
            assert cells[b]["rank_range"][0] > 1
        if cells[a]["rank_range"] == [1, 1]:
            assert pair["p"] < 0.05


@pytest.mark.sqlite_only
def test_each_claim_follows_from_the_figures_and_the_reports_agree(store, write):
    said = Counter()
    for seed in range(STUDIES):
        rng = np.random.default_rng(seed)
        systems, lower_is_better = [f"s{number}" for number in range(rng.integers(2, 7))], seed % 3 == 0
        tracks = [random_study(rng, f"{name}{seed}", systems, lower_is_better, store, write) for name in ("one", "two")]
        benchmark = tracks[0]
        for column in COLUMNS:
            sign = -1 if column == "m" and lower_is_better else 1
            board = report_of(benchmark, "leaderboard", column=column)
            cells = {system: own[column] for system, own in board.document()["systems"].items()}
            found = report_of(benchmark, "head-to-head", column=column).document()["pairs"]
            pairs = {frozenset([pair["a"], pair["b"]]): pair for pair in found}
            check_table(cells, sign)
            check_sentences(board.findings(), claims_of_leaderboard(benchmark, column, cells, pairs), said)
            for pair in found:
                check_pair(benchmark, column, sign, cells, pair)

            suite = SuiteReport(save_suite(f"suite{seed}", tracks, None), list(map(Access, tracks)), column)
            entries = {system: entry for system, entry in suite.document()["systems"].items() if entry["overall"]}
            overall = {system: entry["overall"] for system, entry in entries.items()}
            check_table(overall, sign)
            check_sentences(suite.findings()[1:], claims_on_ranks(overall), said)
            for upper, lower in combinations([system for system in overall if overall[system]["rank"]], 2):
                ranks = [[cell["rank"] for cell in entries[system]["tracks"].values()] for system in (upper, lower)]
                assert not np.greater(*ranks).all(), "It is behind in every track, and ahead overall."
    assert len(said) >= 8, "The studies are too alike to test much."
