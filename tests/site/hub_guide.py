"""A real JupyterHub on loopback, set up by the code blocks of docs/jupyterhub.md."""

import contextlib
import os
import re
import secrets
import shutil
import socket
import subprocess
import sys
import sysconfig
from importlib.metadata import entry_points
from pathlib import Path

import psutil
import pytest
import requests

from tests import support
from tests.support import wait_for

BORROWED_DATA = (
    "share/jupyterhub",
    "share/jupyter/lab",
    "share/jupyter/kernels",
    "share/jupyter/nbconvert",
    "etc/jupyter/jupyter_server_config.d/jupyterlab.json",
)
# What a test cannot take from the guide: passwords, Unix accounts, and fixed ports.
FOR_TESTS = """
c.JupyterHub.authenticator_class = "dummy"
c.DummyAuthenticator.password = {password!r}
c.JupyterHub.spawner_class = "simple"
c.SimpleLocalProcessSpawner.home_dir_template = {homes!r}
c.JupyterHub.hub_bind_url = "http://127.0.0.1:{hub}"
c.ConfigurableHTTPProxy.api_url = "http://127.0.0.1:{proxy}"
c.Spawner.start_timeout = c.Spawner.http_timeout = 600
c.Spawner.args = [
    "--allow-root",
    "--LabApp.expose_app_in_browser=True",
    "--LabApp.news_url=None",
    "--LabApp.extension_manager=readonly",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
]
c.JupyterHub.services[0].pop("user")
"""


class Guide:
    """Its paths are moved into `root`, and its addresses to free ports."""

    def __init__(self, root, base_url=""):
        if not shutil.which("configurable-http-proxy"):
            (pytest.fail if os.environ.get("CI") else pytest.skip)(
                "It needs configurable-http-proxy"
            )
        with contextlib.ExitStack() as stack:
            taken = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(4)]
            public, self.site_port, self.hub_port, self.proxy_port = (
                one.getsockname()[1] for one in taken
            )
        self.root, self.password = root, secrets.token_hex()
        self.url = f"http://127.0.0.1:{public}{base_url}"
        self.site = f"{self.url}/services/pgmlab"
        self.api = f"http://127.0.0.1:{self.hub_port}{base_url}/hub/api"
        self.changes = {
            "https://hub.example.edu": self.url,
            "http://127.0.0.1:8000": self.url,
            "http://hub:8081/hub/api": self.api,
            "8100": str(self.site_port),
            "the-secret": secrets.token_hex(),
        } | {path: f"{root}{path}" for path in ("/opt/hub", "/etc/jupyterhub", "/home/pgm")}

    def blocks(self, language):
        page = (support.REPOSITORY / "docs" / "jupyterhub.md").read_text()
        page = re.sub("|".join(map(re.escape, self.changes)), lambda m: self.changes[m[0]], page)
        return re.findall(rf"(?s)```{language}\n(.*?)```", page)

    @contextlib.contextmanager
    def hub(self, command, more_settings=""):
        folder, log = self.root / "etc/jupyterhub", self.root / "hub.log"
        folder.mkdir(parents=True, exist_ok=True)
        ours = FOR_TESTS.format(
            password=self.password,
            homes=f"{self.root}/home/{{username}}",
            hub=self.hub_port,
            proxy=self.proxy_port,
        )
        (settings,) = self.blocks("python")
        (folder / "jupyterhub_config.py").write_text(settings + ours + more_settings)
        with log.open("w") as output:
            process = psutil.Popen(command, cwd=folder, stdout=output, stderr=output)
        try:
            wait_for(lambda: "is now running" in log.read_text() or process.poll() is not None, 600)
            assert process.poll() is None, log.read_text()
            yield
        finally:
            started = [process, *process.children(recursive=True)] if process.poll() is None else []
            for one in started[:1]:
                one.terminate()
            psutil.wait_procs(started[:1], 120)
            for one in started:
                with contextlib.suppress(psutil.NoSuchProcess):
                    one.kill()

    def logged_in(self, name):
        """To the hub, with the cookies that a browser would have."""
        browser, address = requests.Session(), f"{self.url}/hub/login?next=home"
        browser.get(address)
        form = {"username": name, "password": self.password, "_xsrf": browser.cookies["_xsrf"]}
        assert browser.post(address, form, allow_redirects=False).status_code == 302
        return browser


def borrowing_environment(folder):
    """A new environment with links to the tests' packages, but for pgmlab. It saves minutes."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    ours = Path(sysconfig.get_path("purelib"))
    packages = folder / ours.relative_to(sys.prefix)
    for entry in ours.iterdir():
        if "pgmlab" not in entry.name and entry.suffix != ".pth":
            (packages / entry.name).symlink_to(entry)
    # As `pgmlab` does, to start 1.4 s sooner.
    (packages / "quick.pth").write_text("import sys; sys.modules['rfc3987_syntax'] = None\n")
    for part in BORROWED_DATA:
        (folder / part).parent.mkdir(parents=True, exist_ok=True)
        (folder / part).symlink_to(Path(sys.prefix, part))
    for script in entry_points(group="console_scripts"):
        if script.name.startswith(("pip", "jupyter")):
            path = folder / "bin" / script.name
            path.write_text(
                f"#!{folder}/bin/python\nimport sys\n"
                f"from {script.module} import {script.attr.partition('.')[0]}\n"
                f"sys.exit({script.attr}())\n"
            )
            path.chmod(0o755)
