"""A package per assignment: its criteria, known mistakes, audit answers and problem table."""
