"""`python -m pgmlab.marking.pdf_pages COURSE FIRST PAGES < PDF` draws some pages of a PDF.

It prints how many pages there are in all, then each one asked for as a base64 JPEG.
It is a process of its own, confined like student code, as the file is a student's.
"""

import base64
import io
import sys
import tempfile
from pathlib import Path

import pypdfium2
from PIL import Image

from pgmlab.limits import MB
from pgmlab.sandbox.confinement import Confinement, landlock_abi

LONGER_SIDE = 2200  # pixels
MEMORY = 4096 * MB


def main(course: Path, first: int, pages: int) -> None:
    Image.preinit()
    content = sys.stdin.buffer.read()
    if abi := landlock_abi():
        import resource  # Windows has none

        if not 0 <= resource.getrlimit(resource.RLIMIT_AS)[0] < MEMORY:  # unlimited is -1
            resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
        with tempfile.TemporaryDirectory() as scratch:  # gone again: there is nowhere to write
            confinement = Confinement(abi, course, Path(scratch))
        confinement.apply()
    document = pypdfium2.PdfDocument(content)
    print(len(document))
    for number in range(first, min(len(document), first + pages)):
        page, picture = document[number], io.BytesIO()
        drawn = page.render(scale=LONGER_SIDE / max(page.get_size())).to_pil()
        drawn.convert("RGB").save(picture, "JPEG", quality=85)
        print(base64.b64encode(picture.getvalue()).decode())


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]))
