"""A web server on loopback that burns a known CPU time for each request, one request at a time.

    worker.py MEAN_SECONDS CV QUEUE SEED

It prints its port. A request that finds QUEUE others there gets 503 at once.
"""

import collections
import contextlib
import math
import random
import select
import socket
import sys
import time


def answer(client: socket.socket, status: bytes) -> None:
    with contextlib.suppress(OSError):
        client.send(b"HTTP/1.1 " + status + b"\r\nContent-Length: 0\r\n\r\n")


def serve(mean_s: float, cv: float, most_held: int, seed: int) -> None:
    draws = random.Random(seed)
    sigma = math.sqrt(math.log(1 + cv**2))
    listener = socket.create_server(("127.0.0.1", 0), backlog=128)
    print(listener.getsockname()[1], flush=True)
    sockets = [listener]
    held: collections.deque[socket.socket] = collections.deque()
    done_at: float | None = None
    while True:
        # Polling is how it burns CPU, so a request is seen, and refused, when it arrives.
        for ready in select.select(sockets, [], [], 0 if held else None)[0]:
            if ready is listener:
                sockets.append(listener.accept()[0])
            elif not ready.recv(4096):
                sockets.remove(ready)
            elif len(held) < most_held:
                held.append(ready)
            else:
                answer(ready, b"503 Full")
        if done_at is not None and time.thread_time() >= done_at:
            answer(held.popleft(), b"200 OK")
            done_at = None
        if held and done_at is None:
            work_s = draws.lognormvariate(math.log(mean_s) - sigma**2 / 2, sigma)
            done_at = time.thread_time() + work_s


if __name__ == "__main__":
    serve(float(sys.argv[1]), float(sys.argv[2]), int(sys.argv[3]), int(sys.argv[4]))
