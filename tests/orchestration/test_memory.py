import psutil
import pytest

from mcnet.orchestration.memory import memory_limit_bytes


@pytest.mark.parametrize(
    ("membership", "limits", "expected"),
    [
        ("0::/job/step", {"job/memory.max": "4000", "job/step/memory.max": "max"}, 4000),
        ("4:memory:/job\n3:cpu:/", {"memory/job/memory.limit_in_bytes": "3000"}, 3000),
        ("0::/", {"memory.max": "max"}, psutil.virtual_memory().total),
    ],
)
def test_the_tightest_cgroup_counts(tmp_path, membership, limits, expected):
    for name, text in (limits | {"membership": membership}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert memory_limit_bytes(tmp_path, tmp_path / "membership") == expected
