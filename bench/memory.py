"""The parts that measure memory and start-up."""

import statistics
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

from bench.awkward import LARGE_BODIES
from bench.bodies import SIZES
from bench.calling import Caller
from bench.results import Results
from bench.servers import MEGABYTE, Server, bare_relay, toolmend

_STARTS = 11
_OPEN_STREAMS = 1000
_CONVERSATIONS, _TURNS, _CALLERS = 10_000, 10, 4


def idle(provider: Server, results: Results) -> None:
    """Memory at rest, and the time until the traffic port accepts."""
    starts, floors = [], []
    for _ in range(_STARTS):
        with toolmend(provider, mends=False) as ours:
            starts.append((ours.start_seconds, ours.settled_cpu_seconds(), ours.megabytes()))
        with bare_relay(provider) as bare:
            floors.append(bare.start_seconds)
    seconds, cpu_seconds, megabytes = map(statistics.median, zip(*starts, strict=True))
    results.add("Idle memory", megabytes, " MB", bound=90, detail=f"median of {_STARTS} starts")
    detail = f"{cpu_seconds:.2f} s of CPU; bare relay {statistics.median(floors):.2f} s"
    results.add("Start-up", seconds, " s", bound=1, detail=detail)


def streams(provider: Server, results: Results) -> None:
    """Memory with a thousand streams open, each the answer to a conversation of its own."""
    with toolmend(provider) as ours, ExitStack() as stack:
        at_rest = ours.megabytes()
        for _ in range(_OPEN_STREAMS):
            (body,) = SIZES["95 kB"].conversation(1)
            stream = stack.enter_context(closing(Caller(ours))).stream(body, events=60, seconds_apart=5)
            stack.enter_context(stream).readline()
        detail = f"95 kB requests; {at_rest:.0f} MB idle"
        results.add(f"Memory with {_OPEN_STREAMS:,} open streams", ours.megabytes(), " MB", bound=200, detail=detail)


def soak(provider: Server, results: Results) -> None:
    """Memory over 100,000 requests. The caches fill in the first half, so the second half must be flat."""

    def converse(conversations: int) -> None:
        with closing(Caller(ours)) as caller:
            for _ in range(conversations):
                for body in SIZES["3 kB"].conversation(_TURNS):
                    caller.post(body)

    with toolmend(provider) as ours, ThreadPoolExecutor(_CALLERS) as pool:
        sizes = [ours.megabytes()]
        for _ in range(4):
            list(pool.map(converse, [_CONVERSATIONS // 4 // _CALLERS] * _CALLERS))
            sizes.append(ours.megabytes())
    what = f"Memory growth over the second half of {_CONVERSATIONS * _TURNS:,} requests"
    detail = f"{', '.join(f'{size:.0f}' for size in sizes)} MB by quarter"
    results.add(what, (sizes[4] / sizes[2] - 1) * 100, "%", bound=5, detail=detail)


def peak(provider: Server, results: Results) -> None:
    """The whole process's peak memory, as a multiple of a 32 MB body that it mends."""
    for shape, make in LARGE_BODIES.items():
        with toolmend(provider) as ours, closing(Caller(ours)) as caller:
            at_rest = ours.megabytes()
            caller.post(body := make())
            ours.settled_cpu_seconds()
            highest = ours.megabytes(peak=True)
        detail = f"{highest:.0f} MB, of which {at_rest:.0f} MB idle"
        results.add(f"Peak memory against {shape}", highest * MEGABYTE / len(body), "x", bound=5, detail=detail)
