"""A study as every source is read into: scans and visits. Nothing later knows the source."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path
from typing import Any, Literal

from mcnet.paths import STUDY, BoldFiles, PetFiles, T1Files, bold_entities, write_whole
from mcnet.tables.place import Place

REPETITION_TIME_LIMITS = (0.05, 10)

Modality = Literal["T1w", "pet", "bold"]
ONLY_SESSION = "ses-01"  # for a study without sessions
DAYS_PER_MONTH = 365.25 / 12
SIDECAR_KEYS = (
    *("MagneticFieldStrength", "RepetitionTime", "RepetitionTimeExcitation", "SliceTiming"),
    *("SliceEncodingDirection", "FrameTimesStart", "FrameDuration", "InjectionStart"),
)


@dataclass
class Scan:
    """One image, or one row of a feature table, and whether it is used."""

    participant: str
    session: str
    modality: Modality
    path: str  # an image file, a folder of DICOM, or a table
    run: str = ""  # as in `_run-2`, where a session has several BOLD runs
    task: str = "rest"  # of a BOLD run
    sidecar: dict[str, Any] = field(default_factory=dict)
    left_out: str = ""  # why it is not processed
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    anchor: str | None = None  # the session of the T1 that it is aligned to
    rank: list[int] = field(default_factory=list)  # of a session's scans, the highest is taken
    kind: str = ""  # a follow-up of its baseline's kind is preferred
    named: bool = True  # false if the session's name is of our making
    spare: int = 0  # of a T1 that was not chosen: its turn, from 1, should the chosen one fail
    shown_as: str = ""  # in place of its path, where that may hold a name or a date
    checksum: str = ""  # of its files' content

    @property
    def name(self) -> str:
        """The scan's name in features/timeseries/."""
        return f"{self.participant}_{self.session}{self.run}"

    @property
    def entities(self) -> str:
        """What follows the session in the names of its images."""
        return bold_entities(self.task, self.run) if self.modality == "bold" else ""

    @property
    def is_dicom(self) -> bool:
        """Whether its path is a folder of DICOM files."""
        return Path(self.path).is_dir()

    @property
    def files(self) -> Any:
        """The paths of its outputs."""
        if self.modality == "T1w":
            return T1Files(self.participant, self.session, followup=self.anchor is not None)
        if self.modality == "pet":
            return PetFiles(self.participant, self.session)
        return BoldFiles(self.participant, self.session, self.entities)


@dataclass
class Visit:
    """A person at one time: a scanned session, a row of a diagnosis table, or both."""

    participant: str
    session: str | None = None
    day: date | None = None
    months: float | None = None
    diagnosis: str | None = None
    diagnosis_months: float | None = None  # where the diagnosis was made at another visit
    has_t1w: bool = False
    covariates: dict[str, str] = field(default_factory=dict)
    source: Place | None = None  # for messages
    named: bool = True  # false if the session's name is of our making
    warning: str = ""


@dataclass
class Unused:
    """A row, column or sheet of a table that has no effect."""

    place: Place
    reason: str
    participant: str = ""  # only if they are in the study


@dataclass
class Found:
    """The scans and visits that a source's reader gives."""

    scans: list[Scan] = field(default_factory=list)
    visits: list[Visit] = field(default_factory=list)  # what it knows of dates and diagnoses
    ignored: dict[str, str] = field(default_factory=dict)  # other files, each with the reason
    unused: list[Unused] = field(default_factory=list)
    written: dict[str, str] = field(default_factory=dict)  # people's names as the user wrote them
    regions: dict[Modality, list[str]] = field(default_factory=dict)  # columns of feature tables


@dataclass
class Study:
    """All scans that were found, and each person's visits in order of time."""

    scans: list[Scan]
    visits: list[Visit]  # with months since the baseline, and no dates
    root: str
    tabular: bool  # the input is a feature folder, not images
    provenance: dict[str, Any]  # what the input says of itself: whether it is `Simulated`, for one
    ignored: dict[str, str]
    pet_level: str | None = None  # which of ADNI's levels of processing is preferred
    unused: list[Unused] = field(default_factory=list)
    regions: dict[Modality, list[str]] = field(default_factory=dict)  # columns of feature tables
    modalities: list[Modality] = field(default_factory=lambda: ["T1w", "pet", "bold"])

    def used(self, modality: Modality) -> list[Scan]:
        """List the scans of a modality that are not left out."""
        if modality not in self.modalities:
            raise LookupError(f"The job's rule does not declare that it reads {modality} scans.")
        return [scan for scan in self.scans if scan.modality == modality and not scan.left_out]

    def spares(self) -> dict[str, list[Scan]]:
        """List each chosen T1's alternatives at its visit, in their turn, by its name."""
        spares = defaultdict(list)
        for scan in sorted(
            (scan for scan in self.scans if scan.spare), key=lambda scan: scan.spare
        ):
            spares[scan.name].append(scan)
        return spares

    def relative(self, path: str) -> str:
        """Give a file's path without the input's, which is nobody else's business."""
        file = Path(path)
        return str(file.relative_to(self.root)) if file.is_relative_to(self.root) else file.name

    def save(self, path: Path) -> None:
        """Write the study as JSON, for the jobs to read."""
        path.parent.mkdir(parents=True, exist_ok=True)
        write_whole(path, json.dumps(self, default=vars))

    @classmethod
    def load(cls, path: Path) -> "Study":
        """Read what `save` wrote."""
        stored = json.loads(path.read_text())
        scans = [Scan(**scan) for scan in stored.pop("scans")]
        visits = [Visit(**visit) for visit in stored.pop("visits")]
        unused = [Unused(**x | {"place": Place(*x["place"])}) for x in stored.pop("unused")]
        return cls(scans, visits, unused=unused, **stored)

    def part(self, names: Sequence[str]) -> "Study":
        """Copy only the scans of the modalities, and the fields, that `names` lists.

        Reading anything else from the copy fails.
        """
        scans = [scan for scan in self.scans if scan.modality in names]
        part = replace(self, scans=scans, modalities=[m for m in self.modalities if m in names])
        for name in {"visits", "provenance", "ignored", "unused", "regions"} - set(names):
            delattr(part, name)
        return part

    @classmethod
    def declared(cls, names: Sequence[str]) -> "Study":
        """Read the `part` of the running workflow's study that a job's rule has declared."""
        return cls.load(Path(STUDY)).part(names)
