"""Looks at the thread pools a few times a second. Only a full one has its threads sampled."""

import math
import sys
import threading
from typing import Any, Iterator, NamedTuple

from .link import Link
from .routes import request_in
from .stacks import describe, frames_of_job, waiter_for_job

MOST_SAMPLED = 8  # of one pool's threads in one look; each then stands for several


class Pool(NamedTuple):
    name: str
    size: int
    threads: list[threading.Thread]
    has_queue: bool
    tasks: Any = None  # those that hold a place in it, if its threads also serve others


def executors() -> Iterator[Pool]:
    """asyncio's is a ThreadPoolExecutor like any other."""
    queues = getattr(sys.modules.get("concurrent.futures.thread"), "_threads_queues", {})
    by_executor: dict[Any, list[threading.Thread]] = {}
    for thread in list(queues):
        if arguments := getattr(thread, "_args", None):
            by_executor.setdefault(arguments[0](), []).append(thread)
    for executor, threads in by_executor.items():
        if executor and not executor._shutdown:
            name = "asyncio" if executor._thread_name_prefix == "asyncio" else "ThreadPoolExecutor"
            has_queue = len(threads) >= executor._max_workers and not executor._work_queue.empty()
            yield Pool(name, executor._max_workers, threads, has_queue)


def anyio_pools() -> Iterator[Pool]:
    """FastAPI runs each plain `def` there. Jobs wait at a limiter that is kept for each loop."""
    for variables in list(getattr(sys.modules.get("anyio.lowlevel"), "_run_vars", {}).values()):
        for key, limiter in variables.items():
            if getattr(key, "_name", key) == "_default_thread_limiter":
                threads = [t for t in threading.enumerate() if t.name == "AnyIO worker thread"]
                has_queue = limiter.statistics().tasks_waiting > 0
                size = int(min(limiter.total_tokens, 1e6))
                yield Pool("anyio", size, threads, has_queue, limiter._borrowers)


class PoolWatch:
    def __init__(self, link: Link) -> None:
        self._link = link
        self._known: set[tuple[str, int]] = set()
        self._queued_at_ms: dict[tuple[str, int], float] = {}
        self._looks = 0

    def look(self, at_ms: float) -> None:
        """A pool is full if it had a queue at the last look too."""
        try:
            pools = [*executors(), *anyio_pools()]
        except (AttributeError, RuntimeError, TypeError):  # a thread came or went meanwhile
            return
        before, self._queued_at_ms = self._queued_at_ms, {}
        self._looks += 1
        for pool in pools:
            key = (pool.name, pool.size)
            if pool.has_queue:
                self._queued_at_ms[key] = at_ms
            full_ms = at_ms - before.get(key, at_ms) if pool.has_queue else 0
            if full_ms > 0 or key not in self._known:
                self._known.add(key)
                self._link.queue(pool={
                    "name": pool.name, "threads": pool.size, "at_ms": at_ms, "full_ms": full_ms,
                    "jobs": self._jobs_in(pool, full_ms) if full_ms > 0 else [],
                })

    def _jobs_in(self, pool: Pool, full_ms: float) -> list[dict[str, object]]:
        stride = math.ceil(len(pool.threads) / MOST_SAMPLED) or 1
        frames = sys._current_frames()
        threads = pool.threads[self._looks % stride::stride]
        tops = [frames[each.ident] for each in threads if each.ident in frames]
        stacks = [
            frames_of_job(top) for top in tops
            if pool.tasks is None or waiter_for_job(top) in pool.tasks
        ]
        return [
            {"held_ms": stride * full_ms, "frames": describe(stack), "request": request_in(stack)}
            for stack in stacks
        ]
