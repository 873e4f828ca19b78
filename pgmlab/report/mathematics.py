"""TeX as MathML that a browser sets as MathJax would, given `math.css`.

latex2mathml does the conversion. What follows it adds the spacing and the alphabets of TeX, which
browsers' MathML leaves to the writer.
"""

import contextlib
import html
import re
import unicodedata
from xml.etree.ElementTree import Element, tostring

from latex2mathml.converter import convert_to_element

LONGEST_FORMULA = 5000
MACRO = re.compile(r"\\(?:def|let|(?:re)?new(?:command|environment)|DeclareMathOperator)\b")
RESPELLINGS = {
    # latex2mathml lays out only `align*` as a table, and numbers the lines of `align`.
    r"\\(begin|end)\{(?:aligned|align|split|eqnarray\*?)\}": r"\\\1{align*}",
    r"\\(?:begin|end)\{equation\*?\}|\\nonumber\b|\\label\{[^{}]*\}": "",
    r"\\mathrm\s*(?:\{([A-Za-z]+)\}|([A-Za-z]))": r"\\text{\1\2}",
    # In a group of their own, brackets stretch to their matrix and not to the whole line.
    r"\\begin\{[pbBvV]matrix\}": r"{\g<0>",
    r"\\end\{[pbBvV]matrix\}": r"\g<0>}",
    r"\\arg(?![A-Za-z])": r"\\operatorname{arg}",
}
WITH_LIMITS = ("max", "min", "sup", "inf", "lim", "det")
SCRIPTED = ("msub", "msup", "msubsup", "munder", "mover", "munderover")
ROWS = ("math", "mrow", "mtd", "mstyle", "msqrt")
OPENING, CLOSING, UNSPACED = set("([{⟨"), set(")]}⟩"), set("|‖/")
ACCENTS = {"^": "ˆ", "~": "˜"}

TAGS = {
    *("mi", "mn", "mo", "ms", "mtext", "mspace", "mfrac", "mroot", "mtable", "mtr", "mpadded"),
    *("mphantom", "menclose", "merror", *SCRIPTED, *ROWS),
}
ATTRIBUTES = {
    *("display", "displaystyle", "scriptlevel", "mathvariant", "stretchy", "fence", "form"),
    *("separator", "accent", "largeop", "movablelimits", "minsize", "maxsize", "lspace", "rspace"),
    *("width", "linethickness", "columnalign", "notation", "mathcolor"),
}


def mathml(tex: str, is_block: bool) -> str | None:
    """None if it is not TeX that can be set. Sanitise the result, as for any text of a user's."""
    if len(tex) > LONGEST_FORMULA or MACRO.search(tex):  # macros could make it of any length
        return None
    for pattern, replacement in RESPELLINGS.items():
        tex = re.sub(pattern, replacement, tex)
    try:
        formula = convert_to_element(tex, display="block" if is_block else "inline")
        for element in formula.iter():
            _set_symbol(element)
        for row in [element for element in formula.iter() if element.tag in ROWS]:
            _space(row, is_block)
        return tostring(formula, encoding="unicode")
    except Exception:  # it has an exception of its own for each way that TeX can be wrong
        return None


def _set_symbol(element: Element) -> None:
    text = html.unescape(element.text or "")
    if element.tag == "mi" and text.startswith("\\") and text[1:].isalpha():
        element.set("mathcolor", "red")  # an unknown command
    elif (variant := element.get("mathvariant", "normal")) != "normal":
        text = "".join(_in_alphabet(letter, variant.upper()) for letter in text)
    elif element.tag == "mi" and "Α" <= text <= "Ω":
        element.set("mathvariant", "normal")
    elif element.tag == "mo" and text in UNSPACED:
        element.attrib |= {"lspace": "0", "rspace": "0"}
    element.text = text
    if element.tag == "msup" and element[-1].text in ("&#x02032;", "&#x02033;"):
        element.tag = "mrow"  # the font's prime is raised already
    if element.tag == "mover" and (accent := html.unescape(element[-1].text or "")) in "^~¯":
        element.set("accent", "true" if accent else "false")
        element[-1].text = ACCENTS.get(accent, accent)


def _in_alphabet(letter: str, alphabet: str) -> str:
    """Unicode has each alphabet in one block, but for the letters that it had before."""
    name = re.sub(r"LATIN |GREEK |LETTER |LUNATE ", "", unicodedata.name(letter, ""))
    alphabet = alphabet.replace("BOLD-", "BOLD ")
    for candidate in (f"MATHEMATICAL {alphabet} {name}", f"{alphabet} {name}"):
        with contextlib.suppress(KeyError):
            return unicodedata.lookup(candidate)
    return letter


def _space(row: Element, is_block: bool) -> None:
    """A thin space sets off a name such as `log`, and a sign clings to what follows it."""
    parts = list(row)
    for before, part, after in zip([None, *parts], parts, [*parts[1:], None], strict=False):
        follows_a_value = before is not None and (
            before.tag != "mo" or before.text in CLOSING | UNSPACED
        )
        if part.tag == "mo" and part.text in ("−", "+", "±") and not follows_a_value:
            part.set("form", "infix" if before is None and row.tag == "mtd" else "prefix")
        if not _is_name(base := _base(part)):
            continue
        precedes_a_value = after is not None and (
            _is_name(_base(after)) or _base(after).tag != "mo"
        )
        follows_a_name = before is not None and _is_name(_base(before))
        base.tag = "mo"
        base.set("lspace", "0.167em" if follows_a_value and not follows_a_name else "0")
        base.set("rspace", "0.167em" if precedes_a_value else "0")
        if is_block and part.tag == "msub" and (base.text or "").endswith(WITH_LIMITS):
            part.tag = "munder"


def _base(part: Element) -> Element:
    return part[0] if part.tag in SCRIPTED and len(part) else part


def _is_name(symbol: Element) -> bool:
    return symbol.tag in ("mi", "mo") and bool(re.fullmatch(r"[A-Za-z\s]{2,}", symbol.text or ""))
