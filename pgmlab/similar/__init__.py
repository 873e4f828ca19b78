"""Find the pairs of submissions that are alike in ways that are rare in the class."""
