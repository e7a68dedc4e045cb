"""What the rules need to know: the settings, the study, and how to call a job."""

import json
import shlex
import sys
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from mcnet import paths
from mcnet.checksums import Checksums, checksum
from mcnet.fingerprint import digest, fingerprint, versions
from mcnet.ledger import Ledger
from mcnet.method_version import MEASURING_METHOD
from mcnet.settings import PREPROCESSING, Settings
from mcnet.study.feature_folder import find_table
from mcnet.study.header import header_file
from mcnet.study.records import Modality, Scan, Study

SCHEDULE = ("visit_months", "visit_tolerance_months", "horizon_months", "horizon_tolerance_months")
MODALITY_OF_MODEL: dict[str, Modality] = {"mcnet": "T1w", "bilstm": "bold"}


def add_checksums(study: Study, checksums: Checksums) -> None:
    """Give each scan that may be measured a digest of its files."""
    scans, files = [scan for scan in study.scans if scan.spare or not scan.left_out], {}
    for path in {scan.path for scan in scans}:
        own = (
            Path(path).rglob("*") if Path(path).is_dir() else {Path(path), header_file(Path(path))}
        )
        files[path] = sorted(str(f) for f in own if f.is_file() and not f.name.startswith("."))
    found = checksums.of(files)
    for scan in scans:
        scan.checksum = found.get(scan.path, "")


class Plan:
    ledger: Ledger  # only in the main process

    def __init__(self, settings: Settings, study: Study, in_conda: bool = False) -> None:
        self.settings, self.study, self.in_conda = settings, study, in_conda
        self.values = settings.model_dump(mode="json")
        self.why_no_hippodeep = ""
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
        """A rule's params. All that the result depends on is in one, for the ledger to track."""
        settings["code"] = fingerprint(f"mcnet.jobs.{step}")

        in_conda = ["env", f"PYTHONPATH={paths.PACKAGE_LINK}", "python"]
        python = in_conda if self.in_conda else [sys.executable]

        def tracked(wildcards: Any) -> str:
            queue = self._queue(scan, wildcards) if scan else []
            own = (
                {"files": [s.checksum for s in queue], "sidecar": queue[0].sidecar} if queue else {}
            )
            return json.dumps(settings | own | dict(wildcards.items()), sort_keys=True)

        # The ledger does not track this one.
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

    def edited_mask(self, wildcards: Any) -> dict[str, str]:
        """The inputs of skull stripping from edits/, if the user has edited the mask."""
        mask = Path(paths.edited(self.scan("T1w", wildcards).files.mask))
        files = {"edited": mask, "edited_sidecar": paths.sidecar(mask)}
        output = Path(self.settings.output)
        return {role: str(file) for role, file in files.items() if (output / file).exists()}

    @cached_property
    def scans_digest(self) -> str:
        """Of all that the QC tables take from the study."""
        study = self.study
        scans = [vars(scan) | {"path": study.relative(scan.path)} for scan in study.scans]
        ignored = [(study.relative(path), why) for path, why in study.ignored.items()]
        unused = [(each.table, each.place, each.participant, each.reason) for each in study.unused]
        return digest([scans, ignored, unused])

    @cached_property
    def visits_digest(self) -> str:
        return digest(self.study.visits)

    def tables_digest(self, *modalities: Modality) -> str:
        """Of what a feature folder holds for these."""
        scans = [scan for modality in modalities for scan in self.study.used(modality)]
        rows = [(s.participant, s.session, s.run, s.sidecar, s.checksum) for s in scans]
        beside = find_table(Path(self.study.root), "runs" if "bold" in modalities else "volumes")
        regions = [self.study.regions.get(modality) for modality in modalities]
        return digest([rows, regions, beside and checksum(beside)])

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

    def comparisons_digest(self) -> str:
        """Of the comparisons that the output folder holds."""
        tables = sorted(Path(self.settings.output).glob(f"{paths.comparison('*')}/*"))
        return digest([checksum(table) for table in tables if table.is_file()])

    def is_diagnosed(self, modality: Modality) -> bool:
        """Whether there is anything at all to train on."""
        return bool(self.study.used(modality)) and any(v.diagnosis for v in self.study.visits)
