"""Digests of files' content. A file is read again only when its size or times have changed."""

import hashlib
import json
import os
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from mcnet.orchestration.outputs.fingerprint import digest
from mcnet.paths import write_whole


def checksum(path: Path | str) -> str:
    """Digest a file's content."""
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


class Checksums:
    """A cache of checksums, kept in a file."""

    def __init__(self, cache: Path) -> None:
        self.cache, self.is_saved = cache, True
        # By path: a digest of sizes and times, and one of the content.
        self.known: dict[str, list[str]] = json.loads(cache.read_bytes()) if cache.exists() else {}

    def of(self, groups: Mapping[str, Sequence[str]]) -> dict[str, str]:
        """Digest each path's group of files. A path is absent if one of them cannot be read."""
        stamps = {path: stamp for path, files in groups.items() if (stamp := _stamp(files))}
        new = [path for path, stamp in stamps.items() if self.known.get(path, [""])[0] != stamp]
        with ThreadPoolExecutor() as pool:
            for path, content in zip(new, pool.map(_content, map(groups.get, new)), strict=True):
                self.known[path], self.is_saved = [stamps[path] if content else "", content], False
        return {path: content for path in stamps if (content := self.known[path][1])}

    def save(self) -> None:
        """Write the cache if it has changed, without the files that are gone."""
        if not self.is_saved:
            kept = {path: known for path, known in self.known.items() if os.path.lexists(path)}
            write_whole(self.cache, json.dumps(kept))
            self.is_saved = True


def _stamp(files: Sequence[str]) -> str:
    """With the change time, which no tool can set back, as rsync and unzip do the other."""
    try:
        stats = [os.stat(file) for file in files]  # noqa: PTH116
    except OSError:
        return ""
    return digest([(each.st_size, each.st_mtime_ns, each.st_ctime_ns) for each in stats])


def _content(files: Sequence[str] | None) -> str:
    try:
        each = sorted(map(checksum, files or ()))
    except OSError:
        return ""
    return each[0] if len(each) == 1 else digest(each)
