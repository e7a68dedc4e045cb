"""The verdict on a scan, which each step adds to and hands on."""

import json
import math
from dataclasses import dataclass, field
from pathlib import Path

from mcnet.errors import ScanError


@dataclass(frozen=True)
class Limits:
    """A QC figure is ok within `usual`, flagged within `usable`, and failed beyond."""

    name: str
    usual: tuple[float, float]
    usable: tuple[float, float]
    meaning: str  # of a value outside them, with the remedy


@dataclass
class Status:
    failure: str = ""
    warnings: list[str] = field(default_factory=list)
    figures: dict[str, float] = field(default_factory=dict)
    passed_over: list[str] = field(default_factory=list)  # why each earlier choice of T1 failed

    @classmethod
    def load(cls, path: Path) -> "Status":
        return cls(**json.loads(path.read_text()))

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(vars(self)))

    def record(self, name: str, value: float) -> None:
        self.figures[name] = round(float(value), 4)

    def judge(self, limits: Limits, value: float) -> None:
        self.record(limits.name, value)
        if not limits.usable[0] <= value <= limits.usable[1]:
            raise ScanError(_explain(limits, value, limits.usable))
        if not limits.usual[0] <= value <= limits.usual[1]:
            self.warnings.append(_explain(limits, value, limits.usual))


def at_least(name: str, usual: float, usable: float, meaning: str) -> Limits:
    return Limits(name, (usual, math.inf), (usable, math.inf), meaning)


def at_most(name: str, usual: float, usable: float, meaning: str) -> Limits:
    return Limits(name, (-math.inf, usual), (-math.inf, usable), meaning)


def _explain(limits: Limits, value: float, bounds: tuple[float, float]) -> str:
    bound = f"above {bounds[1]:g}" if value > bounds[1] else f"below {bounds[0]:g}"
    return f"{limits.meaning} ({limits.name} is {value:.4g}, {bound})"
