"""Compare headings and names whatever their case, accents and punctuation."""

import re
import unicodedata

# Not the joiners, which are part of the spelling in some scripts.
INVISIBLE = re.compile("[\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff]")


def unaccented(text: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))


def words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", unaccented(text).casefold())


def name_key(name: str) -> tuple[str, ...]:
    """The same for `Zoé Le Goff` and `LE-GOFF, Zoe`."""
    return tuple(sorted(words(name)))


def tidy(text: str) -> str:
    """Without invisible characters, and with single plain spaces."""
    return " ".join(unicodedata.normalize("NFC", INVISIBLE.sub("", text)).split())
