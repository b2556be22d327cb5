"""Sets the latency and loss of real processes beside the replay's.

It needs `hey` and an idle machine. "Stalled" is how long the workers waited for a core, against how
long they ran; above a few percent, other work has spoilt the row.

The workers burn a known CPU time. `edgewise calibrate` sees only hey's output, and the replay only
what `calibrate` prints. Each worker needs a core, and the load generator another.
"""

import argparse
import contextlib
import json
import math
import os
import pathlib
import random
import select
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from typing import Any, NamedTuple

from benchmarks.support.runs import print_head, print_row, run_edgewise

HERE = pathlib.Path(__file__).resolve().parent
CPU_S = 0.008
CV = 0.5
CASES = [(0.3, 50), (0.5, 50), (0.7, 50), (0.85, 50), (0.85, 4)]  # the busy share, and the queue


class Figures(NamedTuple):
    mean_s: float
    p95_s: float
    loss: float


class Worker(NamedTuple):
    port: int
    pid: int

    def stalled(self) -> float:
        ran, waited, _ = pathlib.Path(f"/proc/{self.pid}/schedstat").read_text().split()
        return int(waited) / int(ran)


@contextlib.contextmanager
def worker(queue: int, seed: int) -> Iterator[Worker]:
    command = [sys.executable, str(HERE / "worker.py"), *map(str, (CPU_S, CV, queue, seed))]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout
            yield Worker(int(process.stdout.readline()), process.pid)
        finally:
            process.kill()


def calibrate(folder: pathlib.Path, seconds: int) -> Any:
    """From a run with one client and a run with eight."""
    files = []
    with worker(queue=50, seed=0) as pod:
        for clients, length in ((1, seconds // 2), (8, seconds)):
            files.append(str(folder / f"hey-{clients}.csv"))
            with open(files[-1], "w") as output:
                subprocess.run(["hey", "-z", f"{length}s", "-c", str(clients), "-o", "csv",
                                f"http://127.0.0.1:{pod.port}/"], stdout=output, check=True)
        print(f"Stalled in calibration: {pod.stalled():.0%}")
    return run_edgewise("calibrate", *files).summary


def drive(ports: list[int], rate: float, seconds: int, draws: random.Random) -> Figures:
    """An open loop: each request goes out at its time, and its latency counts from that time."""
    # Given their number, the arrivals of a Poisson process are uniform.
    due = sorted((draws.uniform(0, seconds) for _ in range(round(rate * seconds))), reverse=True)
    offered = len(due)
    idle: dict[int, list[socket.socket]] = {port: [] for port in ports}
    waiting: dict[socket.socket, tuple[int, float]] = {}
    latencies = []
    start = time.perf_counter()
    while due or waiting:
        pause = max(0, start + due[-1] - time.perf_counter()) if due else None
        for link in select.select(list(waiting), [], [], pause)[0]:
            port, sent = waiting.pop(link)
            if link.recv(4096).startswith(b"HTTP/1.1 200"):
                latencies.append(time.perf_counter() - sent)
            idle[port].append(link)
        while due and start + due[-1] <= time.perf_counter():
            port = draws.choice(ports)
            link = idle[port].pop() if idle[port] else socket.create_connection(("127.0.0.1", port))
            link.send(b"GET / HTTP/1.1\r\n\r\n")
            waiting[link] = (port, start + due.pop())
    p95_s = statistics.quantiles(latencies, n=20)[-1]
    return Figures(statistics.fmean(latencies), p95_s, 1 - len(latencies) / offered)


def replay(folder: pathlib.Path, service: Any, rate: float, pods: int) -> Figures:
    site = folder / "site.yaml"
    site.write_text(json.dumps({
        "holdout": "1h",
        "servers": [{"cpu": pods + 1, "memory": "8Gi", "power": {"idle": "1W", "peak": "2W"}}],
        "tenants": [{
            "name": "worker", "demand": {"rate": rate, "duration": "1d"}, "service": service,
            "pod": {"cpu_request": 1, "cpu_limit": 1, "memory": "64Mi"},
            "slo": {"latency": "1s"}, "current": {"replicas": pods},
        }],
    }))
    # The replay counts the answers within a latency, so a search on that finds the percentile.
    low_s, high_s = 0.001, 2.0
    for _ in range(11):
        middle_s = math.sqrt(low_s * high_s)
        limit = f"--set=tenants.worker.slo.latency={middle_s:.6f}s"
        summary = run_edgewise("replay", site, limit).summary
        result = summary["results"]["current"]["tenants"]["worker"]
        if result["within"] < 0.95 * (1 - result["loss"]):
            low_s = middle_s
        else:
            high_s = middle_s
    return Figures(result["mean_latency_s"], math.sqrt(low_s * high_s), result["loss"])


def beside(measured_s: float, replayed_s: float) -> str:
    return f"{1e3 * measured_s:.1f} | {1e3 * replayed_s:.1f} ({replayed_s / measured_s - 1:+.0%})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workers", type=int, default=min(4, max(1, (os.cpu_count() or 2) - 1)))
    parser.add_argument("--seconds", type=int, default=40, help="of each load")
    options = parser.parse_args()
    os.environ["no_proxy"] = "127.0.0.1"
    with tempfile.TemporaryDirectory() as name:
        folder = pathlib.Path(name)
        found = calibrate(folder, options.seconds)
        print(f"True: {1e3 * CPU_S:g}ms, cv {CV}. Calibrated: {found['service']}",
              *found["warnings"], f"Workers: {options.workers}", sep="\n")
        print_head("Busy", "Queue", "Mean ms", "Replayed", "95th ms", "Replayed", "Lost",
                   "Replayed", "Stalled")
        for case, (busy, queue) in enumerate(CASES, start=1):
            rate = busy * options.workers / CPU_S
            with contextlib.ExitStack() as stack:
                pods = [stack.enter_context(worker(queue, seed=100 * case + number))
                        for number in range(options.workers)]
                real = drive([pod.port for pod in pods], rate, options.seconds, random.Random(case))
                stalled = max(pod.stalled() for pod in pods)
            service = {**found["service"], "queue": queue}
            model = replay(folder, service, rate, options.workers)
            print_row(f"{busy:.0%}", queue, beside(real.mean_s, model.mean_s),
                      beside(real.p95_s, model.p95_s), f"{real.loss:.2%}", f"{model.loss:.2%}",
                      f"{stalled:.0%}")


if __name__ == "__main__":
    main()
