"""ADNI's levels of PET processing. They differ in resolution, which changes regional uptake."""

from collections import Counter, defaultdict

from mcnet.study.records import Scan

LEVELS = ("raw", "dynamic", "averaged", "standardised", "6mm", "8mm")  # the most processed last
FWHM_MM = {"6mm": 6, "8mm": 8}
CLINICA_NAMES = {"coregdyn": "dynamic", "coregavg": "averaged", "coregstd": "standardised"}
CLINICA_NAMES |= {"coregiso": "8mm", "coregiso8": "8mm", "coregiso6": "6mm"}


def set_level(scan: Scan, level: str) -> None:
    """Note a PET's level of processing, and what follows from it."""
    scan.kind, scan.rank = level, [LEVELS.index(level), *scan.rank]
    if level != "raw":  # its frames lie 30 to 60 minutes after injection, whatever headers say
        scan.sidecar["AllFrames"] = True
    if level in FWHM_MM:
        scan.sidecar["FwhmMm"] = FWHM_MM[level]


def shared_level(scans: list[Scan]) -> str | None:
    """Find the level that most people have at their first PET; `scans` are in order of time."""
    first: dict[str, str] = {}
    levels = defaultdict(set)
    for scan in (scan for scan in scans if scan.kind in LEVELS and not scan.left_out):
        if first.setdefault(scan.participant, scan.session) == scan.session:
            levels[scan.participant].add(scan.kind)
    counts = Counter(level for own in levels.values() for level in own)
    return max(counts, key=lambda level: (counts[level], LEVELS.index(level)), default=None)


def bring_to_level(scans: list[Scan], level: str | None) -> None:
    """Have a scan of another level smoothed to the study's, or flag it where that is not exact."""
    for scan in (scan for scan in scans if level and scan.kind != level):
        own = scan.kind if scan.kind in LEVELS else "unknown"
        if level in FWHM_MM and own != "unknown":
            scan.sidecar["StudyFwhmMm"] = FWHM_MM[level]
        if (own, level) not in (("6mm", "8mm"), ("unknown", "raw")):
            scan.warnings.append(f"its level is {own}, the study's {level}; give that level")
