"""Self-checks generated from a grader: practice cases that a released notebook runs by itself."""
