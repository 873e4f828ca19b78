"""The words for a verdict, on a page and in the terminal alike."""

VERDICTS = {
    "passed": "Passed",
    "partial": "Partly right",
    "failed": "Failed",
    "not_attempted": "Not attempted",
    "manual": "For a marker",
    # Only before the work is returned:
    "received": "Received",
    "malformed": "Wrong form",
    "withheld": "Shown later",
}
COURSE_FAULT = (
    "A fault in the course stopped the grading. It is not your fault, and costs you nothing: "
    "your work will be graded once it is put right."
)
