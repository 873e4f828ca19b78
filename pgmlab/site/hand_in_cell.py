# @title Hand in: run this cell, save the notebook, and run this cell again.
def _hand_in(site: str, assignment: str, notebook: str, other_notebooks: list, state: dict) -> None:
    import getpass
    import json
    import os
    import re
    import sys
    import time
    import urllib.error
    import urllib.request
    import uuid
    from pathlib import Path

    def saved_file() -> "Path | None":
        """Jupyter names the file that the kernel was started for."""
        names = [Path(os.environ.get("JPY_SESSION_NAME", notebook)).name, notebook]
        return next((Path(name) for name in names if Path(name).is_file()), None)

    def on_screen() -> bytes:
        """Colab hands over the notebook as it is shown, saved or not."""
        reply = sys.modules["google.colab"]._message.blocking_request(
            "get_ipynb", request="", timeout_sec=60
        )
        return json.dumps(reply["ipynb"]).encode()

    def beside(content: bytes) -> dict:
        """The modules that the work imports, and its documents."""
        files: dict = {}
        text = content.decode(errors="replace")
        modules = [*Path().glob("*.py"), *Path().glob("[!.]*/*.py")]
        while used := [p for p in modules if re.search(rf"\b{module_name(p)}\b", text)]:
            modules = [path for path in modules if path not in used]
            files |= {path.as_posix(): path.read_bytes() for path in used}
            text = " ".join(files[path.as_posix()].decode(errors="replace") for path in used)
        reports = [p for p in Path().glob("*.pdf") if re.search("report|rapport", p.name.lower())]
        return files | {path.name: path.read_bytes() for path in reports}

    def module_name(path: Path) -> str:
        name = re.escape(path.parts[0].removesuffix(".py"))
        return rf"(?:import|from)\s[\w., ]*?\b{name}"

    def ask(path: str, token: str, files: "dict | None" = None) -> dict:
        boundary, body = uuid.uuid4().hex, b""
        for name, content in (files or {}).items():
            quoted = name.replace('"', "%22")
            head = f'Content-Disposition: form-data; name="file"; filename="{quoted}"'
            body += f"--{boundary}\r\n{head}\r\n\r\n".encode() + content + b"\r\n"
        request = urllib.request.Request(f"{site}/api/{path}")
        request.add_unredirected_header("Authorization", f"Bearer {token}")
        if files:
            request.add_header("Content-Type", f"multipart/form-data; boundary={boundary}")
            request.data = body + f"--{boundary}--\r\n".encode()
        with urllib.request.urlopen(request, timeout=180) as reply:
            return json.load(reply)

    def token() -> str:
        """A hub's token opens the student's server, so it goes only to sites that the hub names."""
        named = [url.rstrip("/") for url in os.environ.get("PGMLAB_HUB_SITES", "").split()]
        if site in named and os.environ.get("JUPYTERHUB_API_TOKEN"):
            return os.environ["JUPYTERHUB_API_TOKEN"]
        if not state.get("token"):
            typed = os.environ.get("PGMLAB_TOKEN") or getpass.getpass("Your token, or your link: ")
            state["token"] = re.sub(r"[^\w-]", "", typed.rpartition("=")[2], flags=re.ASCII)
        return state["token"]

    def send(files: dict) -> "dict | None":
        most = ask(f"assignments/{assignment}", token())["upload_mb"]
        if sum(map(len, files.values())) > most * 2**20:
            print(f"NOT handed in: the work is larger than {most:g} MB. Clear large outputs.")
            return None
        return ask(f"attempts/{assignment}", token(), files)

    def follow(attempt: dict) -> None:
        print(attempt["receipt"])
        until = time.monotonic() + 600
        while attempt["status"] != "done" and not attempt["waiting"] and time.monotonic() < until:
            time.sleep(0.5)
            attempt = ask(f"attempts/{assignment}/{attempt['id']}", token())
        print(f"\n{attempt['text']}\n\nAll your attempts: {site}/assignments/{assignment}")

    # It takes two runs with no other cell in between, which Run All never makes.
    shell = getattr(sys.modules.get("IPython"), "get_ipython", lambda: None)()
    colab, path = sys.modules.get("google.colab"), saved_file()
    count, saved_at = getattr(shell, "execution_count", None), path and path.stat().st_mtime_ns
    first, state["first"] = state.get("first"), (count, saved_at, time.monotonic())
    if not (first and count and count == first[0] + 1 and time.monotonic() < first[2] + 120):
        save = "" if colab else "save the notebook (Ctrl+S), then "
        print(f"Nothing was sent. To hand in, {save}run this cell again within two minutes.")
        return
    if not colab and not path:
        print(f"NOT handed in: {notebook} is not in {Path.cwd()}. Upload it at {site}")
        return
    if not colab and saved_at == first[1]:
        print(f"NOT handed in: {path} has not been saved just now, so work could be missing.")
        print("Save it (Ctrl+S), and run this cell again.")
        return
    del state["first"]
    content = path.read_bytes() if path and not colab else on_screen()
    others = {name: Path(name).read_bytes() for name in other_notebooks if Path(name).is_file()}
    outcome = "NOT handed in"
    try:
        if attempt := send(others | beside(content) | {notebook: content}):
            outcome = "It is handed in, but the result cannot be shown"
            follow(attempt)
    except urllib.error.HTTPError as error:
        state["token"] = None if error.code in (401, 403) else state.get("token")
        is_ours = error.headers.get_content_type() == "application/json"
        print(f"{outcome}: {json.load(error)['error'] if is_ours else error}")
    except OSError as error:
        print(f"{outcome}: {site} does not answer ({error}). Check your attempts there.")
