"""The QC metrics of a scan and the verdict on it, which each step adds to and hands on."""

import json
import zlib
from dataclasses import dataclass, field
from pathlib import Path

from mcnet.errors import ScanError
from mcnet.qc.limits import LIMITS, Limits

LIMITS_CHECKSUM = zlib.crc32(repr(LIMITS).encode())


@dataclass
class Status:
    """How a scan has fared so far. Flags are not stored, so that they follow the limits."""

    failure: str = ""
    warnings: list[str] = field(default_factory=list)
    metrics: dict[str, float] = field(default_factory=dict)  # by column of qc/scans.tsv
    passed_over: list[str] = field(default_factory=list)  # why each earlier choice of T1 failed
    judged: dict[str, float] = field(default_factory=dict)  # by key of `LIMITS`
    broken_limit: str = ""  # the failure, if it was a metric's
    limits_checksum: int = LIMITS_CHECKSUM

    @classmethod
    def load(cls, path: Path) -> "Status":
        """Read what `save` wrote."""
        return cls(**json.loads(path.read_text()))

    def save(self, path: Path) -> None:
        """Write the status as JSON."""
        path.write_text(json.dumps(vars(self) | {"limits_checksum": LIMITS_CHECKSUM}))

    def record(self, name: str, value: float) -> None:
        """Note a metric that has no limits."""
        self.metrics[name] = round(float(value), 4)

    def judge(self, key: str, value: float) -> None:
        """Note a metric, and raise `ScanError` if `LIMITS[key]` fails the scan for it."""
        self.record(key.split("/")[-1], value)
        self.judged[key] = float(value)
        if causes := self._beyond("usable"):
            self.broken_limit = causes[0]
            raise ScanError(causes[0])

    def judge_by(self, limits: Limits, name: str, value: float) -> None:
        """Do as `judge` does, for a metric whose `limits` come from the settings."""
        self.record(name, value)
        if cause := _explain(name, value, limits.usable, limits.meaning):
            raise ScanError(cause)
        self.warnings += filter(None, [_explain(name, value, limits.usual, limits.meaning)])

    @property
    def flags(self) -> list[str]:
        """Every reason to look at the scan: its warnings, and its unusual metrics."""
        return self.warnings + self._beyond("usual")

    @property
    def is_outdated(self) -> bool:
        """Whether today's limits would fail a scan that passed, or the other way round."""
        differs = "".join(self._beyond("usable")[:1]) != self.broken_limit
        return self.limits_checksum != LIMITS_CHECKSUM and (differs or bool(self.passed_over))

    def _beyond(self, bounds: str) -> list[str]:
        causes = (
            _explain(key.split("/")[-1], value, getattr(LIMITS[key], bounds), LIMITS[key].meaning)
            for key, value in self.judged.items()
        )
        return list(filter(None, causes))


def _explain(name: str, value: float, bounds: tuple[float, float], meaning: str) -> str:
    if bounds[0] <= value <= bounds[1]:
        return ""
    bound = f"above {bounds[1]:g}" if value > bounds[1] else f"below {bounds[0]:g}"
    return f"{meaning} ({name} is {value:.4g}, {bound})"
