"""Whether a comparison, which only its own target reruns, is still that of today's model."""

import json
from pathlib import Path
from typing import Any

from mcnet.catalogue.tasks import TaskSpec
from mcnet.orchestration.outputs.checksums import checksum
from mcnet.orchestration.outputs.fingerprint import digest, fingerprint


def made_from(task: TaskSpec, settings: dict[str, Any]) -> str:
    """Digest the data, the `settings` and the code of a task's comparison."""
    parts = map(Path, task.tables.values())
    files = [file for part in parts for file in sorted(part.glob("[!.]*")) or [part]]
    checksums = [checksum(file) for file in files if file.is_file()]
    code = [fingerprint(f"{__package__}.compare_{job}") for job in ("method", "table")]
    return digest([checksums, json.dumps(settings, sort_keys=True), code])
