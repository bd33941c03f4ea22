"""One layer of threads at a time: either ours over blocks, or BLAS's within a product."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import cache
from itertools import chain, islice
from threading import local
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

MAX_THREADS = 4  # each holds a block and its temporaries, so more would break the memory bound

_WAITING = 2  # items, so that no thread idles while an earlier item finishes

_thread = local()


def thread_count() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, MAX_THREADS)


@cache
def _controller() -> Any:
    return ThreadpoolController()


def single_threaded_blas() -> AbstractContextManager[object]:
    limit: AbstractContextManager[object] = _controller().limit(limits=1, user_api="blas")
    return limit


def ordered_map(function: Callable[[Item], Outcome], items: Iterable[Item], *, pays: bool = True) -> Iterator[Outcome]:
    """`map` on all cores, in order, reading only a few items ahead.

    Threads do not pay for a single item, nor for work on small arrays, which holds the interpreter's lock.
    """
    items = iter(items)
    if not pays or getattr(_thread, "is_worker", False):  # within a worker, the cores are taken
        return map(function, items)
    first = list(islice(items, 2))
    several = len(first) > 1
    items = chain((first.pop(0) for _ in range(len(first))), items)  # lets go of each item once it is used
    return _threaded_map(function, items) if several else map(function, items)


def _mark_worker() -> None:
    _thread.is_worker = True


def _threaded_map(function: Callable[[Item], Outcome], items: Iterable[Item]) -> Iterator[Outcome]:
    threads = thread_count()
    pending: deque[Future[Outcome]] = deque()
    with single_threaded_blas(), ThreadPoolExecutor(threads, initializer=_mark_worker) as pool:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > threads + _WAITING:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
