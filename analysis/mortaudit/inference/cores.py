"""Linear algebra on small matrices, with one job on each core."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any

from mortaudit.core import progress

_MOST_JOBS = 8
"""At once. Each may hold a few hundred megabytes of draws."""
_in_a_job = ContextVar("in_a_job", default=False)


@contextmanager
def one_thread() -> Iterator[None]:
    """On matrices this small, BLAS's threads only wait for each other and crowd the jobs."""
    with _thread_pools().limit(limits=1, user_api="blas"):
        yield


def each[T, R](work: Callable[[T], R], items: Iterable[T], label: str = "") -> list[R]:
    """Each item's result, in order. Within a job, whose fellows fill the cores, they take turns.

    The first is done alone. That builds what the rest share, such as the hash table of a pandas
    index, which two threads cannot safely build at once.
    """
    items = list(items)
    if _in_a_job.get():
        return [work(item) for item in items]
    jobs = min(_MOST_JOBS, os.process_cpu_count() or 1)

    def results() -> Iterator[R]:
        yield from map(work, items[:1])
        yield from pool.map(work, items[1:])

    with one_thread(), ThreadPoolExecutor(jobs, "", _in_a_job.set, (True,)) as pool:
        return list(progress.bar(results(), label=label, total=len(items)) if label else results())


@cache
def _thread_pools() -> Any:
    import scipy.linalg  # noqa: F401  It has a BLAS of its own, which must be loaded to be found.
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
