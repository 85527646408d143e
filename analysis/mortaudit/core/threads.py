"""Work spread over the cores, in bounded memory."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor


def in_order[T](jobs: Iterable[Callable[[], T]]) -> Generator[T]:
    """Each job's result. A job is drawn only when a thread is about to be free for it."""
    workers = min(4, os.cpu_count() or 1) + 2  # Spares, since some wait for the disk or the GIL.
    with ThreadPoolExecutor(workers) as pool:
        running: deque[Future[T]] = deque()
        for job in jobs:
            running.append(pool.submit(job))
            if len(running) == workers:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
