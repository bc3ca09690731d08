"""The connection to looplab. Sending never waits, and any thread may do it."""

import collections
import json
import os
import socket
import threading
import time

RECORDS_VERSION = 1
MOST_UNSENT_BYTES = 4 << 20
SETTINGS = json.loads(os.environ["LOOPLAB_WATCH"])


def now_ms() -> float:
    return 1000 * time.clock_gettime(time.CLOCK_MONOTONIC)  # which no test's fake clock moves


class Link:
    def __init__(self) -> None:
        self.socket = socket.socket(socket.AF_UNIX)
        self.is_open = True
        self._lines: collections.deque[bytes] = collections.deque()
        self._unsent = b""
        self._sending = threading.Lock()
        try:
            self.socket.settimeout(1)
            self.socket.connect(SETTINGS["socket"])
            self.socket.settimeout(None)
        except OSError:
            self.socket.close()
            raise
        self.send(version=RECORDS_VERSION, key=SETTINGS["key"], language="python")

    def queue(self, **record: object) -> None:
        """Unlike a send, this does not let go of the GIL."""
        self._lines.append(json.dumps(record, ensure_ascii=False).encode(errors="replace") + b"\n")

    def send(self, **record: object) -> None:
        self.queue(**record)
        self.flush()

    def flush(self) -> None:
        if not (self._lines or self._unsent) or not self._sending.acquire(blocking=False):
            return
        try:
            while self._lines:
                self._unsent += self._lines.popleft()
            sent = self.socket.send(self._unsent, socket.MSG_DONTWAIT | socket.MSG_NOSIGNAL)
            self._unsent = self._unsent[sent:]
        except OSError as error:
            if not isinstance(error, BlockingIOError) or len(self._unsent) > MOST_UNSENT_BYTES:
                self.close()
        finally:
            self._sending.release()

    def close(self) -> None:
        """looplab then knows that the record broke off. It wakes the thread that reads, too."""
        self.is_open, self._unsent = False, b""
        try:
            self.socket.shutdown(socket.SHUT_RDWR)
        except OSError:
            pass  # looplab has gone first
