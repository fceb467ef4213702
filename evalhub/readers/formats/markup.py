"""Telling a file of markup or JSON from lines of text that merely hold tags or braces, whatever its extension."""

import json
import re

from ..uploads import Upload
from .text import peek, peek_through

WMT_XML = "WMT XML"
MARKUP_SUFFIXES = {
    **dict.fromkeys((".xliff", ".xlf", ".sdlxliff", ".mqxliff"), "XLIFF"),
    **dict.fromkeys((".sgm", ".sgml"), "SGML"),
    **dict.fromkeys((".html", ".htm", ".xhtml"), "HTML"),
    ".tmx": "TMX",
}
_ROOTS = {
    **dict.fromkeys(("srcset", "refset", "tstset", "mteval"), "SGML"),
    "xliff": "XLIFF",
    "tmx": "TMX",
    "html": "HTML",
    "graphml": "GraphML",
    "gexf": "GEXF",
    "dataset": WMT_XML,
}
_START_BYTES = 65_536
_END_CHARACTERS = 1000
_ROOT = re.compile(
    r"(?P<prolog>(?:<\?[^>]*+>\s*+|<!--.*?-->\s*+|<!DOCTYPE\s[^>\[]*+(?:\[.*?\]\s*+)?>\s*+)*+)"
    r"(?:<(?P<tag>[a-z][\w:.-]*+)(?P<attributes>\s[^<>]*+)?>)?",
    re.IGNORECASE | re.DOTALL,
)
_DECLARATION = re.compile(r"<\?xml\s|<!DOCTYPE\s", re.IGNORECASE)
_SEGMENT_ID = re.compile(r"\s(?:doc|sys)?id\s*=", re.IGNORECASE)
# Lines such as "[1] Smith", "{name} is here" and "[]" do not start like this.
_JSON_START = re.compile(r'\{\s*"|\[\s*(?:\[\s*)?(?:"|\{\s*["}])')
_JSON_OBJECT = re.compile(r'\{\s*"[^"]*"\s*:.*\},?')
_INDENTED_JSON = re.compile(r'[\[{][ \t\r]*\n\s*(?:"[^"\n]*"\s*[:,]|\{\s*")')


def is_json(upload: Upload) -> bool:
    """Whether the file is a JSON document, or most of its lines are objects or lists. Either may be damaged."""
    text = peek(upload, _START_BYTES).strip()
    lines = [line.strip() for line in text.split("\n") if line.strip()]
    if 2 * sum(map(_is_json_line, lines)) > len(lines) or _INDENTED_JSON.match(text):
        return True
    if not _JSON_START.match(text):
        return False
    try:
        json.loads(text)
    except json.JSONDecodeError as error:
        # Nothing is wrong before the line on which our look at the file ends.
        is_cut = len(upload.start(_START_BYTES + 1)) > _START_BYTES
        return is_cut and "\n" not in text[error.pos :]
    except (ValueError, RecursionError):
        pass
    return True


def _is_json_line(line: str) -> bool:
    if _JSON_OBJECT.fullmatch(line):
        return True
    try:
        return _JSON_START.match(line) is not None and isinstance(json.loads(line), list)
    except (ValueError, RecursionError):
        return False


def markup_name(upload: Upload) -> str | None:
    """The name of the format, such as "TMX" or just "XML", if the file is one document of markup."""
    text = peek(upload, _START_BYTES).lstrip()
    root = _ROOT.match(text)
    assert root is not None
    if root["tag"] is None:
        return "XML" if _DECLARATION.match(text) else None
    tag = root["tag"].lower()
    if tag in ("doc", "seg") and _SEGMENT_ID.search(root["attributes"] or ""):
        return "XML" if upload.suffix == ".xml" else "SGML"
    first_line, _, rest = text.partition("\n")
    closing = f"</{tag}>"
    if closing in first_line.lower() and rest.strip():
        # The root ends and the file goes on, as when each output is a web page.
        return None
    content = text[root.end() :].lstrip().lower()
    if _DECLARATION.match(text) or (tag in _ROOTS and content.startswith("<")):
        return _ROOTS.get(tag, "XML")
    # "<unk>" or "<s>" may start a text. A document's root holds further elements, and ends the file.
    holds_elements = content.startswith("<") and content.count("</") > 1 and content.count(closing) <= 1
    return "XML" if holds_elements and _end(upload).lower().endswith(closing) else None


def _end(upload: Upload) -> str:
    end = ""
    for piece in peek_through(upload):
        end = (end + piece)[-_END_CHARACTERS:]
    return end.rstrip()
