"""WMT's XML: documents that hold a source, references and systems' outputs, matched by segment id."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from metrics.errors import InputError

from .. import limits
from ..names import checked_name
from ..schemas import Schema
from ..table import SegmentTable
from ..uploads import Upload
from ..wording import counted, listed, printable, quoted
from .text import decode, text_role

if TYPE_CHECKING:
    from lxml.etree import _Element


class _Segment(NamedTuple):
    text: str
    line: int


@dataclass
class _Dataset:
    sources: list[_Segment] = field(default_factory=list)
    # What each source segment's document says of itself.
    documents: list[dict[str, str]] = field(default_factory=list)
    # By reference set or system, then by the source segment's position.
    translations: dict[str, dict[int, _Segment]] = field(default_factory=dict)
    languages: set[str] = field(default_factory=set)


def read_wmt_xml(upload: Upload, schema: Schema) -> SegmentTable:
    """The systems' outputs if the schema is for outputs, and else the sources and references."""
    file = upload.name
    role = text_role(file, schema)
    tag = "hyp" if role == "output" else "ref"
    root = _parse(upload)
    dataset = _Dataset()
    documents = list(root.iter("doc"))
    # WMT's own scores leave test suites out, as OCELoT and sacreBLEU do. A file may also be a test suite alone.
    scored = [document for document in documents if document.get("testsuite") is None] or documents
    for document in scored:
        _add_document(file, dataset, document, tag)
    if not dataset.sources or (role != "source" and not dataset.translations):
        wanted = tag if dataset.sources else "src"
        raise InputError(f"{file}: no <doc> has segments in a <{wanted}>. Give a file in WMT's XML format that does.")
    languages = dataset.languages or {language for hyp in root.iter("hyp") if (language := hyp.get("lang"))}
    if len(languages) > 1:
        raise InputError(f"{file}: it translates into {listed(sorted(languages))}. Give one language pair a file.")

    table = SegmentTable(file, "WMT XML, with segments in the file's order", [], {}, [], [], has_header=False)
    table.segment_rows = [
        {"source": source.text, **document} for source, document in zip(dataset.sources, dataset.documents, strict=True)
    ]
    table.segment_lines = [source.line for source in dataset.sources]
    table.language = checked_name(languages.pop(), "language", file) if languages else None
    if skipped := len(documents) - len(scored):
        table.remarks.append(f"Skipped {counted(skipped, 'document')} of test suites, as WMT's own scores do.")
    if role == "output":
        _fill_outputs(table, dataset)
    else:
        _fill_items(table, dataset)
    return table


def _fill_outputs(table: SegmentTable, dataset: _Dataset) -> None:
    outputs = [(system, *placed) for system, texts in dataset.translations.items() for placed in texts.items()]
    table.roles = {"system": ["system"], "output": ["output"]}
    table.rows = [{"system": system, "output": segment.text} for system, _, segment in outputs]
    table.lines = [segment.line for _, _, segment in outputs]
    table.segments = [position for _, position, _ in outputs]


def _fill_items(table: SegmentTable, dataset: _Dataset) -> None:
    table.roles = {"source": ["source"]}
    table.rows = [row.copy() for row in table.segment_rows]
    table.header = list(dict.fromkeys(key for document in dataset.documents for key in document))
    table.lines = table.segment_lines
    table.segments = range(len(table.rows))
    for name, texts in dataset.translations.items():
        table.roles.setdefault("reference", []).append(name)
        for position, segment in texts.items():
            table.rows[position][name] = segment.text


def _parse(upload: Upload) -> "_Element":
    from lxml import etree

    text = decode(upload)
    parser = etree.XMLParser(
        encoding="utf-8", resolve_entities=False, no_network=True, load_dtd=False, remove_comments=True
    )
    try:
        root = etree.fromstring(text.encode(), parser)
    except etree.XMLSyntaxError as error:
        raise InputError(
            f"{upload.name}, line {error.lineno}: this is not valid XML ({printable(error.msg or '')}). "
            'Close every tag, and write "&" as &amp; and "<" as &lt; in text.'
        ) from None
    # libxml2 expands entities in attributes whatever its options say.
    declarations: Any = root.getroottree().docinfo.internalDTD
    if declarations is not None and declarations.entities():
        raise InputError(f"{upload.name}: the XML declares entities, which are not expanded. Write their text out.")
    return root


def _add_document(file: str, dataset: _Dataset, document: "_Element", tag: str) -> None:
    sources = document.findall("src")
    if len(sources) != 1:
        raise InputError(f"{_where(file, document)}: the <doc> has {len(sources)} <src> elements. Give it exactly one.")
    about = {"doc": document.get("id", "")}
    about.update((key, value) for key in ("origlang", "domain", "testsuite") if (value := document.get(key)))
    positions = {}
    for segment_id, segment in _segments(file, sources[0]).items():
        positions[segment_id] = len(dataset.sources)
        dataset.sources.append(segment)
        dataset.documents.append(about)
    limits.check_count(file, len(dataset.sources), limits.MAX_ITEMS, "segments")

    for translation in document.findall(tag):
        name = translation.get("system", "") if tag == "hyp" else f"ref{translation.get('translator') or 1}"
        name = checked_name(name, "system" if tag == "hyp" else "translator", _where(file, translation))
        if language := translation.get("lang") or translation.get("language"):
            dataset.languages.add(language)
        for segment_id, segment in _segments(file, translation).items():
            texts = dataset.translations.setdefault(name, {})
            position = positions.get(segment_id)
            if position is None or position in texts:
                problem = "is not in the <src>" if position is None else f"is repeated for {quoted(name)}"
                raise InputError(
                    f"{file}, line {segment.line}: the segment {quoted(segment_id)} {problem}. Correct it."
                )
            texts[position] = segment


def _segments(file: str, holder: "_Element") -> dict[str, _Segment]:
    segments: dict[str, _Segment] = {}
    for element in holder.iter("seg"):
        segment_id = element.get("id", "").strip()
        if not segment_id or segment_id in segments:
            raise InputError(f"{_where(file, element)}: the <seg> has no id, or a repeated one. Give it its own id.")
        if len(element):
            raise InputError(f'{_where(file, element)}: the <seg> holds a tag or an entity. Write "<" as &lt; in text.')
        segments[segment_id] = _Segment(element.text or "", _line(element))
    return segments


def _line(element: Any) -> int:
    return int(element.sourceline or 0)


def _where(file: str, element: "_Element") -> str:
    return f"{file}, line {_line(element)}"
