"""matplotlib's SVG, made fit for a page."""

from lxml import etree

from evalhub.common.plots.content import PlotContent
from evalhub.common.plots.drawing import BLUE, Drawing
from evalhub.common.plots.lettering import UNWRITABLE

_SVG = "{http://www.w3.org/2000/svg}"
_XLINK_HREF = "{http://www.w3.org/1999/xlink}href"
# None is wider than the font that the texts were measured in.
_FONTS = "Inter, 'DejaVu Sans', Helvetica, Arial, sans-serif"
_TARGET_RADIUS = "2.8"


def finished_svg(raw: bytes, plot: PlotContent, drawing: Drawing, *, linked: bool) -> str:
    """With no styles, which the content-security policy forbids, and with a title and perhaps a link on each point."""
    root = etree.fromstring(raw, etree.XMLParser(remove_blank_text=True, remove_comments=True))
    etree.strip_elements(root, f"{_SVG}style", f"{_SVG}metadata")
    for element in root.iter():
        _styles_to_attributes(element)
    # Nothing refers to the groups' ids, which would be the same in every plot of a page.
    for group in root.iter(f"{_SVG}g"):
        group.attrib.pop("id", "")
    etree.cleanup_namespaces(root)
    root.set("class", "plot")
    root.set("role", "group")
    root.set("aria-label", _writable(f"{plot.y_title or 'Systems'} against {plot.x_title}"))
    root.set("font-family", _FONTS)
    root.set("stroke-linejoin", "round")
    _add_targets(root, drawing, linked=linked)
    return etree.tostring(root, encoding="unicode")


def _styles_to_attributes(element: etree._Element) -> None:
    style = str(element.attrib.pop("style", ""))
    for declaration in style.split(";"):
        name, _, value = declaration.partition(":")
        if declaration and name.strip() != "font-family":
            element.set(name.strip(), value.strip())
    if target := element.attrib.pop(_XLINK_HREF, ""):
        element.set("href", target)


def _add_targets(root: etree._Element, drawing: Drawing, *, linked: bool) -> None:
    """A clear circle over each point, to point at."""
    layer = etree.SubElement(root, f"{_SVG}g", {"fill": BLUE, "fill-opacity": "0"})
    height = drawing.height
    for mark, (x, y) in drawing.points:
        parent = layer
        if linked and mark.url:
            # Thousands of stops would trap someone who uses the keyboard.
            parent = etree.SubElement(layer, f"{_SVG}a", href=mark.url, tabindex="-1")
        circle = etree.SubElement(parent, f"{_SVG}circle", cx=f"{x:.1f}", cy=f"{height - y:.1f}", r=_TARGET_RADIUS)
        etree.SubElement(circle, f"{_SVG}title").text = _writable(mark.title)


def _writable(text: str) -> str:
    return UNWRITABLE.sub(" ", text)
