"""Comments are reused a paragraph at a time."""

from collections import Counter

from pgmlab.record.sheet import StudentAnswer


def paragraphs(comment: str) -> list[str]:
    return [part.strip() for part in comment.split("\n\n") if part.strip()]


def reusable_comments(answers: list[StudentAnswer]) -> list[str]:
    """Every paragraph of a comment on these answers, the commonest first."""
    used = Counter(part for answer in answers for part in paragraphs(answer.decision.comment))
    return [part for part, _ in used.most_common()]
