"""Reports as Markdown or LaTeX, in which users' text stays text."""

from evalhub.common.typeset.latex_report import latex
from evalhub.common.typeset.markdown_report import markdown

__all__ = ["latex", "markdown"]
