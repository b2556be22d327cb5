"""The cases in which the replay is set beside real cgroups.

They were fixed before the model was changed to match them. Add to them, but change none.

Each is a server of one core: under `-icount`, a guest with two hung while it started the second.
"""

from typing import NamedTuple


class Pod(NamedTuple):
    cpu_ms: float  # the mean of a lognormal
    cv: float
    rate: float  # Poisson arrivals a second
    request_m: int
    limit_m: int | None = None
    guaranteed: bool = False  # otherwise Burstable
    concurrency: int = 1
    wait_ms: float = 0  # after the CPU work, and inside the slot


class Case(NamedTuple):
    name: str
    measured: Pod
    neighbours: tuple[Pod, ...] = ()


# A percentage in a name is the load: of the limit if the pod is alone and has one, and otherwise
# of the core.
CASES = [
    Case("no limit, 50%", Pod(10, 0.5, 50, 500)),
    Case("no limit, 90%", Pod(10, 0.5, 90, 500)),
    Case("no limit, 8 at once, 80%", Pod(20, 1.0, 40, 500, concurrency=8)),
    Case("no limit, 4 at once, a wait, 48%", Pod(12, 0.8, 40, 250, concurrency=4, wait_ms=50)),

    Case("100m, short requests, 50%", Pod(5, 0.5, 10, 100, 100, guaranteed=True)),
    Case("100m, long requests, 30%", Pod(30, 0.5, 1, 50, 100)),
    Case("200m, long requests, 60%", Pod(40, 0.3, 3, 100, 200)),
    Case("250m, 70%", Pod(10, 0.5, 17.5, 250, 250, guaranteed=True)),
    Case("500m, 20%", Pod(10, 0.5, 10, 250, 500)),
    Case("500m, 60%", Pod(10, 0.5, 30, 250, 500)),
    Case("500m, 90%", Pod(10, 0.5, 45, 500, 500, guaranteed=True)),
    Case("500m, long requests, 48%", Pod(80, 0.5, 3, 250, 500)),
    Case("900m, 80%", Pod(20, 0.8, 36, 500, 900)),
    Case("300m, a wait, 40%", Pod(15, 0.5, 8, 100, 300, wait_ms=30)),
    Case("500m, 4 at once, a wait, 60%", Pod(12, 0.8, 25, 250, 500, concurrency=4, wait_ms=50)),
    Case("400m, 16 at once, a wait, 85%", Pod(8, 1.0, 42.5, 200, 400, concurrency=16, wait_ms=20)),
    Case("750m, 4 at once, 70%", Pod(25, 0.6, 21, 750, 750, guaranteed=True, concurrency=4)),

    Case("250m beside 250m, 70%", Pod(10, 0.5, 30, 250), (Pod(20, 0.5, 20, 250),)),
    Case("500m beside 10m, 80%", Pod(10, 0.5, 30, 500), (Pod(50, 0.5, 10, 10, concurrency=4),)),
    Case("10m beside 500m, 70%", Pod(10, 0.5, 20, 10), (Pod(25, 0.5, 20, 500, concurrency=4),)),
    Case("10m beside 28m, 80%", Pod(20, 0.5, 15, 10), (Pod(40, 0.5, 12.5, 28, concurrency=2),)),
    Case("100m beside 28m, 10m and 600m, 85%", Pod(15, 0.8, 15, 100, concurrency=4, wait_ms=20),
         (Pod(30, 0.5, 5, 28), Pod(60, 0.5, 2.5, 10), Pod(13, 0.5, 25, 600, concurrency=4))),
    Case("Guaranteed 500m beside Burstable 200m and 200m, 80%",
         Pod(10, 0.5, 30, 500, 500, guaranteed=True),
         (Pod(25, 0.5, 10, 200, concurrency=2), Pod(50, 0.8, 5, 200, concurrency=2))),
    Case("Burstable 100m beside Guaranteed 400m and a quiet Burstable 500m, 62%",
         Pod(20, 0.5, 15, 100, concurrency=2),
         (Pod(30, 0.5, 10, 400, 400, guaranteed=True, concurrency=4), Pod(5, 0.5, 4, 500))),
    Case("limits of 500m and 700m, 4 at once, a wait, 75%",
         Pod(12, 0.8, 25, 250, 500, concurrency=4, wait_ms=50),
         (Pod(30, 0.5, 15, 250, 700, concurrency=4),)),
    Case("300m beside 300m and 300m, 90%", Pod(30, 0.5, 10, 300, concurrency=4),
         (Pod(15, 0.5, 20, 300, concurrency=4), Pod(80, 0.5, 3.75, 300, concurrency=4))),
]
