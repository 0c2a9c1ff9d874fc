"""What a run has measured, and its tables."""

from collections.abc import Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Cost:
    """One proxy at one size of body."""

    p50_ms: float
    p99_ms: float
    cpu_ms: float


@dataclass(frozen=True)
class Proxy:
    costs: dict[str, Cost]
    megabytes: float


@dataclass(frozen=True)
class Target:
    what: str
    value: float
    unit: str
    bound: float | None
    detail: str

    def row(self) -> list[str]:
        verdict = "" if self.bound is None else "met" if self.value <= self.bound else "**missed**"
        bound = "none" if self.bound is None else f"{self.bound:g}{self.unit}"
        return [self.what, f"{figure(self.value)}{self.unit}", bound, verdict, self.detail]


@dataclass
class Results:
    proxies: dict[str, Proxy] = field(default_factory=dict)
    targets: list[Target] = field(default_factory=list)

    def add(self, what: str, value: float, unit: str, *, bound: float | None, detail: str) -> None:
        self.targets.append(Target(what, value, unit, bound, detail))

    def add_ratio(self, what: str, cost: float, base: float, unit: str = "ms", *, bound: float | None) -> None:
        self.add(what, cost / base, "x", bound=bound, detail=f"{figure(cost)} against {figure(base)} {unit}")

    def comparison_table(self) -> str:
        rows = [
            [size, name, *(f"{figure(ms)} ms" for ms in vars(proxy.costs[size]).values()), f"{proxy.megabytes:.0f} MB"]
            for size in next(iter(self.proxies.values())).costs
            for name, proxy in self.proxies.items()
        ]
        return _table(["Body", "Proxy", "Added p50", "Added p99", "CPU per request", "Memory"], rows)

    def target_table(self) -> str:
        return _table(["Target", "Measured", "Bound", "Verdict", "Detail"], [each.row() for each in self.targets])


def figure(value: float) -> str:
    return f"{value:,.{0 if abs(value) >= 100 else 1 if abs(value) >= 10 else 2}f}"


def _table(head: list[str], rows: Sequence[list[str]]) -> str:
    """Markdown, padded so that it also reads well in a terminal."""
    widths = [max(map(len, column)) for column in zip(head, *rows, strict=True)]
    lines = [head, ["-" * width for width in widths], *rows]
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)
