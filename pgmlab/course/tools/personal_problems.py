"""A released cell, from its title on, with the table put in. It may use nothing of pgmlab."""

# mypy: ignore-errors
# @title The table of personal problems: run this cell. It holds no answers.
import hashlib
import json
import unicodedata

PROBLEMS = json.loads("""[]""")


def personal_problem(identifier):
    """The identifier without its letter case and spaces, and the problem that it picks."""
    typed = "" if identifier is Ellipsis or identifier is None else str(identifier)
    key = "".join(unicodedata.normalize("NFKC", typed).casefold().split())
    if not key:
        print("Type your identifier above and run both cells again: your numbers will change.")
    names, *rows = PROBLEMS
    row = int(hashlib.sha256(key.encode()).hexdigest(), 16) % len(rows)
    return key, dict(zip(names, rows[row], strict=True))
