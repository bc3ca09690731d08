"""Finds each stall as it ends, and the end of start-up."""

import asyncio
import contextvars
import threading
from types import FrameType
from typing import TYPE_CHECKING

from .link import SETTINGS, Link, now_ms
from .pools import PoolWatch

if TYPE_CHECKING:
    from .sampler import Sampler

THRESHOLD_MS: float = SETTINGS["thresholdMs"]
PERIOD_MS = 0.4 * min(THRESHOLD_MS, 50)
REST_MS = 250
CHORES_MS = 200


class Heartbeat:
    """A timer runs once in each turn of the loop at most, so a late one measures a long turn."""

    def __init__(
        self, loop: asyncio.AbstractEventLoop, runner: FrameType, link: Link, sampler: "Sampler"
    ) -> None:
        self.loop = loop
        self.runner = runner  # the frame that runs the loop; those outside it are not its work
        self.thread = threading.get_ident()
        self.is_on = True
        self.last_ms = self._chores_at_ms = now_ms()
        self._link = link
        self._sampler = sampler
        self._pools = PoolWatch(link)
        self._calm_ms = 0.0
        self._context = contextvars.Context()  # so that no request's is kept alive
        self._timer = loop.call_later(PERIOD_MS / 1000, self._beat, context=self._context)

    def stall_at(self, at_ms: float) -> dict[str, object] | None:
        """It began somewhere between the last beat and when this one was due."""
        turn = self.last_ms
        began_ms = turn + PERIOD_MS / 2
        if at_ms - began_ms < THRESHOLD_MS:
            return None
        return {"turn": turn, "at_ms": began_ms, "length_ms": at_ms - began_ms}

    def end_startup(self) -> None:
        self._link.send(milestone={"name": "listened", "at_ms": self._end_turn()})

    def stop(self) -> None:
        self._timer.cancel()
        self._end_turn()

    def _end_turn(self) -> float:
        at_ms = now_ms()
        stall = self.stall_at(at_ms)
        self.last_ms = at_ms
        if stall:
            # A thread that has just held the GIL has not moved on yet.
            self._sampler.capture_other_threads(self, at_ms)
            self._link.queue(stall=dict(stall, has_ended=True))
        elif self._calm_ms < REST_MS:
            was_first, self._calm_ms = self._calm_ms == 0, self._calm_ms + PERIOD_MS
            if was_first or self._calm_ms >= REST_MS:
                name = "waited" if was_first else "rested"
                self._link.queue(milestone={"name": name, "at_ms": at_ms})
        return at_ms

    def _beat(self) -> None:
        if not (self.is_on and self._link.is_open):
            return
        self._timer = self.loop.call_later(PERIOD_MS / 1000, self._beat, context=self._context)
        try:
            at_ms = self._end_turn()
            if at_ms - self._chores_at_ms >= CHORES_MS:
                self._chores_at_ms = at_ms
                self._sampler.read_cpu_clocks()
                self._pools.look(at_ms)
            self._link.flush()
        except Exception:  # which the program would log as its own
            self._link.close()
