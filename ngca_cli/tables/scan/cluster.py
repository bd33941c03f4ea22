"""--cluster: the parts of a Parquet table are summarized by Dask workers, which read the files themselves."""

import logging
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

from ngca_cli import __version__
from ngca_cli.errors import NgcaError
from ngca_cli.numerics.blocks.threads import thread_count
from ngca_cli.tables.scan.scanning import RemoteMap
from ngca_cli.tables.source import Part

CONNECT_SECONDS = 3
WORKER_SECONDS = 60
TASKS_AHEAD = 4  # for each worker thread; finished summaries wait on the workers until their turn

_local_cluster: list[Any] = []  # while it runs, so that a table opened within another's lifetime shares it


@contextmanager
def connect(address: str) -> Iterator[RemoteMap]:
    try:
        import distributed
    except ImportError:
        raise NgcaError("--cluster needs Dask: pip install 'ngca-cli[cluster]'") from None
    with ExitStack() as stack:
        log = logging.getLogger("distributed.client")  # prints tracebacks for failures that are reported here
        stack.callback(log.setLevel, log.level)
        log.setLevel(logging.CRITICAL)
        target = address
        if address == "local" and _local_cluster:
            target = _local_cluster[0]
        elif address == "local":
            local = distributed.LocalCluster(
                n_workers=thread_count(),
                threads_per_worker=1,
                host="127.0.0.1",
                dashboard_address=None,
                scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},  # or its status pages would take port 8787
                silence_logs=logging.CRITICAL,
            )
            _local_cluster.append(target := stack.enter_context(local))
            stack.callback(_local_cluster.clear)
        try:
            client = stack.enter_context(distributed.Client(target, timeout=CONNECT_SECONDS, set_as_default=False))
        except (OSError, ValueError) as error:
            raise NgcaError(
                f"--cluster: no Dask scheduler answers at {address}; give its address as tcp://HOST:PORT, or 'local'"
            ) from error
        yield partial(_map_parts, client, address)


def _require_same_version(client: Any, address: str) -> None:
    def version() -> str:  # defined here so that it travels by value, to a worker whose package lacks it
        import importlib.util

        return f"version {__import__('ngca_cli').__version__}" if importlib.util.find_spec("ngca_cli") else "no version"

    for theirs in set(client.run(version).values()) - {f"version {__version__}"}:
        raise NgcaError(
            f"--cluster: a worker at {address} has {theirs} of ngca-cli, and this is {__version__}; "
            "install the same there"
        )


def _map_parts(client: Any, address: str, function: Callable[[Part], Any], parts: Sequence[Part]) -> Iterator[Any]:
    """Results in the order of the parts. Dask runs a task again if its worker dies."""
    import distributed

    def require_workers() -> None:
        try:
            client.wait_for_workers(1, timeout=WORKER_SECONDS)
        except TimeoutError:
            raise NgcaError(f"--cluster: the scheduler at {address} has no workers") from None

    def result(future: Any) -> Any:
        while True:
            try:
                return future.result(timeout=WORKER_SECONDS)
            except TimeoutError:
                if future.status == "error":
                    raise
                require_workers()

    pending: deque[Any] = deque()
    try:
        require_workers()
        _require_same_version(client, address)
        ahead = TASKS_AHEAD * sum(client.nthreads().values())
        for part in parts:
            pending.append(client.submit(function, part, pure=False))
            if len(pending) > ahead:
                yield result(pending.popleft())
        while pending:
            yield result(pending.popleft())
    except (distributed.KilledWorker, CancelledError, OSError) as error:
        raise NgcaError(f"--cluster: the work at {address} was lost ({type(error).__name__}); see its logs") from error
