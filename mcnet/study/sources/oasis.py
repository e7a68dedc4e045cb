"""An OASIS-3 download: a folder a session, such as OAS30001_MR_d0129, with BIDS-like files."""

import re
from pathlib import Path

from mcnet.study.headers.sidecars import sidecar_beside
from mcnet.study.records import Found
from mcnet.study.sources import bids

SESSION = re.compile(r"(OAS3\d{4})_([A-Za-z0-9]+)_(d\d+)")


def session_folders(root: Path) -> list[Path]:
    """List the session folders of an OASIS-3 download."""
    found = [*root.glob("OAS3*_d*"), *root.glob("*/OAS3*_d*")]
    return sorted(path for path in found if SESSION.fullmatch(path.name) and path.is_dir())


def find_study(root: Path) -> Found:
    """Find the scans of an OASIS-3 download."""
    found = Found()
    for folder in session_folders(root):
        person, kind, days = folder.name.split("_")
        sidecars = {path.name: path for path in folder.rglob("*.json")}  # some lie in BIDS/
        for path in sorted(folder.rglob("[!.]*")):
            if scan := bids.named_scan(path, f"sub-{person}", f"ses-{days}", found):
                bids.add_named_sidecar(scan, [sidecars.get(sidecar_beside(path).name)], kind)
                if _lasts_the_hour(scan.sidecar.get("FrameDuration")):
                    scan.sidecar.setdefault("InjectionStart", 0)
    return found


def _lasts_the_hour(durations: object) -> bool:
    """Only the protocol that starts with the injection is so long."""
    seconds = durations if isinstance(durations, list) else []
    return sum(each for each in seconds if isinstance(each, int | float)) >= 55 * 60
