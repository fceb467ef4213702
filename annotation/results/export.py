"""A pool's answers as a table, which the importers read back to the same figures."""

from collections.abc import Generator, Iterator
from contextlib import closing
from typing import IO, Any, NamedTuple

from django.db.models import QuerySet

from annotation.models import Assignment, Criterion, Pool, Rating, Scale
from annotation.protocols.comparisons import TIE
from annotation.results.columns import rated_criteria
from annotation.results.judgments import Norm, counted_preferences, load_ratings, rater_norms
from annotation.results.people import NOBODY, person_keys
from annotation.results.pools import campaign_of, can_standardise
from annotation.results.raters import pseudonyms, worker_ids
from annotation.results.scales import spelled_scale
from evalhub.benchmarks.texts import item_ids
from evalhub.common.tables import Export, table_file
from evalhub.exchange.rows import one_moment
from evalhub.readers.schemas import plain_name

_ROWS_AT_ONCE = 2000
_RATING_COLUMNS = ["id", "system", "sample", "rater", "criterion", "score", "z"]
_PREFERENCE_COLUMNS = ["id", "system_a", "sample_a", "system_b", "sample_b", "rater", "criterion", "winner"]
_SCREEN_COLUMNS = ["seconds", "comment", "flagged"]
# By the first output's share of the win. They stand for a winner that no system's name can give.
_WINNER_WORDS = {1: "system_a", 0: "system_b", TIE: "tie"}
_PLAIN_WINNER_WORDS = {plain_name(word) for word in _WINNER_WORDS.values()}

# A row of the file, by its columns' names.
_Record = dict[str, object]


class AnswersFile(NamedTuple):
    """An export, and how many ratings or preferences it has."""

    file: IO[bytes]
    rows: int


def export_answers(
    pool: Pool, format_name: str, *, identified: bool = False, with_excluded: bool = False
) -> AnswersFile:
    """Ratings; or preferences, if the pool has only those. Raters can go on meanwhile."""
    with one_moment():
        exporter = _Exporter(pool, identified=identified, with_excluded=with_excluded)
        header = exporter.header()
        with closing(exporter.preferences() if exporter.compares else exporter.ratings()) as records:
            rows = ([record[column] for column in header] for record in records)
            return AnswersFile(table_file(Export(header, rows), format_name), exporter.stored.count())


class _Exporter:
    def __init__(self, pool: Pool, *, identified: bool, with_excluded: bool) -> None:
        self.pool = pool
        self.with_excluded = with_excluded
        self.campaign = campaign_of(pool)
        self.protocol_columns = self.campaign.design.rating_protocol.exported_keys if self.campaign else ()
        self.criteria = pool.criteria.in_bulk()
        self.compares = all(criterion.scale == Scale.COMPARISONS for criterion in self.criteria.values())
        self.ids = item_ids(pool.benchmark)
        self.systems = pool.benchmark.systems.in_bulk()
        self.rater_names = pseudonyms(pool)
        if identified:
            self.rater_names |= worker_ids(pool)
        self.exclusions = dict(pool.raters.filter(excluded=True).values_list("pk", "exclusion_reason"))
        stored: QuerySet[Any] = (
            counted_preferences(list(self.criteria.values()))
            if self.compares
            else Rating.objects.filter(criterion__pool=pool).order_by("pk")
        )
        self.has_imported_spans = not self.compares and stored.filter(spans__isnull=False).exists()
        self.stored = stored if with_excluded else stored.exclude(rater__excluded=True)

    def header(self) -> list[str]:
        header = list(_PREFERENCE_COLUMNS if self.compares else _RATING_COLUMNS)
        header.append("shared")
        if self.campaign:
            header += _SCREEN_COLUMNS
        header += self.protocol_columns
        if self.has_imported_spans:
            header.append("spans")
        if self.with_excluded:
            header += ["excluded", "exclusion_reason"]
        if self.compares:
            return [*header, "stored_version_a", "stored_version_b", "outputs_digest_a", "outputs_digest_b"]
        return [*header, "stored_version", "rating_scale", "lower_is_better", "standardised", "outputs_digest"]

    def _rows(self, *fields: str) -> Iterator[tuple[dict[str, Any], _Record]]:
        """Each stored row, and what is written of it for ratings and preferences alike."""
        of_screen = [f"assignment__{column}" for column in _SCREEN_COLUMNS] if self.campaign else []
        if self.protocol_columns:
            of_screen.append("assignment__verdicts")
        rows = self.stored.values("rater", "criterion", "score", "shared", *fields, *of_screen)
        for row in rows.iterator(_ROWS_AT_ONCE):
            criterion = self.criteria[row["criterion"]].name
            record: _Record = {
                "rater": self.rater_names.get(row["rater"], NOBODY),
                "criterion": criterion,
                "shared": row["shared"],
                "excluded": row["rater"] in self.exclusions if row["rater"] else None,
                "exclusion_reason": self.exclusions.get(row["rater"], ""),
            }
            if self.campaign:
                record |= {column: row[f"assignment__{column}"] for column in _SCREEN_COLUMNS}
            # A tie of identical texts has no assignment, and so no verdicts.
            for column in self.protocol_columns:
                verdicts = row["assignment__verdicts"]
                record[column] = verdicts[criterion][column] if verdicts else None
            yield row, record

    def _norms(self, criterion: Criterion) -> dict[int, Norm]:
        """Each rater's mean and standard deviation, as the standardised column has them."""
        if not can_standardise(criterion):
            return {}
        groups = rated_criteria(self.pool.benchmark).values()
        merged = next((group for group in groups if criterion in group), [criterion])
        norms = rater_norms(load_ratings(merged))
        people = person_keys({each.pool_id for each in merged})
        norms |= {rater: norms[person] for rater, person in people.items() if person in norms}
        if self.with_excluded:
            # An excluded rater's ratings are in no column, and are set against their own.
            alone = rater_norms(load_ratings([criterion], with_excluded=True))
            norms = {rater: norm for rater, norm in norms.items() if rater not in self.exclusions}
            norms |= {rater: norm for rater, norm in alone.items() if rater in self.exclusions}
        return norms

    def ratings(self) -> Generator[_Record, None, None]:
        norms = {pk: self._norms(criterion) for pk, criterion in self.criteria.items()}
        scales = {pk: spelled_scale(criterion) for pk, criterion in self.criteria.items()}
        standardised = (self.pool.merged_into or self.pool).standardised
        for row, record in self._rows("output__position", "output__system", "output__sample", "spans"):
            record.setdefault("spans", row["spans"])
            system = self.systems[row["output__system"]]
            norm = norms[row["criterion"]].get(row["rater"])
            yield record | {
                "id": self.ids[row["output__position"]],
                "system": system.label,
                "sample": system.samples[row["output__sample"]],
                "stored_version": system.version,
                "outputs_digest": system.short_digest,
                "score": row["score"],
                "z": (row["score"] - norm.mean) / norm.deviation if norm else None,
                "rating_scale": scales[row["criterion"]],
                "lower_is_better": not self.criteria[row["criterion"]].higher_is_better,
                "standardised": standardised,
            }

    def preferences(self) -> Generator[_Record, None, None]:
        # A system that is named like a word for the winner is told from it by its version.
        labels = {
            pk: f"{system.name}@v1" if plain_name(system.label) in _PLAIN_WINNER_WORDS else system.label
            for pk, system in self.systems.items()
        }
        fields = "first__position", "first__system", "first__sample", "second__system", "second__sample"
        for row, record in self._rows(*fields):
            first = self.systems[row["first__system"]]
            second = self.systems[row["second__system"]]
            if row["score"] == TIE or first == second:
                winner = _WINNER_WORDS[row["score"]]
            else:
                winner = labels[first.pk if row["score"] else second.pk]
            yield record | {
                "id": self.ids[row["first__position"]],
                "system_a": labels[first.pk],
                "sample_a": first.samples[row["first__sample"]],
                "stored_version_a": first.version,
                "outputs_digest_a": first.short_digest,
                "system_b": labels[second.pk],
                "sample_b": second.samples[row["second__sample"]],
                "stored_version_b": second.version,
                "outputs_digest_b": second.short_digest,
                "winner": winner,
            }


def remarks_of(pool: Pool) -> QuerySet[Assignment]:
    """The screens that raters flagged or commented on, newest first."""
    finished = Assignment.objects.filter(rater__pool=pool, finished__isnull=False).select_related("screen")
    return finished.exclude(comment="", flagged=False).order_by("-finished")
