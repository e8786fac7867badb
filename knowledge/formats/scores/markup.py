"""Building XML in which users' text stays text."""

from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from knowledge.engine.spelling import UNSTORABLE


def tag(name: str, /, *children: Element | str, **attributes: object) -> Element:
    element = Element(name, {key: _printable(value) for key, value in attributes.items()})
    for child in children:
        if isinstance(child, str):
            element.text = _printable(child)
        else:
            element.append(child)
    return element


def to_bytes(root: Element) -> bytes:
    ElementTree.indent(root)
    text = ElementTree.tostring(root, encoding="unicode")
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'.encode()


def _printable(value: object) -> str:
    return UNSTORABLE.sub("\ufffd", str(value))
