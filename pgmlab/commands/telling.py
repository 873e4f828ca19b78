"""What the transports' workflows did, as lines for a terminal or for nbgrader's log."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path

from pgmlab.record.submission_store import REPLACED, Change
from pgmlab.text import counted
from pgmlab.transports.lms.filling import FilledSheet
from pgmlab.transports.remarks import Collected, Remark
from pgmlab.workflow.early import SentEarly
from pgmlab.workflow.give_back import Returned, Route, unfinished

ROUTES = {
    Route.ZIP: "Wrote {out}, with feedback for {students}.",
    Route.EXCHANGE: "Returned the feedback on {name} to {students}.",
    Route.SITE: "Returned the feedback on {name} to {students}, on the course site.",
    Route.PLATFORM: "Sent the learning platform the new marks of {students}.",
}


def remark_lines(remarks: Iterable[Remark], indent: str = "") -> list[str]:
    return [indent + remark.in_words() for remark in remarks]


def count_changes(changes: Mapping[str, Change]) -> str:
    counts = Counter(changes.values())
    return f"{counts['new']} new, {counts['updated']} updated, {counts['unchanged']} unchanged"


def collected_lines(name: str, done: Collected) -> list[str]:
    lines = [f"Collected {name}: {count_changes(done.changes)}."]
    if updated := [student for student, change in done.changes.items() if change == "updated"]:
        lines.append(f"  Updated, with the old work kept in {REPLACED}/: {', '.join(updated)}")
    lines += remark_lines(done.remarks, "  ")
    if done.left_out:
        lines += ["NOT COLLECTED:", *remark_lines(done.left_out, "  ")]
    return lines


def returned_lines(name: str, done: Returned, out: Path | None = None) -> list[str]:
    lines = [] if done.sent else [f"No feedback of {name} is ready to return."]
    for route, sent in done.sent.items():
        students = counted(len(sent.students), "student")
        lines.append(ROUTES[route].format(name=name, out=out, students=students))
        lines += remark_lines(sent.remarks, "  ")
    held = defaultdict(list)
    for card in done.held_back:
        held[unfinished(card)].append(card.student)
    for why, ids in held.items():
        lines += [f"HELD BACK: {', '.join(ids)}", f"  {why}"]
    return lines


def early_lines(name: str, done: SentEarly, out: Path | None) -> list[str]:
    lines = []
    for sent in done.sent.values():
        students = counted(len(sent.students), "student")
        did = f"Wrote {out}, with early feedback for" if out else "Sent early feedback to"
        lines.append(f"{did} {students}. It does not count as the return of {name}.")
        lines += remark_lines(sent.remarks, "  ")
    if not done.sent:
        on_site = f"{name} is on the course site alone, where students see early feedback already."
        lines.append(on_site if done.ready else f"No work on {name} can be given early feedback.")
    if done.returned:
        lines.append(f"Left out: {counted(len(done.returned), 'student')} with final feedback.")
    return lines + [f"NOT SENT: {student}\n  {why}" for student, why in done.faults.items()]


def filled_lines(out: Path, done: FilledSheet) -> list[str]:
    lines = [
        f"Wrote {out}: {counted(done.written, 'mark')} for {counted(done.listed, 'student')} under "
        f"'{done.column}', out of {float(done.maximum):g}."
    ]
    if done.provisional:
        waiting = counted(len(done.provisional), "student")
        lines.append(f"PROVISIONAL for {waiting}: unmarked answers add nothing.")
    return lines + remark_lines(done.remarks)
