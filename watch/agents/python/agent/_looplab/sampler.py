"""The agent's thread. It carries on while the loop is stalled, unless native code holds the GIL."""

import _thread
import asyncio
import signal
import sys
import threading
import time
import warnings

from .heartbeat import PERIOD_MS, THRESHOLD_MS, Heartbeat
from .link import Link, now_ms
from .routes import request_in
from .stacks import describe, frames_from, frames_of_job

MOST_OTHER_THREADS = 3
LEAST_CPU_MS = 1


class Sampler:
    def __init__(self, link: Link) -> None:
        self.heartbeat: Heartbeat | None = None
        self._link = link
        self._cpu_ms: dict[int, float] = {}
        # This thread would make every fork warn, and under -W error fail.
        warnings.filterwarnings("ignore", "This process .* is multi-threaded", DeprecationWarning)
        # Signals are for the program's threads, and `threading` does not list this one.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
        try:
            _thread.start_new_thread(self._run, ())
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    def read_cpu_clocks(self) -> dict[int, float]:
        """Gives the time that each thread has run since the last reading."""
        before, clocks = self._cpu_ms, {}
        for thread in threading.enumerate():
            try:  # by Linux's name for the clock, since pthread_getcpuclockid can crash
                clock = ~(thread.native_id or 0) << 3 | 6
                clocks[thread.ident or 0] = 1000 * time.clock_gettime(clock)
            except OSError:
                pass  # it has ended
        self._cpu_ms = clocks
        return {thread: ms - before.get(thread, 0) for thread, ms in clocks.items()}

    def capture_other_threads(self, heartbeat: Heartbeat, at_ms: float) -> float:
        """Those that have run most, as one may hold the GIL. Gives the loop's own CPU time."""
        frames = sys._current_frames()
        spent = self.read_cpu_clocks()
        own_ms = spent.pop(heartbeat.thread, 0)
        for thread in sorted(spent, key=spent.__getitem__)[-MOST_OTHER_THREADS:]:
            if spent[thread] >= LEAST_CPU_MS and thread in frames:
                stack = frames_of_job(frames[thread])
                self._link.queue(capture={
                    "at_ms": at_ms, "cpu_ms": spent[thread], "is_of_other_thread": True,
                    "frames": describe(stack), "request": request_in(stack),
                })
        return own_ms

    def _capture(self) -> None:
        heartbeat, at_ms = self.heartbeat, now_ms()
        if not heartbeat or at_ms - heartbeat.last_ms < PERIOD_MS + THRESHOLD_MS / 10:
            return
        stack = frames_from(sys._current_frames().get(heartbeat.thread), heartbeat.runner)
        task = asyncio.current_task(heartbeat.loop)
        self._link.queue(capture={
            "at_ms": at_ms, "frames": describe(stack), "request": request_in(stack),
            "task": task.get_name() if task else "",
            "cpu_ms": self.capture_other_threads(heartbeat, at_ms),
        })
        if stall := heartbeat.stall_at(at_ms):  # so that it counts even if it never ends
            self._link.queue(stall=stall)

    def _run(self) -> None:
        try:
            # looplab sends a byte many times a second, unless the loop is idle. With no answer, it
            # knows that the GIL is held.
            while self._link.socket.recv(4096):
                self._capture()
                sent_ms = now_ms()
                self._link.send(milestone={"name": "awake"})
                # Sending lets go of the GIL. A call that then held it is in sight only now.
                if now_ms() - sent_ms > PERIOD_MS:
                    self._capture()
        except Exception:
            pass  # looplab sees the record break off
        self._link.close()
