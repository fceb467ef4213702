"""Error rate, coverage and power on the assignments of real studies, and how wide their rank ranges are."""

from dataclasses import replace

import numpy as np

from metrics.stats.significance import LEVEL
from metrics.stats.step_down import corrected_p_values
from tests.designs import crossed, preferences_on, ranking_of, rates_among_equals, real

TRIALS = 1000
POWER_TRIALS = 200
# One system's lead over the rest, and the deviation of raters' tastes: in the noise of a rating, and in log-odds.
LEAD = {"ratings": 0.3, "preferences": 0.5}
TASTE = {"ratings": 0.25, "preferences": 0.5}
RATED = {"wmt24-en-zh": "esa", "webnlg2020": "fluency", "mqm-ted-en-de": "mqm", "summeval": "coherence"}


def designs(kind):
    wmt, ted = real("wmt24-en-zh", "esa"), real("mqm-ted-en-de", "mqm")
    webnlg = real("webnlg2020", "fluency")
    found = {
        "wmt24-en-zh, with documents": wmt,
        "wmt24-en-zh, without": wmt.without_documents(),
        "webnlg2020": webnlg,
        "mqm-ted-en-de, these documents": ted.for_these_documents(),
        "mqm-ted-en-de, new documents": ted,
        "summeval": crossed(12, 100, 3),
    }
    if kind == "ratings":
        slices = np.repeat(range(4), [10, 20, 48, 100])
        found["webnlg2020, mean of four unequal slices"] = replace(webnlg, slices=slices)
    return found


def trials(design, kind, count, **effects):
    rng = np.random.default_rng(1)
    for _ in range(count):
        yield (
            design.analysis(design.simulate(rng, **effects))
            if kind == "ratings"
            else preferences_on(design, rng, **effects)
        )


def power(design, kind):
    """The share of its rivals that the range of a system which leads them all puts below it."""
    quality = LEAD[kind] * (np.arange(design.system_count) == 0)
    leaders = [ranking_of(analysis).ranges[0] for analysis in trials(design, kind, POWER_TRIALS, quality=quality)]
    return np.mean([1 - (place.worst - 1) / (design.system_count - 1) for place in leaders])


def rows():
    for kind, truth in {"ratings": 0, "preferences": 50}.items():
        for title, design in designs(kind).items():
            rates = rates_among_equals(trials(design, kind, TRIALS), truth)
            with_taste = rates_among_equals(trials(design, kind, TRIALS, taste=TASTE[kind]), truth)
            figures = {
                "Any pair differs": rates.any_pair_called_different,
                "With tastes": with_taste.any_pair_called_different,
                "A range is wrong": rates.range_too_narrow,
                "Coverage": rates.plain_coverage,
                "Of adjusted": rates.adjusted_coverage,
                "Power": power(design, kind),
            }
            yield {"Assignment": title, "Answers": kind} | {name: f"{share:.1%}" for name, share in figures.items()}


def range_rows():
    """The mean number of places in a range, on the real ratings."""
    totals = np.zeros(2)
    for name, criterion in RATED.items():
        design = real(name, criterion)
        analysis = (design.for_these_documents() if name == "mqm-ted-en-de" else design).analysis()
        holm = corrected_p_values(analysis.pairs.p_values, None, np.ones(design.system_count, bool)).over_all
        ours = np.mean([place.worst - place.best + 1 for place in ranking_of(analysis).ranges])
        widths = np.array([design.system_count - (holm < LEVEL).sum(axis=1).mean(), ours])
        totals += widths
        yield _range_row(f"{name}, {criterion}", widths)
    yield _range_row("All four", totals / len(RATED))


def _range_row(title, widths):
    holm, ours = widths
    return {
        "Ratings": title,
        "Holm": f"{holm:.1f}",
        "Ours": f"{ours:.1f}",
        "Fewer places": f"{1 - ours / holm:.0%}",
        "Worst less best rank, smaller by": f"{1 - (ours - 1) / (holm - 1):.0%}",
    }
