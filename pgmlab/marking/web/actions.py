"""What the marking page can ask for, read from JSON and handed to the marker."""

from typing import Any

from pgmlab.errors import UserError
from pgmlab.marking.marker import Marker, NothingToUndo
from pgmlab.marking.numbers import typed_points
from pgmlab.record.marking_requests import reply_to_request
from pgmlab.text import counted


def perform(marker: Marker, request: dict[str, Any]) -> tuple[str | None, str]:
    """Returns the answer to show next, if it is another one, and what to tell the marker.

    Every value is text, as it was typed or as the page was given it.
    """
    answer, seen = str(request.get("answer")), str(request.get("seen"))
    match request:
        case {"do": "show"}:
            return None, ""
        case {"do": "toggle", "item": str(item)}:
            marker.toggle(answer, seen, _id(item))
        case {"do": "nothing"}:
            marker.set_whole_score(answer, seen, 0)
        case {"do": "full"}:
            marker.set_whole_score(answer, seen, marker.sheet.maximum)
        case {"do": "score", "score": str(score), "comment": str(comment)}:
            marker.set_score(answer, seen, typed_points(score), comment)
        case {"do": "comment", "comment": str(comment)}:
            marker.set_comment(answer, seen, comment)
        case {"do": "reuse", "comment": str(comment)}:
            marker.reuse_comment(answer, seen, comment)
        case {"do": "confirm"}:
            marker.confirm(answer, seen)
        case {"do": "blanks", "comment": str(comment)}:
            return None, f"Settled {counted(marker.settle_blanks(comment), 'blank answer')} at 0."
        case {"do": "points", "item": str(item), "was": str(was), "points": str(points)}:
            moved = marker.set_points(_id(item), _points(was), _points(points))
            return None, f"Rescored {counted(moved, 'answer')}."
        case {"do": "add", "text": str(text), "points": str(points)}:
            marker.add_item(text, _points(points))
        case {"do": "reword", "item": str(item), "was": str(was), "text": str(text)}:
            marker.reword_item(_id(item), was, text)
        case {"do": "remove", "item": str(item)}:
            return None, f"Removed the item, from {counted(marker.remove_item(_id(item)), 'mark')}."
        case {"do": "reply", "request": str(id_), "text": str(text)}:
            reply_to_request(marker.gradebook, _id(id_), marker.name, text)
            return None, "The reply is sent."
        case {"do": "undo"}:
            try:
                return marker.undo(), "Undone."
            except NothingToUndo as error:
                return None, str(error)
        case _:
            raise UserError("The server does not know that action. Reload the page.")
    return None, "Saved."


def _points(typed: str) -> float:
    if (points := typed_points(typed)) is None:
        raise UserError("A rubric item needs points.")
    return points


def _id(sent: str) -> int:
    return int(sent) if sent.isdecimal() and len(sent) < 10 else 0
