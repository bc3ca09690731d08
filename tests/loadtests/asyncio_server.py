"""An asyncio server whose routes each hold up the loop in another way."""

import asyncio
import socket
import subprocess
import threading
import time

CHECK = asyncio.Lock()


def compute():
    end = time.monotonic() + 0.3
    while time.monotonic() < end:
        pass


def read_socket():
    near, far = socket.socketpair()
    threading.Timer(0.3, far.send, [b"x"]).start()
    near.recv(1)


BLOCKERS = {
    b"/compute": compute,
    b"/sleep": lambda: time.sleep(0.3),
    b"/socket": read_socket,
    b"/child": lambda: subprocess.run(["sleep", "0.3"], check=True),
}


async def serve(reader, writer):
    try:
        while True:
            path = (await reader.readuntil(b"\r\n\r\n")).split()[1]
            BLOCKERS.get(path, lambda: None)()
            async with CHECK:
                await asyncio.sleep(0.3 if path == b"/await" else 0)
            writer.write(b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok")
    except (asyncio.IncompleteReadError, ConnectionError):
        writer.close()


async def main():
    server = await asyncio.start_server(serve, "127.0.0.1", 0)
    print(f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}", flush=True)
    await server.serve_forever()


asyncio.run(main())
