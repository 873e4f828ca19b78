"""Run `pgmlab lab` or `pgmlab mark` on loopback, as a user would."""

import contextlib
import os
import secrets
import subprocess
from dataclasses import dataclass

from tests import support


@dataclass
class Server:
    url: str  # with no slash at the end
    token: str


@contextlib.contextmanager
def serving(course, home, *arguments):
    """`home` is an empty folder for Jupyter's own files."""
    token, log = secrets.token_hex(), home / "jupyter.log"
    folders = {f"JUPYTER_{kind}_DIR": str(home) for kind in ("CONFIG", "DATA", "RUNTIME")}
    options = ["--no-browser", "--", "--allow-root", "--ip=127.0.0.1", "--port=0"]
    with log.open("w") as output:
        process = subprocess.Popen(
            support.command("pgmlab", *arguments, *options),
            cwd=course.root,
            env=os.environ | folders | {"JUPYTER_TOKEN": token},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        )
    try:
        yield Server(f"http://127.0.0.1:{support.jupyter_port(process, home)}", token)
    finally:
        process.kill()
        process.wait()
