"""A results folder among a user's habits: copies, forgotten options, and files of their own."""

import json
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from mcnet import paths
from mcnet.simulate.tables import simulate_tables
from mcnet.tables.own import read_own_table, write_table

pytestmark = pytest.mark.xdist_group("real")
SMALL = {"mcnet": {"rounds": 3, "hidden": 8, "epochs": [1, 1, 1], "outside_sites": ["S001"]}}
SMALL["risk"] = {"rounds": 3}
NOTHING = "Nothing to be done"


@pytest.fixture(scope="module")
def finished(tmp_path_factory, mcnet):
    folder = tmp_path_factory.mktemp("habits")
    simulate_tables(folder / "in", people=120)
    (folder / "in/clinical.tsv").rename(folder / "dx.tsv")
    (folder / "small.json").write_text(json.dumps(SMALL))
    options = ["--configfile", "small.json", "--config", "clinical=dx.tsv"]
    mcnet("run", "in", "out", "--cores", "1", *options, cwd=folder)
    return folder


@pytest.fixture
def copy(finished, tmp_path):
    """As `cp -r` makes it, with new times."""
    return shutil.copytree(finished, tmp_path / "copy", copy_function=shutil.copy)


@pytest.fixture
def run(copy, mcnet):
    def run(*options, output="out", **expected):
        result = mcnet("run", "in", output, *options, "--cores", "1", cwd=copy, **expected)
        return result.stdout + result.stderr

    return run


def contents(folder, pattern="features/*.tsv"):
    return {file.name: file.read_bytes() for file in folder.glob(pattern)}


def test_the_bare_command_on_a_copy_has_nothing_to_do(copy, run):
    shutil.rmtree(copy / "out/.snakemake")
    said = run()
    assert NOTHING in said and "mcnet.outside_sites=['S001']" in said and "dx.tsv" in said


def test_a_copy_does_not_go_on_with_the_originals_diagnoses(copy, run):
    (copy / "dx.tsv").write_text((copy / "dx.tsv").read_text().replace("\tAD\t", "\tMCI\t", 1))
    assert "Say which is meant" in run(fails=True)


def test_changed_content_is_seen_without_snakemakes_records(copy, run):
    shutil.rmtree(copy / "out/.snakemake")
    (copy / "dx.tsv").write_text((copy / "dx.tsv").read_text().replace("\tAD\t", "\tMCI\t", 3))
    write_table(read_own_table(copy / "in/mri.tsv")[1:], copy / "in/mri.tsv")
    (copy / "out/features/pet.tsv").write_text("my own notes")
    for output in ("out", "fresh"):
        run("features", "--config", "clinical=dx.tsv", output=output)
    assert contents(copy / "out") == contents(copy / "fresh")
    assert list(contents(copy / "out/edits").values()) == [b"my own notes"]
    assert "rule mcnet_round" in run("-n")


@pytest.mark.parametrize("diagnoses", ["null", "few.tsv"])
def test_a_trained_model_is_never_replaced_by_nothing(copy, run, diagnoses):
    write_table(read_own_table(copy / "dx.tsv")[:10], copy / "few.tsv")
    (copy / "none.json").write_text(json.dumps(SMALL | {"clinical": None}).replace('"S001"', ""))
    before = contents(copy / "out", "models/mcnet/*")
    options = ["--config", "clinical=few.tsv"] if diagnoses != "null" else []
    assert "would be replaced by none" in run("--configfile", "none.json", *options, fails=True)
    assert contents(copy / "out", "models/mcnet/*") == before


@pytest.mark.parametrize(
    ("output", "name"),
    [("new", "report.html"), ("new", "qc/people/a.txt"), ("out", "models/mcnet/notes.txt")],
)
def test_the_users_own_files_are_never_replaced(copy, run, output, name):
    (mine := copy / output / name).parent.mkdir(parents=True, exist_ok=True)
    mine.write_text("mine")
    assert f"{name} was not written by mcnet" in run(
        "--config", "seed=1", output=output, fails=True
    )
    assert mine.read_text() == "mine"


def test_an_output_is_refused_as_the_diagnosis_table(copy, run):
    before = contents(copy / "out")
    assert "writes that file itself" in run(
        "--config", f"clinical=out/{paths.CLINICAL}", fails=True
    )
    assert contents(copy / "out") == before


def test_a_folder_without_a_ledger_is_taken_over_with_its_settings(copy, run):
    for name in (paths.LEDGER, paths.CHECKSUMS, paths.REMEMBERED, paths.UNUSED):
        (copy / "out" / name).unlink()
    shutil.rmtree(copy / "out/models/risk")  # release 0.1.0 had none
    said = run("-n")
    assert "mcnet.outside_sites=['S001']" in said and "rule mcnet_model" in said
    (copy / "out/qc/people/mine.txt").touch()
    assert "mine.txt was not written by mcnet" in run("-n", fails=True)


@pytest.mark.parametrize("out", ["in/mri.tsv", "in/clinical.csv", "dx.tsv", "out/report.tsv"])
def test_a_prediction_replaces_nothing_but_a_prediction(copy, mcnet, out):
    before = contents(copy, "**/*.tsv")
    result = mcnet("predict", "out/models/mcnet", "in", "--out", out, cwd=copy, fails=True)
    assert "Choose another name" in result.stderr and contents(copy, "**/*.tsv") == before


def test_a_prediction_is_not_measured_in_a_studys_results(copy, mcnet):
    (copy / "t1.nii").touch()
    result = mcnet("predict", "out/models/mcnet", "t1.nii", "--work", "out", cwd=copy, fails=True)
    assert "holds a study's results" in result.stderr


def test_the_weights_are_as_readable_as_the_rest(finished):
    assert len({file.stat().st_mode for file in finished.glob("out/models/mcnet/[a-z]*")}) == 1


def test_sigterm_stops_the_jobs(copy):
    command = [Path(sys.executable).with_name("mcnet"), "run", "in", "out", "--cores", "1"]
    endless = ["--config", "mcnet.epochs=[100000, 1, 1]"]
    with subprocess.Popen([*command, *endless], cwd=copy, stderr=subprocess.DEVNULL) as run:
        (log := copy / "out/logs/mcnet").rename(copy / "old-logs")
        while run.poll() is None and not any(f.stat().st_size for f in log.glob("round-*")):
            time.sleep(0.2)
        children = psutil.Process(run.pid).children(recursive=True)
        run.send_signal(signal.SIGTERM)
        alive = psutil.wait_procs(children, timeout=30)[1]
        for child in alive:
            child.kill()
    assert len(children) > 1 and not alive and run.returncode == 143
