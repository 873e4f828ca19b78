"""Calls to a Dask scheduler and its workers."""

import asyncio
import contextlib
import logging
import pickle
import warnings
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any

import dask
from dask.utils import parse_timedelta
from distributed import Client

from pgmlab.errors import UserError


class ClusterError(UserError):
    """No fault of the course or of a submission, so no existing mark is withdrawn for it."""


@dataclass
class _Call:
    """Unpickling this makes the call. Dask carries plain bytes, so the scheduler needs no pgmlab,
    and a worker that has none fails like any other task."""

    function: Callable[..., Any]
    arguments: tuple

    def __reduce__(self) -> tuple:
        return self.function, self.arguments


class Connection:
    def __init__(self, address: str) -> None:
        if not address.strip():  # Dask would start a cluster of its own
            raise ClusterError("--scheduler needs an address, such as tcp://127.0.0.1:8786.")
        self.address = address
        self.patience: float = parse_timedelta(dask.config.get("distributed.comm.timeouts.connect"))
        # Failures are told in our own words, and a submission may be large.
        logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
        warnings.filterwarnings("ignore", "Sending large graph")
        try:
            self.client: Any = Client(address, timeout=self.patience, set_as_default=False)
        except Exception as error:  # a bad address, certificate or version each has its own type
            raise ClusterError(
                f"The scheduler at {address} cannot be reached, so nothing was graded. "
                f"Check the address and the TLS settings: {error}"
            ) from error

    def close(self) -> None:
        with contextlib.suppress(OSError):
            self.client.close(timeout=self.patience)

    def workers(self) -> dict[str, dict[str, Any]]:
        """Those that take work, by address."""
        try:
            # `scheduler_info` would answer from its cache when the scheduler is gone.
            identity = self.client.scheduler.identity
            found = self.client.sync(identity, n_workers=-1, callback_timeout=self.patience)
        except Exception as error:
            raise self._lost() from error
        return {at: about for at, about in found["workers"].items() if about["status"] == "running"}

    def call(self, worker: str, function: Callable[..., Any], *arguments: Any) -> Future:
        """On this worker and no other. If it is gone, the future never finishes."""
        call = pickle.dumps(_Call(function, arguments))
        try:
            task = self.client.submit(pickle.loads, call, workers=[worker], pure=False)
        except Exception as error:
            raise self._lost() from error

        # Fetched in the background: `task.result()` would hang on a worker that has just died.
        async def fetch() -> Any:
            try:
                return await task
            finally:
                task.release()

        return asyncio.run_coroutine_threadsafe(fetch(), self.client.loop.asyncio_loop)

    def _lost(self) -> ClusterError:
        return ClusterError(
            f"The scheduler at {self.address} was lost. What was graded is recorded: "
            "run this again for the rest."
        )
