"""Measures `edgewise pack` and `overcommit` on public data, and judges each placement anew.

DATA holds usage/ and vector-packing/; docs/papers/packing-results.md names their sources.
"""

import argparse
import csv
import gzip
import pathlib
import tempfile
from collections import defaultdict
from dataclasses import dataclass

from benchmarks.support.runs import run_edgewise

DAY = 288  # samples


@dataclass
class Trace:
    name: str
    file: str
    capacity: int
    fitted_days: int


TRACES = (
    Trace("PlanetLab", "planetlab-20110411-12-cpu.csv", 400, 1),
    Trace("Bitbrains", "bitbrains-201308-cpu.csv.gz", 26000, 7),
    Trace("Google", "google-d1-5-cpu.csv", 100, 3),
)
METHODS = (
    "--method peak",
    "--method p95",
    *(f"--method tdacp --threshold {threshold}" for threshold in (0.1, 0.2, 0.25, 0.3)),
    "--method best-fit",
    "--overload 1%",
    "--overload 0.1%",
)

Rows = list[list[str]]


def read_table(path: pathlib.Path) -> tuple[list[str], Rows]:
    with gzip.open(path, "rt") if path.suffix == ".gz" else path.open() as file:
        header, *rows = csv.reader(file)
    return header, rows


def write_table(path: pathlib.Path, header: list[str], rows: Rows) -> None:
    path.write_text("".join(",".join(row) + "\n" for row in [header, *rows]))


def overload(header: list[str], rows: Rows, placement: dict[str, int], capacity: int) -> float:
    """The judge: it shares no code with the program."""
    servers = [placement[name] for name in header[1:]]
    overloaded = 0
    for row in rows:
        loads: dict[int, float] = defaultdict(float)
        for server, cell in zip(servers, row[1:]):
            loads[server] += float(cell)
        overloaded += sum(load > capacity + 1e-9 for load in loads.values())
    return overloaded / (len(rows) * len(set(servers)))


def placements(data: pathlib.Path, scratch: pathlib.Path) -> None:
    """The program is given the fitted days alone."""
    print("trace, method: servers / lower bound; overload % fitted, next day, whole future")
    for trace in TRACES:
        header, rows = read_table(data / "usage" / trace.file)
        past, future = rows[: trace.fitted_days * DAY], rows[trace.fitted_days * DAY:]
        write_table(scratch, header, past)
        for method in METHODS:
            flags = ("--capacity", trace.capacity, *method.split())
            found = run_edgewise("pack", "--usage", scratch, *flags)
            placement = found.summary["placement"]
            shares = (
                f"{100 * overload(header, part, placement, trace.capacity):.2f}"
                for part in (past, future[:DAY], future)
            )
            servers = f"{len(set(placement.values()))} / {found.summary['lower_bound']}"
            print(f"{trace.name}, {method}: {servers};", *shares)


def other_days(data: pathlib.Path, scratch: pathlib.Path) -> None:
    """Every window of the same length, judged on the day after it, or else the day before."""
    print("trace, first fitted day > judged day: servers and overload % for 1%, and for 0.1%")
    for trace in TRACES:
        header, rows = read_table(data / "usage" / trace.file)
        days = len(rows) // DAY
        for first in range(1, days - trace.fitted_days + 1):
            end = first + trace.fitted_days
            day = end if end < days else first - 1
            write_table(scratch, header, rows[first * DAY:end * DAY])
            figures = []
            for target in ("1%", "0.1%"):
                flags = ("--capacity", trace.capacity, "--overload", target)
                result = run_edgewise("pack", "--usage", scratch, *flags).summary
                judged = rows[day * DAY:(day + 1) * DAY]
                share = overload(header, judged, result["placement"], trace.capacity)
                figures.append(f"{result['servers']} {100 * share:.2f}")
            print(f"{trace.name}, {first + 1} > {day + 1}:", "; ".join(figures))


def overcommit(data: pathlib.Path, _: pathlib.Path) -> None:
    print("trace, method: SLA % that held where 95%, 98% and 99% were promised; risk % at 98%")
    for trace in TRACES:
        path = data / "usage" / trace.file
        split = read_table(path)[1][trace.fitted_days * DAY][0]
        for method in ("normal", "empirical"):
            flags = ("overcommit", "--usage", path, "--holdout", split, "--method", method)
            results = [run_edgewise(*flags, "--sla", sla).summary
                       for sla in ("95%", "98%", "99%")]
            held = (f"{100 * result['slice']['sla']['held_out']:.1f}" for result in results)
            risks = [group["risk"] for group in results[1]["classes"]]
            means = (
                f"{key} {100 * sum(risk[key] for risk in risks) / len(risks):.2f}"
                for key in ("predicted", "held_out")
            )
            print(f"{trace.name}, {method}:", *held, "; mean class risk", *means)


def check_bins(path: pathlib.Path, placement: dict[str, int]) -> int:
    dimensions, *numbers = map(int, path.read_text().split())
    capacities, items = numbers[:dimensions], numbers[dimensions + 1:]
    loads: dict[tuple[int, int], int] = defaultdict(int)
    for item in range(numbers[dimensions]):
        for dimension in range(dimensions):
            loads[placement[str(item)], dimension] += items[item * (dimensions + 1) + dimension]
    assert all(load <= capacities[dimension] for (_, dimension), load in loads.items()), path
    return len(set(placement.values()))


def vectors(data: pathlib.Path, _: pathlib.Path) -> None:
    print("instance: first fit, search, best published heuristic, optimum; CPU seconds")
    folder = data / "vector-packing"
    totals = [0, 0, 0]
    for known in csv.DictReader((folder / "best-known.csv").read_text().splitlines()):
        found = run_edgewise("pack", folder / known["file"])
        bins = check_bins(folder / known["file"], found.summary["placement"])
        counts = (found.summary["greedy"], bins, int(known["best_published_heuristic"]))
        totals = [total + count for total, count in zip(totals, counts)]
        print(f"{known['file']}:", *counts, known["optimum"] or "?", f"; {found.cpu_s:.1f}")
    print("total:", *totals)


def scale(data: pathlib.Path, scratch: pathlib.Path) -> None:
    """Workload j is column j mod 1052 of a PlanetLab day, 7 (j div 1052) samples later."""
    print("workloads, method: servers; wall and CPU seconds, MiB")
    _, day = read_table(data / "usage/planetlab-20110303-cpu.csv")
    for count in (3861, 40000):
        with scratch.open("w") as file:
            print("timestamp", *(f"w{j}" for j in range(count)), sep=",", file=file)
            for at, row in enumerate(day):
                copies = range(count // (len(row) - 1) + 1)
                cells = [cell for copy in copies for cell in day[(at - 7 * copy) % DAY][1:]]
                print(row[0], ",".join(cells[:count]), sep=",", file=file)
        flags = ("pack", "--usage", scratch, "--capacity", 2370)
        runs = {"soft-peak, count chosen": run_edgewise(*flags)}
        servers = runs["soft-peak, count chosen"].summary["servers"]
        runs["soft-peak, count given"] = run_edgewise(*flags, "--servers", servers)
        for method in ("peak", "tdacp", "best-fit"):
            runs[method] = run_edgewise(*flags, "--method", method)
        for name, found in runs.items():
            figures = f"{found.wall_s:.2f} {found.cpu_s:.2f} {found.peak_mib:.0f}"
            print(f"{count}, {name}: {found.summary['servers']}; {figures}")


def main() -> None:
    parts = {part.__name__: part for part in (scale, placements, other_days, overcommit, vectors)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", metavar="DATA", type=pathlib.Path)
    parser.add_argument("--only", choices=parts)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for name in [arguments.only] if arguments.only else parts:
            parts[name](arguments.data, pathlib.Path(folder) / "usage.csv")


if __name__ == "__main__":
    main()
