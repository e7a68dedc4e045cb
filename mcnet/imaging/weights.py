"""The networks' published weights: from a folder, or downloaded once to the user's cache."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from mcnet.errors import InputError

TIMEOUT_S = 10  # without any answer; behind a firewall, a run must not hang


@dataclass(frozen=True)
class Weights:
    """A network's published weights: where they come from, and their checksum."""

    network: str
    file_name: str
    url: str
    sha256: str
    other_remedy: str = ""

    @property
    def cache_file(self) -> Path:
        """Where a download is kept."""
        return platformdirs.user_cache_path("mcnet") / self.network.lower() / self.file_name

    def find(self, folder: str | None, download: bool = True) -> Path:
        """Return the checked file in `folder`; without a folder, the one in the cache."""
        if folder is None:
            path = self.cache_file
        elif Path(folder).is_file():  # the setting may name HD-BET's file itself
            path = Path(folder) if self is HD_BET else Path(folder).with_name(self.file_name)
        else:
            path = Path(folder) / self.file_name
        if self.is_in(path):
            return path
        if folder is None and download:
            return self._download()
        cause = "is not the published file" if path.exists() else "does not exist"
        raise InputError(f"The {self.network} weights file {path} {cause}. {self._remedies()}")

    def is_in(self, path: Path) -> bool:
        """Tell whether a file holds exactly these weights."""
        return path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() == self.sha256

    def _download(self) -> Path:
        import pooch  # slow to import, and needed once

        path, downloader = self.cache_file, pooch.HTTPDownloader(timeout=TIMEOUT_S)
        pooch.get_logger().setLevel("WARNING")
        try:
            checksum = f"sha256:{self.sha256}"
            return Path(
                pooch.retrieve(self.url, checksum, path.name, path.parent, None, downloader)
            )
        except (OSError, ValueError) as error:
            cause = "the checksum is wrong" if "SHA256" in str(error) else type(error).__name__
            raise InputError(
                f"The {self.network} weights could not be downloaded to {path} ({cause}). "
                + self._remedies()
            ) from None

    def _remedies(self) -> str:
        return (
            f"Fetch {self.url}, save it as {self.file_name} in a folder, and add "
            f"--config hd_bet_weights=FOLDER{self.other_remedy}."
        )


HD_BET = Weights(
    "HD-BET",
    "0.model",
    "https://zenodo.org/record/2540695/files/0.model?download=1",
    "6f75233753c4750672815e2b7a86db754995ae44b8f1cd77bccfc37becd2d83c",
    "; or add --config brain_extraction=deepbet, which needs no download",
)
HIPPODEEP = Weights(
    "hippodeep",
    "hippodeep.pt",
    "https://raw.githubusercontent.com/bthyreau/hippodeep_pytorch/"
    "310305fe5a928b1da3e98e7c1384490881690593/torchparams/hippodeep.pt",
    "38d9340ad960958618fd6235385a9a20f8d7c1840696e6180dac7598847e1846",
)
