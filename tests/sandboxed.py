"""A student's code in the real sandbox, for tests of criteria that need no whole notebook."""

import contextlib

from pgmlab.judge.sandbox_work import SandboxWork
from pgmlab.limits import Limits
from pgmlab.sandbox.confinement import required_abi
from pgmlab.sandbox.session import Sandbox, modules_to_warm
from pgmlab.statements import parse


@contextlib.contextmanager
def open_sandbox(folder):
    sandbox = Sandbox(folder, required_abi())
    try:
        yield sandbox
    finally:
        sandbox.close()


@contextlib.contextmanager
def running(sandbox, code, files=None, warm=True):
    code = "import numpy as np\n" + code
    with sandbox.child(files or {}, Limits(), modules_to_warm(code) if warm else []) as child:
        for statement in parse(code).statements:
            child.request("execute", statement.text, False)
        yield SandboxWork(child)
