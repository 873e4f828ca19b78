"""Commands that finish a term."""

import typer

app = typer.Typer()
