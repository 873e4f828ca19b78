"""Which files some code relies on."""

import re
from collections.abc import Iterable, Mapping

IMPORTS = re.compile(
    r"^\s*(?:from|import|%run)\s[^#\n]*"
    r"|;\s*(?:from\s+[\w.]+\s+)?import\s[^#\n]*"
    r"|\b(?:import_module|__import__|run_module)\(\s*[\"'][\w.]+",
    re.MULTILINE,
)


def named_by(texts: Iterable[str], files: Mapping[str, bytes]) -> dict[str, bytes]:
    """The files that these texts import or name, and those that such modules do in turn."""
    named: dict[str, bytes] = {}
    pending = list(texts)
    while pending:
        text = pending.pop()
        imports = " ".join(IMPORTS.findall(text))
        for name in files.keys() - named.keys():
            module = re.escape(name.split("/")[0].removesuffix(".py"))
            is_imported = name.endswith(".py") and re.search(rf"\b{module}\b", imports)
            if is_imported or re.search(rf"(?<![\w-]){re.escape(name.split('/')[-1])}", text):
                named[name] = files[name]
                pending += [files[name].decode(errors="replace")] if name.endswith(".py") else []
    return dict(sorted(named.items()))
