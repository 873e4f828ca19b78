"""Commands that run the course site, and say who may sign in."""

import typer

app = typer.Typer()
