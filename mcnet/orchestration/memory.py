"""How much memory this process may use."""

from pathlib import Path

import psutil

LIMIT_FILES = ("{}/memory.max", "memory/{}/memory.limit_in_bytes")  # cgroups 2 and 1


def memory_limit_bytes(
    cgroups: Path = Path("/sys/fs/cgroup"), membership: Path = Path("/proc/self/cgroup")
) -> int:
    """Give the machine's memory, or less within a container or a cluster's allocation."""
    lines = membership.read_text().splitlines() if membership.exists() else []
    entries = (line.split(":", 2) for line in lines)
    own = [Path(group.lstrip("/")) for _, kinds, group in entries if kinds in ("", "memory")]
    groups = {level for group in own for level in (group, *group.parents)}
    files = (cgroups / pattern.format(group) for group in groups for pattern in LIMIT_FILES)
    limits = [file.read_text().strip() for file in files if file.exists()]
    return min([psutil.virtual_memory().total, *(int(text) for text in limits if text.isdigit())])
