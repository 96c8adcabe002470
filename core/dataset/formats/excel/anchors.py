"""What is tied to cells without being in them: links, comments, merges, rules, tables, pictures."""

import re
from xml.dom.minidom import Element, Text, parseString

from core.dataset.formats.excel.references import Deletion

_FORMULAS = frozenset(
    ["f", "formula", "formula1", "formula2", "definedName", "calculatedColumnFormula", "totalsRowFormula"]
)
_NEVER_EMPTY = frozenset(
    ["hyperlinks", "mergeCells", "dataValidations", "conditionalFormattings", "ignoredErrors"]
) | {"protectedRanges", "sparklines", "sparklineGroups", "sortState"}
_SHAPE = re.compile(r"<(\w+:|)shape\b.*?</\1shape>", re.DOTALL)
_NOTE_ROW = re.compile(r"(<(?:\w+:)?Row>)\s*(\d+)")
_NOTE_BOX = re.compile(r"(<(?:\w+:)?Anchor>)([\d\s,]+)")


def moved_part(xml: bytes, deletion: Deletion, own_sheet: str) -> bytes:
    """A part of the workbook after the deletion. `own_sheet` is the sheet that it belongs to, if any."""
    document = parseString(xml)  # Unlike ElementTree it keeps the prefixes, which Excel relies on.
    for element in list(document.getElementsByTagName("*")):
        name, text = element.localName, element.firstChild
        if name in _FORMULAS and isinstance(text, Text):
            # A rule's formula is written for the first cell of its range, whichever row that now is.
            text.data = deletion.formula(text.data, own_sheet, or_next=name != "definedName")
        if name == "hyperlink" and (place := element.getAttribute("location")):
            element.setAttribute("location", deletion.formula(place, own_sheet, or_next=True))
        if (element.getAttribute("sheet").casefold() or own_sheet) == deletion.sheet:
            _move(element, deletion)
    return document.toxml("UTF-8", standalone=True)


def moved_notes(vml: str, deletion: Deletion) -> str:
    """The boxes of comments. Their file is often not well-formed XML, and counts rows from 0."""

    def moved(shape: re.Match[str]) -> str:
        if not (found := _NOTE_ROW.search(shape[0])):
            return shape[0]
        row = int(found[2]) + 1
        if deletion.count(row, row):
            return ""
        up = row - deletion.row(row)

        def box(anchor: re.Match[str]) -> str:
            numbers = [int(number) for number in re.findall(r"\d+", anchor[2])]
            return anchor[1] + ", ".join(str(max(0, n - up * (at in (2, 6)))) for at, n in enumerate(numbers))

        return _NOTE_BOX.sub(box, _NOTE_ROW.sub(rf"\g<1>{row - 1 - up}", shape[0]))

    return _SHAPE.sub(moved, vml)


def _move(element: Element, deletion: Deletion) -> None:
    name, text, parent = element.localName, element.firstChild, element.parentNode
    for attribute in () if name == "selection" else ("ref", "sqref"):
        if areas := element.getAttribute(attribute):
            element.setAttribute(attribute, left := deletion.areas(areas))
            if not left or (name == "mergeCell" and len(set(left.split(":"))) == 1):
                _remove(element)
    if not isinstance(parent, Element):
        return
    if name == "sqref" and isinstance(text, Text):
        text.data = deletion.areas(text.data)
        if not text.data:
            _remove(parent)
    elif name == "brk" and parent.localName == "rowBreaks":
        element.setAttribute("id", str(deletion.row(int(element.getAttribute("id") or 0) + 1) - 1))
    elif name in ("oneCellAnchor", "twoCellAnchor"):
        _move_drawing(element, deletion)


def _move_drawing(anchor: Element, deletion: Deletion) -> None:
    """A picture that sits in a deleted row goes with it."""
    corners = [row.firstChild for row in anchor.getElementsByTagNameNS("*", "row")]
    texts = [text for text in corners if isinstance(text, Text)]
    rows = [int(text.data) + 1 for text in texts]
    if (
        rows
        and deletion.count(rows[0], rows[0])
        and rows[-1] - rows[0] <= 1
        and anchor.getElementsByTagNameNS("*", "pic")
    ):
        _remove(anchor)
    for text, row in zip(texts, rows, strict=True):
        text.data = str(deletion.row(row) - 1)


def _remove(element: Element) -> None:
    parent = element.parentNode
    if not isinstance(parent, Element):
        return
    parent.removeChild(element)
    if parent.hasAttribute("count"):
        parent.setAttribute("count", str(int(parent.getAttribute("count")) - 1))
    if parent.localName in _NEVER_EMPTY and not any(
        isinstance(child, Element) for child in parent.childNodes
    ):
        _remove(parent)
