"""Over random data, each sentence of the three reports is read back, and held against the JSON's figures.

A sentence that no pattern here reads fails the test, so a new claim needs its check.
"""

import re
from dataclasses import replace
from statistics import median

import numpy as np
import pytest
from hypothesis import settings

from evalhub.benchmarks.add_outputs import plan_outputs
from evalhub.benchmarks.column_data import ColumnData
from evalhub.benchmarks.columns import Column
from evalhub.reports.board_report import build_report
from evalhub.site.benchmarks.creation import plan_benchmark
from metrics.errors import InputError
from metrics.stats.bradley_terry import Comparisons
from tests.fixtures import board_of

SYSTEMS, ITEMS = 30, 36
SEEDS = range(max(settings().max_examples // 2, 48))
ENOUGH = {"system": 30, "item": 20, "pooled": 30}
COEFFICIENTS = "pearson", "spearman", "kendall"
STATISTICS = {name.capitalize(): name for name in (*COEFFICIENTS, "accuracy")}
STATISTICS |= {"acc23": "acc23", "Soft accuracy": "spa"}
BASELINES = {"length": "length", "a constant": "(constant)"}
NUMBER = r"(-?\d+\.\d\d)"
MEASURED = rf"\(([\w ]+) {NUMBER} (?:over|within) ([\d,]+) (system|output|compared pair|item)s?\)"


def column(name, data, seed, **fields):
    own = Column(
        name=name,
        title=name.removeprefix("human:"),
        kind="metric",
        signature=f"{name}|",
        description="",
        higher_is_better=True,
        from_references=False,
        decimals=2,
        revision=str(seed),
        load=data.of_rows,
        at=lambda position: data.per_item[:, position],
    )
    return replace(own, **fields)


def random_people(rng, quality):
    """Ratings or preferences, by two raters, on an uneven part of the outputs."""
    judged = rng.random(quality.shape) < rng.choice([0.5, 1])
    judged[rng.choice([1, 4, 8, 8, 8, SYSTEMS]) :] = False
    judged[:, rng.choice([3, 12, 30, ITEMS, ITEMS]) :] = False
    coarseness = rng.choice([0.5, 3])
    raters = np.where(judged, np.rint((quality + rng.normal(0, 0.5, (2, *quality.shape))) / coarseness), np.nan)
    first, item = np.nonzero(judged[:-1] & judged[1:])
    by_preference = rng.random() < 0.3 and len(item)

    def data(ratings):
        if not by_preference:
            return ColumnData.of_means(ratings)
        shares = (1 + np.sign(ratings[first, item] - ratings[first + 1, item])) / 2
        return replace(ColumnData.of_means(ratings), comparisons=Comparisons(item, first, first + 1, shares))

    halves = [(data(raters[0]), data(raters[1]))] if rng.random() < 0.5 else []
    return data(raters.mean(axis=0)), halves


def random_board(board, seed):
    """Metrics that follow the systems, the outputs, length or nothing, and some that have gaps."""
    rng = np.random.default_rng(seed)
    of_system, of_output = rng.normal(0, 0.5, (SYSTEMS, 1)), rng.normal(size=(SYSTEMS, ITEMS))
    people, halves = random_people(rng, of_system + of_output)
    board.human_columns = [column("human:style", people, seed, kind="human", halves=lambda splits: halves)]
    board.metric_columns = []
    strength = rng.choice([-1, 0, 0.3, 1, 1, 3])
    for name in [*(f"M{number}" for number in range(rng.choice([1, 2, 3, 6]))), "length"]:
        weights = strength * rng.uniform(0.3, 1, 2) * (rng.choice([0, 0.2, 1]) if name == "length" else 1)
        scores = weights[0] * of_system + weights[1] * of_output + rng.normal(size=of_output.shape)
        if name != "length" and rng.random() < 0.15:
            scores[:, 4:] = np.nan
        direction = None if name == "length" else bool(rng.random() < 0.7)
        data = ColumnData.of_means(scores if direction else -scores)
        board.metric_columns.append(column(name, data, seed, higher_is_better=direction))
    board.columns = board.human_columns + board.metric_columns
    level = rng.choice(["", "", "", "system", "pooled", "item"])
    return {"level": str(level), "statistic": str(rng.choice(["kendall", "kendall", *STATISTICS.values()]))}


@pytest.fixture
def blank(store, write):
    lines = [f"text {at}" for at in range(ITEMS)]
    benchmark = store(plan_benchmark, "blank", sources=write("source.txt", lines), metrics=["length"]).benchmark
    rows = [{"id": at + 1, "system": f"s{row}", "output": f"{row}"} for row in range(SYSTEMS) for at in range(ITEMS)]
    store(plan_outputs, benchmark, [write("outputs.jsonl", rows)])
    return benchmark


def reads(pattern):
    def mark(check):
        check.pattern = re.compile(pattern)
        return check

    return mark


def is_shown_as(value, text):
    return abs(value - float(text)) <= 0.005 + 1e-9


class Reader:
    def read(self, paragraph):
        """Returns the names of the checks that were made."""
        checks = {name: check for name in dir(type(self)) if hasattr(check := getattr(type(self), name), "pattern")}
        made = set()
        for sentence in re.split(r"(?<=\.) (?=[A-Z])", paragraph):
            matches = {name: match for name, check in checks.items() if (match := check.pattern.fullmatch(sentence))}
            assert len(matches) == 1, sentence
            ((name, match),) = matches.items()
            assert checks[name](self, *match.groups()), f"{sentence} In: {paragraph}"
            made.add(name)
        return made


class VerdictReader(Reader):
    def __init__(self, document, options):
        (self.verdict,) = document["verdicts"]
        self.asked = options["level"] or options["statistic"] == "spa"
        self.level, self.statistic, self.leader = (self.verdict[key] for key in ("level", "statistic", "leader"))
        rows = document["correlations"] + document["baselines"]
        self.rows = {(row["metric"], row["level"], row["statistic"]): row for row in rows}
        self.metrics = {row["metric"] for row in document["correlations"]} - {"length"}

    def figure(self, name, level=None, statistic=None):
        """Value, low and high, with higher meaning more agreement, and n."""
        row = self.rows[name, level or self.level, statistic or self.statistic]
        value, low, high = np.array([row["value"], row["low"], row["high"]], float)
        if row["negated"] and row["statistic"] in COEFFICIENTS:
            return -value, -high, -low, row["n"]
        return value, low, high, row["n"]

    def value(self, name):
        return self.figure(BASELINES.get(name, name))[0]

    @property
    def field(self):
        defined = {name for name in self.metrics if not np.isnan(self.value(name))}
        return {name for name in defined if self.figure(name)[3] >= ENOUGH[self.level]} or defined

    def trend(self, level=None, statistic=None):
        statistic = statistic or self.statistic
        return self.figure(self.leader, level, statistic if statistic in COEFFICIENTS else "kendall")

    def agrees(self, level=None, statistic=None):
        value, low, _, n = self.trend(level, statistic)
        return n >= 6 if value > 1 - 1e-9 else value > 0 and low > 0

    def p(self, name):
        return self.verdict["tests"][BASELINES.get(name, name)]["p_permutation"] or 1

    def beats(self, name):
        if name == "a constant" and self.statistic in COEFFICIENTS:
            return self.agrees()
        level = min(0.05, 0.1 / len(self.field)) if name in BASELINES else 0.05
        lead = self.verdict["tests"][BASELINES.get(name, name)]["difference"] or 0
        return self.value(self.leader) > self.value(name) and lead > 0 and self.p(name) < level

    @property
    def has_data(self):
        return bool(self.asked) or self.figure(self.leader)[3] >= ENOUGH[self.level]

    @property
    def deserves_it(self):
        baselines = [name for name in BASELINES if not np.isnan(self.value(name))]
        return self.has_data and self.agrees() and all(map(self.beats, baselines))

    def leads(self, name, statistic, value, points, point):
        levels = {"system": "system", "item": "item", "output": "pooled", "compared pair": "pooled"}
        return (
            (name, STATISTICS[statistic], levels[point]) == (self.leader, self.statistic, self.level)
            and self.value(name) >= max(map(self.value, self.field)) - 1e-9
            and is_shown_as(self.value(name), value)
            and self.figure(name)[3] == int(points.replace(",", ""))
        )

    @staticmethod
    def are(text, names):
        others = re.search(r"(\d+) others", text)
        named = set(re.findall(r"M\d", text))
        return named <= names and len(named) + (int(others[1]) if others else 0) == len(names)

    @reads(r"For style, no metric can be named: (.+)\.")
    def none_named(self, reason):
        reasons = {self.rows[name, self.level, self.statistic]["reason"] for name in self.metrics}
        return not self.field and set(reason.split(", or ")) == reasons

    @reads(rf"For style, (M\d) agrees best with people {MEASURED}(.*)\.")
    def recommended(self, *parts):
        rivals = self.field - {self.leader}
        unbeaten = {name for name in rivals if not self.beats(name)}
        if parts[-1] == ", significantly ahead of every other metric":
            rest_holds = rivals and not unbeaten and self.verdict["significant"]
        elif parts[-1]:
            named = re.fullmatch(", but its lead over (.+) is not significant", parts[-1])[1]
            rest_holds = self.are(named, unbeaten) and not self.verdict["significant"]
        else:
            rest_holds = not rivals
        return rest_holds and self.leads(*parts[:-1]) and self.deserves_it and self.verdict["best"] == self.leader

    @reads(rf"For style, no metric agrees with people here: (M\d) comes closest {MEASURED}\.")
    def none_agrees(self, *parts):
        return self.leads(*parts) and self.value(self.leader) <= 0 and self.verdict["best"] is None

    @reads(r"For style, no metric can be recommended(, as no level has the data for it)?\.")
    def none_recommended(self, for_want_of_data):
        return not self.deserves_it and self.verdict["best"] is None and bool(for_want_of_data) != self.has_data

    @reads(rf"(M\d) scores highest {MEASURED}\.")
    def highest(self, *parts):
        return self.leads(*parts)

    @reads(r"Its agreement could be chance\.")
    def chance(self):
        return not self.agrees()

    @reads(r"It is significantly better than (.+)\.")
    def beats_baselines(self, text):
        named = re.findall(rf"(length|a constant) \({NUMBER}\)", text)
        return named and all(self.beats(name) and is_shown_as(self.value(name), value) for name, value in named)

    @reads(rf"It does not beat (length|a constant) \({NUMBER}\)\.")
    def trails_baseline(self, name, value):
        return self.value(self.leader) <= self.value(name) + 1e-9 and is_shown_as(self.value(name), value)

    @reads(rf"Its lead over (length|a constant) \({NUMBER}\) is not significant(?: for the best of (\d) metrics)?\.")
    def unproven_lead(self, name, value, best_of):
        qualified = int(best_of) == len(self.field) and self.p(name) < 0.05 if best_of else True
        is_ahead = self.value(self.leader) > self.value(name)
        return is_ahead and qualified and not self.beats(name) and is_shown_as(self.value(name), value)

    @reads(rf"Half of the raters reach {NUMBER} against the other half\.")
    def ceiling(self, value):
        return is_shown_as(self.value("(raters)"), value)

    @reads(r"This rests on only (\d+) [a-z ]+\.")
    def few_points(self, points):
        return int(points) == self.figure(self.leader)[3] < ENOUGH[self.level]

    @reads(r"This level cannot judge (.+)\.")
    def unjudged(self, text):
        return self.are(text, self.metrics - self.field)

    @reads(r"The levels disagree: (.+)\.")
    def levels_disagree(self, text):
        for clause in text.split("; "):
            level, few, claims = re.fullmatch(r"at (\w+) level(?:, on only (\d+) [a-z ]+)?, (.+)", clause).groups()
            assert level != self.level and (not few or int(few) < ENOUGH[level])
            if not all(self.holds_at(level, claim) for claim in claims.split(" and ")):
                return False
        return True

    def holds_at(self, level, claim):
        if match := re.fullmatch(rf"(M\d) is ahead of {self.leader} \(([\w ]+) {NUMBER} against {NUMBER}\)", claim):
            other, own = (self.figure(name, level, STATISTICS[match[2]])[0] for name in (match[1], self.leader))
            return other > own and is_shown_as(other, match[3]) and is_shown_as(own, match[4])
        verbs = "shows no significant agreement|does agree with people"
        verb, statistic, value = re.fullmatch(rf"{self.leader} ({verbs}) \((\w+) {NUMBER}\)", claim).groups()
        there = level, STATISTICS[statistic]
        return self.agrees(*there) == verb.startswith("does") != self.agrees() and is_shown_as(
            self.trend(*there)[0], value
        )

    @reads(r"Check whether lower ratings are the better ones\.")
    def reversed_scale(self):
        return self.trend()[2] < 0

    @reads(r"A verdict needs 30 judged systems, or else judgments and scores of single outputs on 20 items\.")
    def too_little(self):
        kendalls = [(level, self.figure(name, level, "kendall")) for name in self.metrics for level in ENOUGH]
        return not any(n >= ENOUGH[level] and not np.isnan(value) for level, (value, _, _, n) in kendalls)

    @reads(r"Try another kind of metric, or keep to people's judgments\.")
    def hopeless(self):
        trails = any(self.value(self.leader) <= self.value(name) + 1e-9 for name in BASELINES)
        return trails or not self.trend()[0] > 0

    @reads(r"More judged (?:system|item)s would show whether (M\d) really agrees\.")
    def needs_more(self, name):
        return name == self.leader and not self.agrees()

    @reads(
        r"If the lead of (M\d) over (.+) is real, about ([\d,]+) judged (\w+)s would show it, "
        r"where the test now has (\d+)\."
    )
    def size_needed(self, name, other, needed, unit, present):
        from scipy.stats import norm

        # A z-score grows as the root of the units, and must reach 2.8 for a power of four in five.
        at_least = int(present) * (2.8 / norm.isf(self.p(other) / 2)) ** 2
        return (
            (name, unit) == (self.leader, "system" if self.level == "system" else "item")
            and not self.beats(other)
            and int(present) == self.verdict["tests"][BASELINES.get(other, other)]["units"]
            and at_least - 1 <= int(needed.replace(",", "")) <= 1.5 * at_least + 10
        )

    @reads(r"The lead of (M\d) over (.+) is too small for any practical number of judgments to confirm\.")
    def out_of_reach(self, name, other):
        return name == self.leader and self.p(other) > 0.7

    @reads(r"These judgments cannot put (M\d) ahead of (.+)\.")
    def no_lead(self, name, other):
        return name == self.leader and not self.beats(other)


class CombinationReader(Reader):
    def __init__(self, document):
        self.n = f"{document['n']:,}"
        self.length = document["length_pearson"]
        self.unseen = {row["model"]: row["pearson"] for row in document["validation"] if row["held_out"] == "system"}

    @reads(r"Fitted to style on ([\d,]+) outputs\.")
    def fitted(self, n):
        return n == self.n and self.unseen.get("combination") is None

    @reads(rf"Fitted to style on ([\d,]+) outputs, the combination correlates {NUMBER} with .+ that it has not seen\.")
    def correlates(self, n, value):
        return n == self.n and is_shown_as(self.unseen["combination"], value)

    @reads(r"With one system, nothing shows how it does on another\.")
    def one_system(self):
        return not self.unseen

    @reads(r"Its predictions or the ratings do not vary, so nothing shows how well it does\.")
    def flat(self):
        return self.unseen["combination"] is None

    @reads(rf"The best single metric, chosen in the same way, reaches {NUMBER}\.")
    def single(self, value):
        return is_shown_as(self.unseen["single"], value)

    @reads(rf"Length alone reaches {NUMBER}\.")
    def length_alone(self, value):
        return is_shown_as(self.length, value)

    @reads(r"The combination does not beat (.+)\.")
    def unbeaten(self, text):
        rivals = {"the best single metric": self.unseen["single"], "length": self.length}
        return all(rivals[name] > self.unseen["combination"] - 0.01 for name in text.split(" or "))


class PoweredReader(Reader):
    def __init__(self, document):
        self.metric, self.systems = document["metric"], document["systems"]
        keys = "low", "high", "plain_low", "plain_high"
        ends = np.array([[row[key] for key in keys] for row in self.systems], float).reshape(-1, 4)
        self.widths = [(b - a) / (d - c) for a, b, c, d in ends if b >= a and d > c]

    @reads(r"No system has 10 rated items with this metric yet\.")
    def too_few(self):
        return all(row["rated"] < 10 for row in self.systems)

    @reads(r"Every item that (\w+) scores is rated, so it has nothing to add\.")
    def all_rated(self, metric):
        return metric == self.metric and all(
            row["value"] in (None, pytest.approx(row["plain"])) for row in self.systems
        )

    @reads(r"There is no interval to narrow: the ratings do not vary, or all lie in one document\.")
    def no_interval(self):
        return not self.widths

    @reads(r"For the median system, (\w+) does not narrow the interval of style\.")
    def no_gain(self, metric):
        return metric == self.metric and median(self.widths) > 0.99

    @reads(r"Use the ratings alone\.")
    def advice(self):
        return median(self.widths) > 0.99

    @reads(r"For the median system, (\w+) makes the interval of style (\d+)% narrower, as about (\d+)% more items .+\.")
    def gain(self, metric, narrower, more):
        width = median(self.widths)
        claims = [int(narrower), int(more)]
        return metric == self.metric and claims == pytest.approx([100 * (1 - width), 100 / width**2 - 100], abs=0.501)

    @reads(r"This holds for these raters: the metric cannot correct for their strictness\.")
    def raters_as_given(self):
        return bool(self.widths)


@pytest.mark.sqlite_only
def test_every_claim_follows_from_the_figures(blank):
    made = set()
    for seed in SEEDS:
        board = board_of(blank)
        options = random_board(board, seed)
        report = build_report("correlations", board, options)
        made |= VerdictReader(report.document(), options).read(*report.findings())
        for name, reader in {"combination": CombinationReader, "powered": PoweredReader}.items():
            try:
                report = build_report(name, board, {})
            except InputError as error:
                assert re.match("A fit needs|No metric can help|style is not a plain mean", str(error))
            else:
                made |= reader(report.document()).read(*report.findings())
    common = "none_named recommended none_agrees none_recommended chance beats_baselines trails_baseline unproven_lead"
    common += " ceiling few_points unjudged levels_disagree too_little hopeless size_needed"
    common += " correlates unbeaten one_system too_few all_rated no_gain gain"
    assert set(common.split()) - made == set()
