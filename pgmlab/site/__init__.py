"""The course site: a front end to the same workflows and the same record as the commands."""
