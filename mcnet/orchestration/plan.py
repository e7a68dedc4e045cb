"""What the rules need to know: the settings, the study, and how to call a job."""

import json
import shlex
import sys
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from mcnet import paths
from mcnet.catalogue.method_version import MEASURING_METHOD
from mcnet.catalogue.tasks import TaskSpec
from mcnet.features.clinical import unused_table
from mcnet.orchestration.outputs.checksums import Checksums, checksum
from mcnet.orchestration.outputs.fingerprint import digest, fingerprint, versions
from mcnet.orchestration.outputs.ledger import Ledger
from mcnet.settings import PREPROCESSING, Settings
from mcnet.study.headers.image_header import header_file
from mcnet.study.records import Modality, Scan, Study
from mcnet.study.sources.feature_folder import find_table

JOBS = "mcnet.orchestration.jobs"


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
    """The settings and the study, in the forms that the rules ask for."""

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
        """Find the scan that a job's wildcards stand for."""
        modality, run = wildcards.get("modality", modality), wildcards.get("run", "")
        return self._scans[modality, wildcards.participant, wildcards.session, run]

    def _queue(self, modality: str, wildcards: Any) -> list[Scan]:
        """List the chosen scan, and those that take its place in turn if it fails."""
        chosen = self.scan(modality, wildcards)
        return [chosen, *self._spares.get(chosen.name, [])] if modality == "T1w" else [chosen]

    def anchor(self, modality: Modality, wildcards: Any) -> Any:
        """Give the files of the T1 that a scan is aligned to; None if it has none."""
        scan = self.scan(modality, wildcards)
        return self._scans["T1w", scan.participant, scan.anchor, ""].files if scan.anchor else None

    def results(self, modality: Modality, *names: str) -> list[str]:
        """List the files `names` of every scan that is processed."""
        scans = [] if self.study.tabular else self.study.used(modality)
        return [getattr(files, name) for files in (scan.files for scan in scans) for name in names]

    def params(
        self,
        step: str,
        settings: Iterable[str] = (),
        reads: Sequence[str] = (),
        scan: str | None = None,
        **others: Any,
    ) -> dict[str, Any]:
        """Make the params of a rule whose job is the module `step` of `orchestration.jobs`.

        The job sees only what is declared here, and is rerun when any of it changes: the
        `settings` (as for `Settings.pick`), the parts of the study that it `reads` (as for
        `Study.part`), the files of its raw `scan` of that modality, and `others`.
        """
        fixed = others | {"settings": self.settings.pick(settings), "reads": reads}
        fixed["code"] = fingerprint(f"{JOBS}.{step}")
        study_digest = cache(lambda: self._study_digest(reads))  # a cluster job needs none
        in_conda = ["env", f"PYTHONPATH={paths.PACKAGE_LINK}", "python"]
        python = in_conda if self.in_conda else [sys.executable]

        def tracked(wildcards: Any) -> str:
            queue = self._queue(scan, wildcards) if scan else []
            own = (
                {"files": [s.checksum for s in queue], "sidecar": queue[0].sidecar} if queue else {}
            )
            study = {"study": study_digest()} if reads else {}
            return json.dumps(fixed | own | study | dict(wildcards.items()), sort_keys=True)

        # The ledger does not track this one.
        def command(wildcards: Any, input: Any, output: Any) -> str:
            description = {
                "input": {name: str(path) for name, path in input.items() if isinstance(path, str)},
                "output": {name: str(path) for name, path in output.items()},
                "params": json.loads(tracked(wildcards)),
                "context": {
                    "scans": [each.path for each in self._queue(scan, wildcards)] if scan else [],
                    "weights": self.settings.hd_bet_weights,
                    "device": self.settings.device,
                },
            }
            return shlex.join([*python, "-m", JOBS, step, json.dumps(description)])

        return {"tracked": tracked, "command": command}

    def edited_mask(self, wildcards: Any) -> dict[str, str]:
        """Give the inputs of skull stripping from edits/, if the user has edited the mask."""
        mask = Path(paths.edited(self.scan("T1w", wildcards).files.mask))
        files = {"edited": mask, "edited_sidecar": paths.sidecar(mask)}
        output = Path(self.settings.output)
        return {role: str(file) for role, file in files.items() if (output / file).exists()}

    def _study_digest(self, names: Sequence[str]) -> str:
        """Digest a part of the study, but not where it lies: it may be moved."""
        part = self.study.part(names)
        known = {name: getattr(part, name) for name in names if hasattr(part, name)}
        if "ignored" in names:
            known["ignored"] = {part.relative(path): why for path, why in part.ignored.items()}
        if "unused" in names:
            known["unused"] = unused_table(part).to_numpy().tolist()
        scans = [vars(s) | {"path": s.shown_as or part.relative(s.path)} for s in part.scans]
        return digest([scans, known])

    def checksum_of_table(self, name: str) -> str:
        """Digest the input folder's table `name`, if it has one."""
        return checksum(path) if (path := find_table(Path(self.study.root), name)) else ""

    @property
    def has_hippodeep(self) -> bool:
        """Whether the hippocampus network's weights are at hand."""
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

    def compared(self, task: TaskSpec) -> dict[str, Any]:
        """Pick the settings that shape a task's comparison."""
        return self.settings.pick([*task.settings, f"compare.{task.name}", "compare.trials"])

    def comparisons_digest(self) -> str:
        """Digest the comparisons that the output folder holds."""
        tables = sorted(Path(self.settings.output).glob(f"{paths.comparison('*')}/*"))
        return digest([checksum(table) for table in tables if table.is_file()])

    def may_train(self, task: TaskSpec) -> bool:
        """Tell whether there is anything at all to train on."""
        diagnoses = {visit.diagnosis for visit in self.study.visits} - {None}
        if task.modality is None:
            return "AD" in diagnoses
        return bool(self.study.used(task.modality) and diagnoses)
