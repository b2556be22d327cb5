"""Times `edgewise demand` on generated files of two sizes, beside awk on the access log."""

import argparse
import datetime
import pathlib
import tempfile
from collections.abc import Callable

from benchmarks.support.runs import Run, print_head, print_row, run_edgewise, run_program

START = datetime.datetime(2024, 3, 4)
COUNT_BY_MINUTE = "{ ++count[substr($4, 2, 17)] } END { for (m in count) print m, count[m] }"

# Each gives the text of one step of time, and the requests in it.
Step = Callable[[int], tuple[str, int]]


def log_second(second: int) -> tuple[str, int]:
    stamp = f"{START + datetime.timedelta(seconds=second):%d/%b/%Y:%H:%M:%S}"
    line = (f'192.0.2.{second % 250} - - [{stamp} +0100] "GET /shop/item/{second} HTTP/1.1" 200 '
            f'{second % 9973} "https://example.com/" "Mozilla/5.0 (X11; Linux x86_64)"\n')
    return line * (1 + second % 39), 1 + second % 39


def json_second(second: int) -> tuple[str, int]:
    line = (f'{{"level":"info","ts":{1_709_510_400.25 + second},"logger":"http.log.access",'
            f'"request":{{"remote_ip":"192.0.2.{second % 250}","method":"GET",'
            f'"host":"example.com","uri":"/shop/item/{second}"}},"duration":0.012,"status":200}}\n')
    return line * (1 + second % 39), 1 + second % 39


def named_rows(second: int) -> tuple[str, int]:
    row, count = table_row(second)
    return "".join(f"pod-{pod},{row}" for pod in range(4)), 4 * count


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


def best_of_three(run_once: Callable[..., Run], *command: object) -> Run:
    """Other work on the machine only ever adds time."""
    return min((run_once(*command) for _ in range(3)), key=lambda run: run.cpu_s)


def report(label: str, megabytes: float, run: Run) -> None:
    print_row(label, f"{megabytes:g}", f"{run.cpu_s:.2f}", f"{megabytes / run.cpu_s:.0f}",
              f"{run.peak_mib * 2**20 / 10**6:.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=1000, help="of the largest log")
    largest = parser.parse_args().megabytes
    print_head("Input", "MB", "CPU s", "MB/s", "Peak MB")
    with tempfile.TemporaryDirectory() as folder:
        path = pathlib.Path(folder) / "input"
        for label, header, step, megabytes in (
            ("Access log", "", log_second, largest / 4),
            ("Access log", "", log_second, largest),
            ("JSON Lines", "", json_second, largest / 4),
            ("Table", "timestamp,requests\n", table_row, largest / 50),
            ("Table", "timestamp,requests\n", table_row, largest / 10),
            ("Series as rows", "series,timestamp,requests\n", named_rows, largest / 50),
        ):
            requests = generate(path, header, step, megabytes)
            flags = ["--column=*"] if step is named_rows else []
            run = best_of_three(run_edgewise, "demand", path, *flags)
            assert run.summary["total"] == requests
            report(label, megabytes, run)
            if megabytes == largest:
                awk = best_of_three(run_program, "awk", COUNT_BY_MINUTE, path)
                report("The same, by awk", megabytes, awk)


if __name__ == "__main__":
    main()
