"""The table of the recorded percentiles beside the replay's."""

import pathlib
from typing import Any, NamedTuple

from benchmarks.support.runs import print_head, print_row
from benchmarks.truth.cgroups.replayed import Replay
from benchmarks.truth.cgroups.sites import MEASURED

PERCENTILES = {50: "Median", 95: "95th", 99: "99th"}
TOLERANCE = 0.1


class Pair(NamedTuple):
    real_s: float
    replayed_s: float

    @property
    def error(self) -> float:
        return self.replayed_s / self.real_s - 1

    @property
    def is_miss(self) -> bool:
        return abs(self.error) > TOLERANCE

    def cells(self) -> list[str]:
        replayed = f"{1e3 * self.replayed_s:.1f} ({self.error:+.1%})"
        return [f"{1e3 * self.real_s:.1f}", f"**{replayed}**" if self.is_miss else replayed]


def pairs_of(record: Any, program: pathlib.Path) -> list[Pair]:
    real = record["real"][MEASURED]
    replay = Replay(program, record["site"], record["seed"])
    offered = replay.result()["requests"]
    if offered != real["requests"]:
        raise SystemExit(f"{record['name']}: the replay drew {offered} requests and the guest "
                         f"{real['requests']}. Make guest/requests.cpp draw as the replay does, "
                         "and record again.")
    return [Pair(real[f"p{percent}_s"], replay.percentile_s(percent)) for percent in PERCENTILES]


def print_comparison(records: list[Any], program: pathlib.Path) -> None:
    print_head("Case", *(heading for name in PERCENTILES.values()
                         for heading in (f"{name} ms", "Replayed")))
    rows = []
    for record in records:
        rows.append(pairs_of(record, program))
        print_row(record["name"], *(cell for pair in rows[-1] for cell in pair.cells()))
    matched = sum(not any(pair.is_miss for pair in row) for row in rows)
    worst = max((pair.error for row in rows for pair in row), key=abs)
    print(f"\n{matched} of {len(rows)} cases are within {TOLERANCE:.0%} at every percentile; "
          f"misses are in bold. The largest error is {worst:+.1%}.")
