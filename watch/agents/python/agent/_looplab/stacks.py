"""Reads the stacks of other threads."""

import asyncio
import functools
import itertools
import opcode
import os
from types import CodeType, FrameType
from typing import Any

DEEPEST = 200
MOST_WAITERS = 6
STARTED_IN = os.getcwd()


def frames_from(frame: FrameType | None, outer: FrameType | None = None) -> list[FrameType]:
    """Innermost first, and without `outer` or its callers."""
    frames: list[FrameType] = []
    while frame and frame is not outer and len(frames) < DEEPEST:
        frames.append(frame)
        frame = frame.f_back
    return frames


def frames_of_job(frame: FrameType) -> list[FrameType]:
    """A thread's stack. A pool's goes on with the coroutines that wait for its job."""
    frames = frames_from(frame)
    try:
        future = waiter_for_job(frame)
        for _ in range(MOST_WAITERS):
            waiting = []
            coroutine = future.get_coro() if isinstance(future, asyncio.Task) else None
            while step := getattr(coroutine, "cr_frame", None):
                waiting.append(step)
                coroutine = getattr(coroutine, "cr_await")
            frames += reversed(waiting)
            future = _waiter_of(future)
    except (AttributeError, KeyError, ValueError):
        pass  # it has moved on meanwhile
    return frames


def waiter_for_job(frame: FrameType) -> Any:
    futures = (_future_in(each) for each in reversed(frames_from(frame)))
    return _waiter_of(next(filter(None, futures), None))


def _future_in(frame: FrameType) -> Any:
    """That of the job, if this is the frame in which a pool runs one."""
    module = frame.f_globals.get("__name__") if frame.f_code.co_name == "run" else None
    if module == "anyio._backends._asyncio":
        return local_of(frame, "future")
    is_work_item = module == "concurrent.futures.thread"
    return getattr(local_of(frame, "self"), "future", None) if is_work_item else None


def _waiter_of(future: Any) -> Any:
    """The task that its end wakes, or the future that its end completes, as that of `gather`."""
    callbacks = getattr(future, "_done_callbacks", None) or [
        callback for callback, _ in getattr(future, "_callbacks", None) or ()
    ]
    for callback in callbacks:
        cells = getattr(callback, "__closure__", None) or ()
        for held in [getattr(callback, "__self__", None), *(each.cell_contents for each in cells)]:
            if isinstance(held, asyncio.Future) and held is not future:
                return held
    return None


def local_of(frame: FrameType, name: str) -> Any:
    variables = frame.f_locals
    value = variables.get(name)
    if isinstance(variables, dict):  # before Python 3.13 it is a copy, and keeps them all alive
        variables.clear()
    return value


def describe(frames: list[FrameType]) -> list[list[object]]:
    return [_describe(each.f_code, each.f_lasti, each.f_lineno or 0) for each in frames]


@functools.lru_cache(maxsize=1024)
def _describe_place(code: CodeType, file: str, offset: int, line: int) -> list[object]:
    path = file if file.startswith("<") else os.path.join(STARTED_IN, file)
    frame: list[object] = [code.co_name, path, code.co_firstlineno, 0]
    operation = opcode.opname[code.co_code[max(offset, 0)]]
    if "CALL" not in operation and operation != "CACHE":
        return frame + [line, 0]
    positions: Any = getattr(code, "co_positions", tuple)()  # from Python 3.11
    span: Any = next(itertools.islice(positions, offset // 2, None), [None])
    if None in span:
        return frame + [line, 0, line, 0]
    return frame + [span[0], span[2] + 1, span[1], span[3] + 1]


def _describe(code: CodeType, offset: int, line: int) -> list[object]:
    return _describe_place(code, code.co_filename, offset, line)  # equal code can be in two files
