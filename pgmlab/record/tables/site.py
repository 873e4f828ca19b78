"""The course site: accounts, attempts and requests."""
