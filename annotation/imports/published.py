"""Where published ratings, such as WMT's, do not quite fit the benchmark that they are added to."""

from annotation.imports.matching import Matcher
from evalhub.benchmarks.models import Benchmark, Output
from evalhub.common.wording import counted
from evalhub.readers import RatingRow, RatingRows
from evalhub.readers.pool_facts import REFERENCE_SYSTEM
from evalhub.readers.spans import parse_spans
from evalhub.readers.wording import listed

# Enough to show that the file is about other texts, and few enough for one query.
_RATINGS_CHECKED = 500


def leave_out_references(benchmark: Benchmark, read: RatingRows) -> list[str]:
    """Raters often get the human translation as one more system, which a benchmark need not have. Returns warnings."""
    named = {row.system for row in read.rows}
    stored = set(benchmark.systems.values_list("name", flat=True))
    references = {name for name in named - stored if REFERENCE_SYSTEM.fullmatch(name)}
    if not references or references == named:
        return []
    kept = [row for row in read.rows if row.system not in references]
    left_out = counted(len(read.rows) - len(kept), "rating")
    read.rows = kept
    return [f"Left out {left_out} of the reference {listed(sorted(references))}. To keep them, add it as a system."]


def misplaced_span_warnings(matcher: Matcher, rows: list[RatingRow], file: str) -> list[str]:
    """Marked words that the stored output lacks suggest that another text was rated."""
    marked = [row for row in rows if row.spans and row.spans != "[]"]
    step = len(marked) // _RATINGS_CHECKED + 1
    outputs = {row: matcher.output(row.line, row.system, row.position, row.sample) for row in marked[::step]}
    texts = dict(Output.objects.filter(pk__in=outputs.values()).values_list("pk", "text"))
    for row, output in outputs.items():
        for error in parse_spans(row.spans or "[]"):
            if error.start is not None and error.text.strip() not in texts[output]:
                return [
                    f"{file}, line {row.line}: the marked words {listed([error.text])} are not in the stored output "
                    f"of {row.system}. Check that these ratings are about the stored outputs."
                ]
    return []
