"""What a rule hands to its job."""

import json
import math
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mcnet.errors import ScanError
from mcnet.qc.status import Status

if TYPE_CHECKING:
    from mcnet.settings import Settings


@dataclass
class Job:
    """One job's files by the rule's names for them, and what else the rule has declared."""

    inputs: dict[str, Path]
    outputs: dict[str, Path]
    params: dict[str, Any]  # a change to these reruns the job
    context: dict[str, Any]  # a change to these does not: where the scan lies, for one
    status: Status = field(default_factory=Status)

    @cached_property
    def settings(self) -> "Settings":
        """The settings that the rule has declared. Reading any other raises `AttributeError`."""
        from mcnet.settings import declared_settings  # slow to import, and most jobs have none

        return declared_settings(self.params["settings"])

    @property
    def scan(self) -> Path:
        """The user's scan, or the NIfTI that an earlier job made from their DICOM."""
        return self.inputs.get("nifti") or Path(self.context["scans"][len(self.status.passed_over)])

    @property
    def sidecar(self) -> dict[str, Any]:
        """What is known of the scan beside its voxels, in BIDS's terms."""
        converted = (
            json.loads(self.inputs["sidecar"].read_text()) if "sidecar" in self.inputs else {}
        )
        return converted | self.params["sidecar"]

    def save_measures(self, values: dict[str, float]) -> None:
        """Write the scan's row of the feature tables as JSON, with null for NaN."""
        row = {name: None if math.isnan(value) else value for name, value in values.items()}
        self.outputs["measures"].write_text(json.dumps(row))

    def require_anchor(self, role: str) -> None:
        """Fail the scan if the T1 that it is aligned to has failed."""
        if failure := Status.load(self.inputs["anchor_status"]).failure:
            raise ScanError(f"its {role} failed: {failure}")
