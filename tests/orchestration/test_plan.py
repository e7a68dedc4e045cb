import os

from snakemake.iocontainers import Wildcards

from mcnet.orchestration.outputs import fingerprint
from mcnet.orchestration.outputs.checksums import Checksums
from mcnet.orchestration.plan import Plan, add_checksums
from mcnet.study.load import load_study


def test_a_scan_is_known_by_its_content_alone(tmp_path, settings):
    def tracked(name, content, seconds):
        (tmp_path / name).write_text(content)
        os.utime(tmp_path / name, (seconds, seconds))
        (tmp_path / "list.csv").write_text(f"id,modality,path\n01,T1,{name}\n")
        plan = Plan(settings, load_study(tmp_path / "list.csv", settings))
        add_checksums(plan.study, checksums := Checksums(tmp_path / "cache.json"))
        checksums.save()
        wildcards = Wildcards(fromdict={"participant": "sub-01", "session": "ses-01"})
        return plan.params("t1.acpc", scan="T1w")["tracked"](wildcards)

    first = tracked("a.nii", "one", 1e9)
    assert tracked("a.nii", "two", 1e9) != first == tracked("b.nii", "one", 1.1e9)


def test_the_code_digest_follows_relative_imports_packages_and_pandas(tmp_path, monkeypatch):
    files = {"__init__.py": "", "a/__init__.py": "", "b.py": "import pandas", "a/c.py": ""}
    files |= {"a/step.py": "from ..b import x\nfrom . import c", "unrelated.py": ""}
    (tmp_path / "mcnet/a").mkdir(parents=True)
    monkeypatch.setattr(fingerprint, "PACKAGE", tmp_path / "mcnet")
    monkeypatch.setattr(fingerprint, "_read", fingerprint._read.__wrapped__)

    def digest(edited=None, pandas="2"):
        for name, text in files.items():
            (tmp_path / "mcnet" / name).write_text(text + "\nx = 1" * (name == edited))
        monkeypatch.setattr(fingerprint, "_version", lambda library: pandas)
        return fingerprint.fingerprint.__wrapped__("mcnet.a.step")

    assert [name for name in files if digest(name) == digest()] == ["unrelated.py"]
    assert digest(pandas="3") != digest()
