"""Reads the stacks of other threads."""

import asyncio
import functools
import itertools
import opcode
import os
from types import CodeType, FrameType
from typing import Any

DEEPEST = 200
STARTED_IN = os.getcwd()


def frames_from(frame: FrameType | None, outer: FrameType | None = None) -> list[FrameType]:
    """Innermost first, and without `outer` or its callers."""
    frames: list[FrameType] = []
    while frame and frame is not outer and len(frames) < DEEPEST:
        frames.append(frame)
        frame = frame.f_back
    return frames


def frames_of_job(frame: FrameType, loop: asyncio.AbstractEventLoop) -> list[FrameType]:
    """A thread's stack. A pool's goes on with the coroutines that wait for its job."""
    frames = frames_from(frame)
    try:
        future = next(filter(None, map(_future_in, reversed(frames))), None)
        waiters = (each for each in asyncio.all_tasks(loop) if _waits_for(each, future))
        task = next(waiters, None) if future else None
    except (AttributeError, KeyError, RuntimeError, ValueError):  # it moved on meanwhile
        return frames
    waiting = []
    coroutine = task and task.get_coro()
    while step := getattr(coroutine, "cr_frame", None):
        waiting.append(step)
        coroutine = getattr(coroutine, "cr_await")
    return frames + waiting[::-1]


def _waits_for(task: Any, future: object) -> bool:
    return task._fut_waiter is future


def _future_in(frame: FrameType) -> object:
    """The loop's future for the job, if this is the frame in which a pool runs one."""
    module = frame.f_globals.get("__name__") if frame.f_code.co_name == "run" else None
    if module == "anyio._backends._asyncio":
        return frame.f_locals.get("future")
    if module != "concurrent.futures.thread":
        return None
    callbacks = frame.f_locals["self"].future._done_callbacks
    held = (cell.cell_contents for each in callbacks for cell in each.__closure__ or ())
    return next((each for each in held if isinstance(each, asyncio.Future)), None)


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
