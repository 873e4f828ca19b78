"""The command that looks for copied work."""

import typer

app = typer.Typer()
