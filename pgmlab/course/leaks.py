"""Whether a file gives away a solution or a hidden test, whatever its name or format.

Exports change spacing, markup and encoding, but keep the letters and their order. So texts are
compared by their letters alone.
"""

import base64
import binascii
import bz2
import contextlib
import gzip
import html
import io
import lzma
import re
import string
import tarfile
import unicodedata
import zipfile
from collections.abc import Iterable, Iterator
from enum import IntEnum

from pgmlab.assignment import Cell
from pgmlab.limits import MB

PRIVATE = re.compile(r"solution|hidden|^autotests\.yml$", re.IGNORECASE)
MARKERS = (b"beginsolution", b"beginhiddentests", b"beginmarkscheme")
MARKER_LINE = re.compile(r"(?m)^.*(BEGIN|END) (SOLUTION|HIDDEN TESTS|MARK SCHEME).*$")
NO_SECRET = re.compile(r"\s*(import |from \S+ import |if __name__)")
SHORTEST_LINE, SHORTEST_CELL = 16, 12  # letters; anything shorter could be there by chance
SHORTEST_GRADER = 100  # less is a package's docstring or its imports
LARGEST_DOCUMENT = 30 * MB  # a larger file is data, and is searched only as it is
DEEPEST = 4
STREAMS = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ": lzma.open}
CLOSED = (b"7z\xbc\xaf", b"Rar!\x1a", b"\x28\xb5\x2f\xfd")  # 7-Zip, RAR, Zstandard
NOT_ASCII_LETTERS = bytes(set(range(256)) - set(string.ascii_letters.encode()))
MARKUP = re.compile(r"<[^<>]{1,2000}>|\\PY\{[^{}]*\}|\\PYZ\w\w|\\[nrt]")  # HTML, LaTeX, JSON
RTF_MARKUP = re.compile(r"\\'[0-9a-f]{2}|\\[a-zA-Z]+|\\\\")
BASE64 = re.compile(rb"(?:[A-Za-z0-9+/]{60,}(?:\r?\n|\\n)?)+[A-Za-z0-9+/]*")


class Evidence(IntEnum):
    """From the weakest to the strongest."""

    NONE = 0
    UNREADABLE = 1
    A_LINE = 2  # or, inside an archive, a telling name
    A_COPY = 3


class Secrets:
    """What the source notebooks and the private modules hold, and the release does not."""

    def __init__(
        self, cells: list[Cell], modules: Iterable[bytes], graders: Iterable[bytes] = ()
    ) -> None:
        """`graders` count only whole, since a line of theirs may quote the statement."""
        public = _letters("\n".join(cell.released for cell in cells))
        secret = [MARKER_LINE.sub("", c.source) for c in cells if c.source != c.released]
        secret += [module.decode(errors="replace") for module in modules]
        lines = [line for text in secret for line in text.splitlines() if not NO_SECRET.match(line)]

        def telling(texts: list[str], shortest: int) -> set[bytes]:
            found = (_letters(text) for text in texts)
            return {text for text in found if len(text) >= shortest and text not in public}

        self.copies = telling(secret, SHORTEST_CELL) | set(MARKERS)
        self.copies |= telling([g.decode(errors="replace") for g in graders], SHORTEST_GRADER)
        self.lines = telling(lines, SHORTEST_LINE)

    def evidence_in(self, content: bytes, depth: int = 0) -> Evidence:
        found = Evidence.NONE
        try:
            for name, inner in _parts(content) if depth < DEEPEST else ():
                found = max(found, self.evidence_in(inner, depth + 1))
                # Model files keep their tensors under names such as `hidden.weight`.
                if PRIVATE.search(name) and not name.endswith(".npy"):
                    found = max(found, Evidence.A_LINE)
        except Exception:  # each format has its own ways to be damaged or locked
            found = max(found, Evidence.UNREADABLE if depth == 0 else Evidence.NONE)
        for text in _readings(content):
            if any(copy in text for copy in self.copies):
                return Evidence.A_COPY
            if any(line in text for line in self.lines):
                found = max(found, Evidence.A_LINE)
        return found


def _letters(text: str) -> bytes:
    return re.sub(r"[\W\d_]+", "", unicodedata.normalize("NFKC", text)).casefold().encode()


def _readings(content: bytes) -> Iterator[bytes]:
    """The file's letters: as bytes in any encoding, then as text, with and without its markup."""
    yield content.translate(None, NOT_ASCII_LETTERS).lower()
    is_wide = content.startswith((b"\xff\xfe", b"\xfe\xff"))
    if len(content) > LARGEST_DOCUMENT or (b"\0" in content[:1000] and not is_wide):
        return
    text = content.decode("utf-16" if is_wide else "utf-8", errors="ignore")
    if not text.isascii():
        yield _letters(text)
    markup = RTF_MARKUP if text.startswith("{\\rtf") else MARKUP
    if (plain := html.unescape(markup.sub("", text))) != text:
        yield _letters(plain)


def _parts(content: bytes) -> Iterator[tuple[str, bytes]]:
    """What a file holds in a packed form, by name where it has one."""
    stream = io.BytesIO(content)
    if content.startswith(CLOSED):
        raise ValueError("this kind of archive cannot be opened")
    if content.startswith(b"PK\x03\x04"):
        with zipfile.ZipFile(stream) as archive:
            yield from ((info.filename, archive.read(info)) for info in archive.infolist())
    elif content[257:262] == b"ustar":
        with tarfile.open(fileobj=stream) as tar:
            yield from ((i.name, f.read()) for i in tar if i.isreg() and (f := tar.extractfile(i)))
    elif start := next((start for start in STREAMS if content.startswith(start)), None):
        with STREAMS[start](stream) as unpacked:  # type: ignore[operator]
            yield "", unpacked.read()
    elif b"%PDF-" in content[:1024]:
        yield from _pdf_parts(content)
    elif len(content) <= LARGEST_DOCUMENT:
        for run in BASE64.findall(content):
            with contextlib.suppress(binascii.Error):
                yield "", base64.b64decode(run.replace(b"\\n", b"") + b"==")


def _pdf_parts(content: bytes) -> Iterator[tuple[str, bytes]]:
    import pypdfium2  # only an assignment with a PDF needs it

    with contextlib.closing(pypdfium2.PdfDocument(content)) as pdf:
        yield "", "\n".join(page.get_textpage().get_text_range() for page in pdf).encode()
        for attached in map(pdf.get_attachment, range(pdf.count_attachments())):
            yield attached.get_name(), bytes(attached.get_data())
