"""Users: Poisson requests to the gateway, which do not wait for earlier answers."""

import contextlib
import dataclasses
import http.client
import random
import threading
import time

from control_plane import HOST
from gateway import TIMEOUT_S


@dataclasses.dataclass(frozen=True)
class Request:
    sent: float
    took_s: float
    status: int  # 0 if the gateway gave none
    pod_address: str

    @property
    def failed(self):
        return self.status != 200 or self.took_s > TIMEOUT_S


@dataclasses.dataclass(frozen=True)
class Ramp:
    start: float
    length_s: float
    from_rate: float
    to_rate: float

    def rate_at(self, time_s):
        done = min(max((time_s - self.start) / self.length_s, 0), 1)
        return self.from_rate + done * (self.to_rate - self.from_rate)


class Load:
    """Runs for the length of a `with` block."""

    def __init__(self, port, rate):
        self._port = port
        self._ramp = Ramp(0, 1, rate, rate)
        self._requests = []
        self._stopped = threading.Event()
        self._sender = threading.Thread(target=self._send_all)

    def __enter__(self):
        self._sender.start()
        return self

    def __exit__(self, *_):
        self._stopped.set()
        self._sender.join()

    def ramp_to(self, rate, length_s=1):
        now = time.time()
        self._ramp = Ramp(now, length_s, self._ramp.rate_at(now), rate)
        return self._ramp

    def sent_since(self, start=0):
        """Those that have ended, in the order of sending."""
        return sorted((one for one in list(self._requests) if one.sent >= start),
                      key=lambda one: one.sent)

    def failed_since(self, start=0):
        return [one for one in self.sent_since(start) if one.failed]

    def _send_all(self):
        gaps = random.Random(1)
        due = time.time()
        while not self._stopped.wait(due - time.time()):
            threading.Thread(target=self._send, daemon=True).start()
            due += gaps.expovariate(self._ramp.rate_at(due))

    def _send(self):
        sent, status, address = time.time(), 0, ""
        link = http.client.HTTPConnection(HOST, self._port, timeout=2 * TIMEOUT_S)
        with contextlib.closing(link), contextlib.suppress(OSError, http.client.HTTPException):
            link.request("GET", "/")
            reply = link.getresponse()
            address = reply.read().decode()
            status = reply.status
        self._requests.append(Request(sent, time.time() - sent, status, address))
