"""The rows of tabs, and the links that depend on a benchmark's kind or on the viewer."""

from collections.abc import Iterable

from django import template
from django.db.models import Model
from django.urls import reverse
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from evalhub.benchmarks.access import Access
from evalhub.benchmarks.corrections.correctable import correctable_named
from evalhub.benchmarks.kinds import BenchmarkKind, all_kinds, kind_of
from evalhub.benchmarks.models import Benchmark
from evalhub.benchmarks.navigation import Tab, shown_to
from evalhub.generation.kinds import generating_kind

register = template.Library()


@register.filter
def size(benchmark: Benchmark) -> str:
    """Such as "40 items"."""
    return kind_of(benchmark).describe_size(benchmark)


@register.filter
def hidden_part(benchmark: Benchmark) -> str:
    """Such as "references"."""
    return kind_of(benchmark).hidden_part


@register.simple_tag(takes_context=True)
def tab(context: template.RequestContext, title: str, url_name: str, exact: bool = False, query: str = "") -> str:
    """A link to one of the benchmark's pages, marked when that page or one under it is open."""
    url = reverse(url_name, args=[context["access"].benchmark.name])
    open_path = context.request.path
    is_open = open_path == url if exact else open_path.startswith(url)
    return format_html('<a href="{}" aria-current="{}">{}</a>', url + query, "page" if is_open else "false", title)


def _row(context: template.RequestContext, tabs: Iterable[Tab]) -> SafeString:
    links = [
        tab(context, shown.title, shown.url_name, exact=shown.exact) for shown in shown_to(context["access"], tabs)
    ]
    return format_html_join("\n", "{}", ([link] for link in links))


@register.simple_tag(takes_context=True)
def benchmark_tabs(context: template.RequestContext) -> SafeString:
    """The main row, under the benchmark's heading."""
    access: Access = context["access"]
    kind = kind_of(access.benchmark)
    tabs = [
        Tab("Leaderboard", "leaderboard", exact=True),
        Tab("Compare", "head-to-head"),
        *kind.tabs(access),
        Tab("Jobs", "jobs", "member"),
        Tab("Export", "export", kind.export_need),
        Tab("Settings", "settings", "owner"),
    ]
    return _row(context, tabs)


@register.simple_tag(takes_context=True)
def settings_tabs(context: template.RequestContext) -> SafeString:
    """The row under Settings, which only owners reach."""
    tabs = [
        Tab("General", "settings", exact=True),
        Tab("Systems", "systems"),
        *kind_of(context["access"].benchmark).settings_tabs,
        Tab("Members", "members"),
        Tab("Shared task", "task"),
        Tab("Rename", "rename-benchmark"),
        Tab("Delete", "delete-benchmark"),
    ]
    return _row(context, tabs)


@register.simple_tag(takes_context=True)
def generation_tabs(context: template.RequestContext) -> SafeString:
    """The row under Generate, which only members reach."""
    kind = generating_kind(context["access"].benchmark)
    return _row(context, [Tab("Runs", "runs", exact=True), Tab("New run", "new-run"), *kind.generation_tabs])


@register.simple_tag(takes_context=True)
def upload_tabs(context: template.RequestContext) -> str:
    """The row above an upload's form. It is empty where the viewer can upload only outputs."""
    access: Access = context["access"]
    others = shown_to(access, kind_of(access.benchmark).upload_tabs())
    return _row(context, [Tab("Outputs", "add-outputs"), *others]) if others else ""


@register.simple_tag(takes_context=True)
def data_link(context: template.RequestContext, text: str) -> str:
    """The text, as a link to the page of the benchmark's data if it has one."""
    benchmark = context["access"].benchmark
    page = kind_of(benchmark).data_page
    return format_html('<a href="{}">{}</a>', reverse(page, args=[benchmark.name]), text) if page else text


@register.simple_tag
def other_kinds(form: object) -> list[BenchmarkKind]:
    """Those that a new benchmark could have in place of this form's."""
    return [kind for kind in all_kinds().values() if kind.benchmark_form is not type(form)]


@register.inclusion_tag("corrections/links.html", takes_context=True)
def correction_links(context: template.RequestContext, noun: str, row: Model) -> dict[str, object]:
    """Edit and Delete, as far as the viewer may."""
    access: Access = context["access"]
    correctable = correctable_named(noun)
    pages = {}
    if correctable.edit_form and access.has_role(correctable.edited_by):
        pages["Edit"] = f"edit-{noun}"
    if access.has_role(correctable.deleted_by):
        pages["Delete"] = f"delete-{noun}"
    links = [(title, reverse(page, args=[access.benchmark.name, row.pk])) for title, page in pages.items()]
    return {"links": links, "row": row}
