"""Libraries that need a change to work in a run. Each is changed when it is imported."""

import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec, PathFinder
from typing import Any

from pgmlab.sandbox import drawing, pools

CHANGES: dict[str, Callable[[Any], None]] = {
    "concurrent.futures.process": pools.serial_executor,
    "matplotlib.pyplot": drawing.ration_matplotlib,
    "multiprocessing": pools.serverless_manager,
    "multiprocessing.heap": pools.shared_values_in_scratch,
    "multiprocessing.pool": pools.serial_pool,
    "networkx": drawing.ration_networkx,
    "torch.utils.data.dataloader": pools.serial_data_loader,
}
if sys.platform == "linux":
    CHANGES["_multiprocessing"] = pools.unnamed_semaphores
    CHANGES["multiprocessing.context"] = pools.always_fork


def adapt_libraries() -> None:
    for name in CHANGES.keys() & sys.modules.keys():
        CHANGES[name](sys.modules[name])
    sys.meta_path.insert(0, _Finder())


class _Finder:
    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name not in CHANGES or not (spec := PathFinder.find_spec(name, path)):
            return None
        loader: Any = spec.loader
        execute = loader.exec_module

        def execute_and_change(module: Any) -> None:
            execute(module)
            CHANGES[name](module)

        loader.exec_module = execute_and_change
        return spec
