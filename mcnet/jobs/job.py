"""What a rule hands to its job."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from mcnet.errors import ScanError
from mcnet.status import Status


@dataclass
class Job:
    inputs: dict[str, Path]
    outputs: dict[str, Path]
    settings: dict[str, Any]  # a change to these reruns the job
    context: dict[str, Any]  # a change to these does not: where the scan lies, for one
    status: Status = field(default_factory=Status)

    @property
    def scan(self) -> Path:
        """The user's scan, or the NIfTI that an earlier job made from their DICOM."""
        return self.inputs.get("nifti") or Path(self.context["scans"][len(self.status.passed_over)])

    @property
    def sidecar(self) -> dict[str, Any]:
        converted = (
            json.loads(self.inputs["sidecar"].read_text()) if "sidecar" in self.inputs else {}
        )
        return converted | self.settings["sidecar"]

    def require_anchor(self, role: str) -> None:
        """Fail the scan if the T1 that it is aligned to has failed."""
        if failure := Status.load(self.inputs["anchor_status"]).failure:
            raise ScanError(f"its {role} failed: {failure}")
