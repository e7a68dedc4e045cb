"""What was written into an output folder, and from what. It tells what is ours and up to date."""

import contextlib
import json
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from mcnet import paths
from mcnet.orchestration.outputs.checksums import Checksums
from mcnet.orchestration.outputs.fingerprint import digest

LITTER = (".snakemake_timestamp", ".DS_Store", "Thumbs.db", "._")  # nobody's work


class Entry(NamedTuple):
    """The record of one output."""

    made_from: str  # a digest of the settings, code and inputs; empty if that is unknown
    # The output itself or, of a folder, its files: each with its checksum, or "" if that is
    # unknown. None while a job is writing, when all that is there is ours.
    files: dict[str, str] | None


UNFINISHED = Entry("", None)


class Ledger:
    """An entry for each output of each job, by its path in the output folder.

    Its file is only added to, so that a run may be killed at any moment.
    """

    def __init__(self, output: Path) -> None:
        self.output, self.file = output, output / paths.LEDGER
        self.checksums = Checksums(output / paths.CHECKSUMS)
        self.entries: dict[str, Entry] = {}
        for line in self.file.read_bytes().splitlines() if self.file.exists() else ():
            with contextlib.suppress(ValueError):  # a killed run may leave half a line
                self.entries |= {name: Entry(*each) for name, each in json.loads(line).items()}
        written = {
            name: content
            for entry in self.entries.values()
            for name, content in (entry.files or {}).items()
            if content
        }
        found = self._checksums(written)
        self.edited = {name: now for name, now in found.items() if now != written[name]}
        self.missing = written.keys() - found.keys()

    def made_from(self, params: object, inputs: Iterable[str]) -> str:
        """Digest all that a job's outputs depend on."""
        return digest([params, [(name, self.content(name)) for name in inputs]])

    def content(self, name: str) -> object:
        """Give an output's checksums as it was written, though it may since have been deleted."""
        return entry.files if (entry := self.entries.get(name)) else self._checksums([name])

    def why_outdated(self, outputs: Iterable[str], made_from: str) -> str:
        """Say why these outputs must be made again, or "" if they need not."""
        for name in outputs:
            entry = self.entries.get(name, UNFINISHED)
            if entry.made_from != made_from:
                return "its settings, code or inputs differ" if entry.made_from else "it is new"
            for file in entry.files or ():
                if file in self.edited or (file != name and file in self.missing):
                    return f"{file} has changed"
        return ""

    def foreign_files(self, name: str) -> list[str]:
        """List what lies at an output's path, but was not written by us."""
        entry = self.entries.get(name, Entry("", {}))
        return (
            [] if entry.files is None else [f for f in self.files_at(name) if f not in entry.files]
        )

    def files_at(self, name: str) -> list[str]:
        """List the file at an output's path, or the files in its folder."""
        if not (path := self.output / name).is_dir():
            return [name] if path.exists() else []
        files = (file for file in sorted(path.rglob("*")) if not file.name.startswith(LITTER))
        return [str(file.relative_to(self.output)) for file in files if not file.is_dir()]

    def begin(self, outputs: Iterable[str]) -> None:
        """Note that a job is about to write these outputs."""
        self.add(dict.fromkeys(outputs, UNFINISHED))

    def finish(self, outputs: Iterable[str], made_from: str) -> None:
        """Note these outputs' content, and what they were made from."""
        self.add({name: Entry(made_from, self._checksums(self.files_at(name))) for name in outputs})

    def add(self, entries: dict[str, Entry]) -> None:
        """Add entries, here and at the end of the file."""
        self.entries |= entries
        with self.file.open("a") as file:
            file.write("\n" + json.dumps(entries))

    def compact(self) -> None:
        """Write the file anew, without the entries that have been replaced or dropped."""
        paths.write_whole(self.file, json.dumps(self.entries))

    def _checksums(self, names: Iterable[str]) -> dict[str, str]:
        files = {f"{self.output}/{name}": name for name in names}
        found = self.checksums.of({file: [file] for file in files})
        return {files[file]: content for file, content in found.items()}
