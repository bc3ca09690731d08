"""Chooses the loop to watch. A process has one at a time: the one that serves, or else the main
thread's, or else the oldest. A loop that a pool's thread runs for a moment holds up nobody else."""

import asyncio
import os
import threading
from types import FrameType
from typing import Any

from .heartbeat import Heartbeat
from .link import Link, now_ms
from .routes import note_served_routes
from .sampler import Sampler

LISTENING_METHODS = ("create_server", "create_unix_server")

Loop = asyncio.AbstractEventLoop


class Agent:
    """Each method is called on the thread of the loop that it is about."""

    def __init__(self) -> None:
        self.process = os.getpid()
        self.link = Link()
        self.sampler = Sampler(self.link)
        self.running: dict[int, tuple[Loop, FrameType]] = {}  # by thread, oldest first
        self.serving: Loop | None = None

    def started(self, loop: Loop, runner: FrameType) -> None:
        self.running[threading.get_ident()] = (loop, runner)
        for name in LISTENING_METHODS:
            self.observe_listening(loop, name)
        # As in run_until_complete(loop.create_server(...)), which calls it before the loop runs.
        coroutines = (task.get_coro() for task in asyncio.all_tasks(loop))
        if any(getattr(each, "__name__", "") in LISTENING_METHODS for each in coroutines):
            self.listened()
        self.choose()

    def stopped(self) -> None:
        loop, _ = self.running.pop(threading.get_ident(), (None, None))
        for name in LISTENING_METHODS if loop else ():
            if getattr(vars(loop).get(name), "__module__", None) == __name__:
                delattr(loop, name)
        heartbeat = self.sampler.heartbeat
        if heartbeat and heartbeat.loop is loop:
            heartbeat.stop()
            self.sampler.heartbeat = None
            self.link.send(loop={"thread": 0})
            self.choose()

    def choose(self) -> None:
        def merit(thread: int) -> tuple[bool, bool]:
            return self.running[thread][0] is self.serving, thread == threading.main_thread().ident

        thread = max(self.running, key=merit, default=None)
        if thread is None:
            return
        (loop, runner), heartbeat = self.running[thread], self.sampler.heartbeat
        if heartbeat and heartbeat.loop is loop:
            return
        if thread != threading.get_ident():
            loop.call_soon_threadsafe(safely, self.choose)
            return
        if heartbeat:
            heartbeat.is_on = False
        self.link.send(loop={"thread": threading.get_native_id()})
        self.sampler.heartbeat = Heartbeat(loop, runner, self.link, self.sampler)

    def observe_listening(self, loop: Any, name: str) -> None:
        def observed(*arguments: Any, **keywords: Any) -> Any:
            loop.call_soon_threadsafe(safely, self.listened)
            return getattr(type(loop), name)(loop, *arguments, **keywords)

        vars(loop).setdefault(name, observed)

    def listened(self) -> None:
        loop, _ = self.running[threading.get_ident()]
        if self.serving and self.serving is not loop and self.serving.is_running():
            return self.link.send(milestone={"name": "second loop", "at_ms": now_ms()})
        self.serving = loop
        self.choose()
        assert self.sampler.heartbeat
        self.sampler.heartbeat.end_startup()
        note_served_routes(self.link)


agent: Agent | None = None
lock = threading.RLock()


def safely(method: Any, *arguments: object) -> None:
    """If the agent fails, looplab sees its record break off, and the program sees nothing."""
    with lock:
        try:
            if method.__self__.link.is_open:
                method(*arguments)
        except Exception:
            method.__self__.link.close()


def loop_changed(loop: Loop | None, runner: FrameType) -> None:
    """`loop` is None as one stops."""
    global agent
    if agent and agent.process != os.getpid():  # asyncio hears of a fork first
        forget_the_parent()
    if agent:
        safely(agent.stopped)
    # A test's loop may have a clock of its own, which a heartbeat would drive on.
    if loop and abs(1000 * loop.time() - now_ms()) < 1000:
        with lock:
            agent = agent or Agent()
        safely(agent.started, loop, runner)


def forget_the_parent() -> None:
    """A forked child has the socket but not the thread, and gets its own if it runs a loop."""
    global agent, lock
    if agent:
        agent.link.is_open = False
        agent.link.socket.close()
    agent, lock = None, threading.RLock()


os.register_at_fork(after_in_child=forget_the_parent)
