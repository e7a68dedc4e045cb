"""What the rules need to know: the settings, the study, and how to call a job."""

import json
import shlex
import sys
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from mcnet import paths
from mcnet.fingerprint import digest, fingerprint, versions
from mcnet.method_version import MEASURING_METHOD
from mcnet.settings import PREPROCESSING, Settings
from mcnet.study.header import header_file
from mcnet.study.records import Modality, Scan, Study

SCHEDULE = ("visit_months", "visit_tolerance_months", "horizon_months", "horizon_tolerance_months")


class Plan:
    def __init__(self, settings: Settings, study: Study, in_conda: bool = False) -> None:
        self.settings, self.study, self.in_conda = settings, study, in_conda
        self.values = settings.model_dump(mode="json")
        self.why_no_hippodeep = ""
        self._stamped: dict[str, str] = {}
        used = (scan for scan in study.scans if not scan.left_out)
        self._scans: dict[tuple[str, str, str | None, str], Scan] = {
            (s.modality, s.participant, s.session, s.entities): s for s in used
        }
        self._spares = study.spares()

    def scan(self, modality: str, wildcards: Any) -> Scan:
        modality, run = wildcards.get("modality", modality), wildcards.get("run", "")
        return self._scans[modality, wildcards.participant, wildcards.session, run]

    def _queue(self, modality: str, wildcards: Any) -> list[Scan]:
        """The chosen scan, and those that take its place in turn if it fails."""
        chosen = self.scan(modality, wildcards)
        return [chosen, *self._spares.get(chosen.name, [])] if modality == "T1w" else [chosen]

    def anchor(self, modality: Modality, wildcards: Any) -> Any:
        """The files of the T1 that a scan is aligned to; None if it has none."""
        scan = self.scan(modality, wildcards)
        return self._scans["T1w", scan.participant, scan.anchor, ""].files if scan.anchor else None

    def results(self, modality: Modality, *names: str) -> list[str]:
        """The files `names` of every scan that is processed."""
        scans = [] if self.study.tabular else self.study.used(modality)
        return [getattr(files, name) for files in (scan.files for scan in scans) for name in names]

    def params(self, step: str, scan: str | None = None, **settings: Any) -> dict[str, Any]:
        """A rule's params. All that the result depends on goes into one, which Snakemake tracks."""
        settings["code"] = fingerprint(f"mcnet.jobs.{step}")

        in_conda = ["env", f"PYTHONPATH={paths.PACKAGE_LINK}", "python"]
        python = in_conda if self.in_conda else [sys.executable]

        def tracked(wildcards: Any) -> str:
            own = self._identity(self._queue(scan, wildcards)) if scan else {}
            return json.dumps(settings | own | dict(wildcards.items()), sort_keys=True)

        # Snakemake does not track a param that takes `output`.
        def command(wildcards: Any, input: Any, output: Any) -> str:
            description = {
                "input": {name: str(path) for name, path in input.items() if isinstance(path, str)},
                "output": {name: str(path) for name, path in output.items()},
                "settings": json.loads(tracked(wildcards)),
                "context": {
                    "scans": [each.path for each in self._queue(scan, wildcards)] if scan else [],
                    "weights": self.settings.hd_bet_weights,
                    "device": self.settings.device,
                },
            }
            return shlex.join([*python, "-m", "mcnet.jobs", step, json.dumps(description)])

        return {"tracked": tracked, "command": command}

    def _stamp(self, path: Path) -> list[object]:
        """Place, size and time, not only 'newer': rsync and unzip give a new file an old time."""
        place = str(path).removeprefix(self.study.root)  # a study may be moved as a whole
        return [place, path.stat().st_size, path.stat().st_mtime_ns]

    def _identity(self, scans: list[Scan]) -> dict[str, Any]:
        # Several jobs ask, and a DICOM folder is slow to list.
        for scan in (scan for scan in scans if scan.path not in self._stamped):
            path = Path(scan.path)
            files = path.rglob("*") if scan.is_dicom else {path, header_file(path)}
            stamps = [self._stamp(file) for file in sorted(files) if file.is_file()]
            self._stamped[scan.path] = digest(stamps)
        return {"files": [self._stamped[scan.path] for scan in scans], "sidecar": scans[0].sidecar}

    @cached_property
    def scans_digest(self) -> str:
        study = self.study
        scans = [vars(scan) | {"path": study.relative(scan.path)} for scan in study.scans]
        return digest([scans, [(study.relative(path), why) for path, why in study.ignored.items()]])

    @cached_property
    def visits_digest(self) -> str:
        return digest(self.study.visits)

    def tables_digest(self, *modalities: Modality) -> str:
        """Of what a feature folder holds for these."""
        scans = [scan for modality in modalities for scan in self.study.used(modality)]
        files = {Path(scan.path) for scan in scans}
        files |= {*Path(self.study.root).glob("[rR]uns.*")} if "bold" in modalities else set()
        files |= {*Path(self.study.root).glob("[vV]olumes.*")} if "T1w" in modalities else set()
        rows = [(scan.participant, scan.session, scan.run, scan.sidecar) for scan in scans]
        return digest([rows, *map(self._stamp, sorted(files))])

    @property
    def has_hippodeep(self) -> bool:
        return (Path(self.settings.output) / paths.HIPPODEEP).exists()

    @property
    def provenance(self) -> Mapping[str, Any]:
        """How the features were made. Imported ones keep what their folder says, if anything."""
        if self.study.tabular:
            return self.study.provenance
        preprocessing = {name: self.values[name] for name in PREPROCESSING}
        band = [self.settings.high_pass_hz, self.settings.fmri.band_hz[1]]
        preprocessing["fmri"] = preprocessing["fmri"] | {"band_hz": band}
        preprocessing["pet"] = preprocessing["pet"] | {"level": self.study.pet_level}
        return self.study.provenance | {
            "MeasuringMethod": MEASURING_METHOD,
            "Preprocessing": preprocessing,
            "Hippodeep": self.has_hippodeep,
            "Versions": versions(),
        }

    def sections(self, model: str) -> dict[str, Any]:
        """The settings that shape this model, and no others, so that no others retrain it."""
        sections = {name: self.values[name] for name in ("seed", model)}
        if model == "mcnet":
            sections["study"] = {name: self.values["study"][name] for name in SCHEDULE}
        return sections

    def stored_with(self, model: str) -> dict[str, Any]:
        """The settings that a model needs in order to read new people as it read these."""
        sections = self.sections(model) | ({"dfc": self.values["dfc"]} if model == "bilstm" else {})
        codes = {"diagnosis_names": self.values["study"]["diagnosis_names"]}
        groups = {"bilstm": {"groups": self.values["bilstm"]["groups"]}}  # diagnoses too
        return groups | sections | {"study": sections.get("study", {}) | codes}

    def compared(self, model: str) -> dict[str, Any]:
        """The settings that shape a model's comparison."""
        own = {name: self.values["compare"][name] for name in (model, "trials")}
        return self.sections(model) | {"compare": own}

    def stamps(self, names: list[str]) -> list[object]:
        """When each of these outputs was made, if it was."""
        files = (Path(self.settings.output) / name for name in names)
        return [path.exists() and path.stat().st_mtime_ns for path in files]

    def is_diagnosed(self, modality: Modality) -> bool:
        """Whether there is anything at all to train on."""
        return bool(self.study.used(modality)) and any(v.diagnosis for v in self.study.visits)
