"""The version of the way scans are measured. Measures of two versions never meet in a model."""

from collections.abc import Mapping
from typing import Any

# Raise this with any change that shifts the measures by more than their error on a rescan.
MEASURING_METHOD = 2


def measuring_method(provenance: Mapping[str, Any]) -> int | None:
    """Tell which version made a feature folder; None if another tool measured it."""
    return provenance.get("MeasuringMethod", 1 if "Preprocessing" in provenance else None)
