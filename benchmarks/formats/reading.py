"""Times `edgewise demand` on generated files of two sizes, beside awk on the access log."""

import argparse
import datetime
import json
import os
import pathlib
import subprocess
import tempfile
from collections.abc import Callable

ROOT = pathlib.Path(__file__).resolve().parents[2]
START = datetime.datetime(2024, 3, 4)
COUNT_BY_MINUTE = "{ ++count[substr($4, 2, 17)] } END { for (m in count) print m, count[m] }"

# Each gives the text of one step of time, and the requests in it.
Step = Callable[[int], tuple[str, int]]


def log_second(second: int) -> tuple[str, int]:
    stamp = f"{START + datetime.timedelta(seconds=second):%d/%b/%Y:%H:%M:%S}"
    line = (f'192.0.2.{second % 250} - - [{stamp} +0100] "GET /shop/item/{second} HTTP/1.1" 200 '
            f'{second % 9973} "https://example.com/" "Mozilla/5.0 (X11; Linux x86_64)"\n')
    return line * (1 + second % 39), 1 + second % 39


def table_row(second: int) -> tuple[str, int]:
    time = START + datetime.timedelta(seconds=second)
    count = second * 400 % 997
    return f"{time.isoformat()}Z,{count}\n", count


def generate(path: pathlib.Path, header: str, step: Step, megabytes: float) -> int:
    requests = written = second = 0
    with open(path, "w") as file:
        file.write(header)
        while written < megabytes * 10**6:
            text, count = step(second)
            written += file.write(text)
            requests += count
            second += 1
    return requests


def measure(label: str, megabytes: float, command: list[str]) -> bytes:
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    cpu_s = usage.ru_utime + usage.ru_stime
    print(f"| {label} | {megabytes:g} | {cpu_s:.2f} | {megabytes / cpu_s:.0f} | "
          f"{usage.ru_maxrss * 1024 / 10**6:.0f} |", flush=True)
    return output


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", default=str(ROOT / "build/release/edgewise"))
    parser.add_argument("--megabytes", type=int, default=1000, help="of the largest log")
    options = parser.parse_args()
    program, largest = options.program, options.megabytes
    print("| Input | MB | CPU s | MB/s | Peak MB |\n" + "| --- " * 5 + "|")
    with tempfile.TemporaryDirectory() as folder:
        path = pathlib.Path(folder) / "input"
        for label, header, step, megabytes in (
            ("Access log", "", log_second, largest / 4),
            ("Access log", "", log_second, largest),
            ("Table", "timestamp,requests\n", table_row, largest / 200),
            ("Table", "timestamp,requests\n", table_row, largest / 50),
        ):
            requests = generate(path, header, step, megabytes)
            output = measure(label, megabytes, [program, "demand", str(path), "--json"])
            assert json.loads(output)["total"] == requests
            if megabytes == largest:
                measure("The same, by awk", megabytes, ["awk", COUNT_BY_MINUTE, str(path)])


if __name__ == "__main__":
    main()
