"""Each way to block an asyncio loop under /block, and the advice for it applied under /fixed."""

import asyncio
import concurrent.futures
import hashlib
import http.server
import json
import os
import re
import sqlite3
import subprocess
import threading
import time
import urllib.request

import fastapi
import pydantic

app = fastapi.FastAPI()
own_threads = concurrent.futures.ThreadPoolExecutor(2)
DOCUMENT = "[" + "1e-300," * 1_000_000 + "0]"
ROWS = [{"id": 1, "tags": ["a"]}] * 150_000
QUERY = (
    "with recursive n(i) as (select 1 union all select i + 1 from n limit 2e6) select max(i) from n"
)


class Row(pydantic.BaseModel):
    id: int
    tags: list[str]


class Table(pydantic.BaseModel):
    rows: list[Row]


class SlowServer(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        time.sleep(0.3)
        self.send_error(204)

    def log_message(self, *_):
        pass


def sleep():
    time.sleep(0.3)  # sleep


def http_call():
    with http.server.HTTPServer(("127.0.0.1", 0), SlowServer) as server:
        threading.Thread(target=server.handle_request).start()
        urllib.request.urlopen(f"http://127.0.0.1:{server.server_port}").close()  # http


def database():
    connection = sqlite3.connect(":memory:")
    connection.execute(QUERY)  # database


def child():
    subprocess.run(["sleep", "0.3"])  # subprocess


def file():
    reader, writer = os.pipe()
    threading.Timer(0.3, os.close, [writer]).start()
    with open(reader) as slow:
        slow.read()  # file


def hashing():
    hashlib.pbkdf2_hmac("sha256", "hunter2".encode(), b"salt", 2_000_000)  # hash


def parse():
    return len(json.loads(DOCUMENT))  # json


def regex(pattern="(a+)+$"):
    re.compile(pattern).match("a" * 23 + "!")  # regex


def validate(rows=ROWS[: 30_000 if pydantic.VERSION < "2" else None]):
    Table(rows=rows)  # pydantic


def late_import():
    import slow_module  # noqa: F401  # import


def count(seconds=0.3):
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        sum([1, 2, 3])


def wait():
    threading.Event().wait(0.3)  # blocking call


async def starve(pause=None):
    queue = asyncio.Queue()
    end = time.monotonic() + 0.3
    while time.monotonic() < end:
        await queue.put(1)
        await queue.get()
        if pause:
            await pause(0)


async def in_slices():
    for _ in range(100):
        count(0.003)
        await asyncio.sleep(0)


async def in_subprocess():
    await (await asyncio.create_subprocess_exec("sleep", "0.3")).wait()


async def in_process():
    processes = concurrent.futures.ProcessPoolExecutor(1)
    await asyncio.get_running_loop().run_in_executor(processes, parse)
    await asyncio.to_thread(processes.shutdown)


WAYS = {
    "sleep": (sleep, lambda: asyncio.sleep(0.3)),
    "http": (http_call, lambda: asyncio.to_thread(http_call)),
    "database": (database, lambda: asyncio.to_thread(database)),
    "subprocess": (child, in_subprocess),
    "file": (file, lambda: asyncio.to_thread(file)),
    "hash": (hashing, lambda: asyncio.to_thread(hashing)),
    "json": (parse, in_process),
    "regex": (regex, lambda: regex("a+$")),
    "pydantic": (validate, lambda: validate(ROWS[:100])),
    "import": (late_import, late_import),
    "loop": (count, in_slices),
    "blocking call": (wait, lambda: asyncio.to_thread(wait)),
    "starvation": (starve, lambda: starve(asyncio.sleep)),
    "GIL": (lambda: asyncio.to_thread(parse), in_process),
}


@app.get("/health")
async def health():
    return "ok"


@app.get("/mark")
async def mark():
    await asyncio.sleep(0.03)
    time.sleep(0.12)


@app.get("/ready")
def ready():
    return "ok"


@app.get("/report")
def report():
    time.sleep(0.3)  # anyio


@app.get("/report-apart")
async def report_apart():
    await asyncio.get_running_loop().run_in_executor(own_threads, time.sleep, 0.02)


@app.get("/export")
async def export():
    await asyncio.to_thread(time.sleep, 0.3)  # asyncio


@app.post("/table")
async def table(body: Table):
    return len(body.rows)


@app.get("/{way}/{kind}")
async def work(way: str, kind: str):
    outcome = WAYS[kind][way == "fixed"]()
    if asyncio.iscoroutine(outcome):
        await outcome
