"""Marking by a person: one question across the class."""
