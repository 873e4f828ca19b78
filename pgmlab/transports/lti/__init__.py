"""A learning platform, over LTI 1.3. The library pylti1p3 signs and verifies every message."""
