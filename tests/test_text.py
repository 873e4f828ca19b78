import pytest

from pgmlab.text import duration


@pytest.mark.parametrize(
    ("seconds", "words"),
    [
        (0.2, "1 second"),
        (300, "5 minutes"),
        (108_061, "1 day 6 hours"),
        (172_830, "2 days 30 seconds"),  # a third day is begun, and may be charged
    ],
)
def test_a_duration_is_told_in_its_two_largest_units(seconds, words):
    assert duration(seconds) == words
