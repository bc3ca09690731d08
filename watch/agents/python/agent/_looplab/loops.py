"""Chooses the loop to watch. A process has one: the one that serves, or else the main thread's, or
else the first. A loop that a pool's thread runs for a moment holds up nobody else."""

import asyncio
import atexit
import os
import sys
import threading
from types import FrameType
from typing import Any

from .heartbeat import Heartbeat
from .link import Link, now_ms
from .routes import note_served_routes
from .sampler import Sampler

LISTENING_METHODS = ("create_server", "create_unix_server")


class Agent:
    def __init__(self) -> None:
        self.process = os.getpid()
        self.link = Link()
        self.sampler = Sampler(self.link)
        self.heartbeat: Heartbeat | None = None
        self.serving_thread: int | None = None
        self.lock = threading.Lock()

    def started(self, loop: asyncio.AbstractEventLoop, runner: FrameType) -> None:
        for name in LISTENING_METHODS:
            self.observe_listening(loop, name, runner)
        is_main = threading.current_thread() is threading.main_thread()
        may_choose = self.serving_thread in (None, threading.get_ident())
        if may_choose and (is_main or not self.heartbeat):
            self.watch(loop, runner)

    def stopped(self) -> None:
        if self.heartbeat and self.heartbeat.thread == threading.get_ident():
            self.heartbeat.stop()
            self.heartbeat = self.sampler.heartbeat = None
            self.link.send(loop={"thread": 0})

    def watch(self, loop: asyncio.AbstractEventLoop, runner: FrameType) -> None:
        if self.heartbeat:
            self.heartbeat.is_on = False
        self.link.send(loop={"thread": threading.get_native_id()})
        self.heartbeat = self.sampler.heartbeat = Heartbeat(loop, runner, self.link, self.sampler)

    def observe_listening(self, loop: Any, name: str, runner: FrameType) -> None:
        method = getattr(type(loop), name)

        def observed(*arguments: Any, **keywords: Any) -> Any:
            try:
                with self.lock:
                    self.listened(loop, runner)
            except Exception:
                self.link.close()
            return method(loop, *arguments, **keywords)

        vars(loop).setdefault(name, observed)

    def listened(self, loop: asyncio.AbstractEventLoop, runner: FrameType) -> None:
        if self.serving_thread not in (None, threading.get_ident()):
            return self.link.send(milestone={"name": "second loop", "at_ms": now_ms()})
        self.serving_thread = threading.get_ident()
        if not self.heartbeat or self.heartbeat.loop is not loop:
            self.watch(loop, runner)
        assert self.heartbeat
        self.heartbeat.end_startup()
        note_served_routes(self.link)


agent: Agent | None = None
creating = threading.Lock()
running = threading.local()


def loop_changed(loop: Any, runner: FrameType) -> None:
    """`loop` is None as one stops."""
    global agent
    if agent and agent.process != os.getpid():  # asyncio hears of a fork first
        forget_the_parent()
    # A test's loop may have a clock of its own, which a heartbeat would drive on.
    if loop and not type(loop).__module__.startswith(("asyncio.", "uvloop")):
        return
    with creating:
        agent = agent or (Agent() if loop else None)
    if not agent:
        return
    with agent.lock:
        previous, running.loop = getattr(running, "loop", None), loop
        for name in LISTENING_METHODS if previous else ():
            if getattr(vars(previous).get(name), "__module__", None) == __name__:
                delattr(previous, name)
        agent.stopped()
        if loop and agent.link.is_open:
            agent.started(loop, runner)


def forget_the_parent() -> None:
    """A forked child has the socket but not the thread, and gets its own if it runs a loop."""
    global agent, creating
    if agent:
        agent.link.is_open = False
        agent.link.socket.close()
        agent.lock = threading.Lock()
    agent, creating = None, threading.Lock()


def say_goodbye() -> None:
    if agent:
        error = getattr(sys, "last_value", None)
        has_crashed = isinstance(error, Exception)
        agent.link.send(milestone={"name": "exited", "at_ms": now_ms(), "status": int(has_crashed)})
        agent.link.close()


os.register_at_fork(after_in_child=forget_the_parent)
atexit.register(say_goodbye)
