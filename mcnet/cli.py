"""The `mcnet` command. Each subcommand imports what it needs, so that --help is instant."""

import argparse
import signal
import sys
from collections.abc import Sequence
from pathlib import Path

from mcnet.errors import InputError
from mcnet.orchestration.outputs.folders import check_prediction_file


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the `mcnet` command, and exit with its status."""
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # end quietly under `| head`
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # so that a run stops its jobs
    parser = _parser()
    given, others = parser.parse_known_args(arguments)
    given.others = others
    if given.others and given.command is not _predict:
        parser.error(f"unrecognized arguments: {' '.join(given.others)}")
    try:
        sys.exit(given.command(given))
    except InputError as error:
        sys.exit(f"mcnet: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="mcnet", description="From raw T1, FDG-PET and fMRI scans to a prediction of dementia."
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    run = commands.add_parser("run", help="measure the scans, train the models, write the report")
    run.add_argument("input", type=Path, help="a dataset of scans, or a feature folder")
    run.add_argument("output", type=Path, help="the folder for everything that is made")
    run.add_argument(
        "options",
        nargs=argparse.REMAINDER,
        help="targets (features, risk, mcnet, bilstm, compare, report) and Snakemake options, "
        "such as --cores 8, --config clinical=FILE, --configfile FILE or --profile slurm",
    )
    run.set_defaults(command=_run)

    check = commands.add_parser("check", help="tell in seconds what a run would do")
    check.add_argument("input", type=Path, help="a dataset of scans, or a feature folder")
    check.add_argument("--config", nargs="+", action="extend", default=[], metavar="KEY=VALUE")
    check.add_argument("--configfile", type=Path, help="a YAML file of settings")
    check.set_defaults(command=_check)

    predict = commands.add_parser(
        "predict",
        help="apply a trained model to new people (for research only)",
        epilog="Other options, such as --cores 4 or --config hd_bet_weights=DIR, go to Snakemake.",
    )
    predict.add_argument("model", type=Path, help="OUTPUT/models/risk, mcnet or bilstm")
    predict.add_argument("input", type=Path, help="a feature folder, a dataset of scans, or one T1")
    predict.add_argument("--pet", type=Path, help="an FDG-PET that goes with the one T1")
    predict.add_argument(
        "--clinical", type=Path, help="a diagnosis table with scores or covariates"
    )
    predict.add_argument(
        "--out", type=Path, help="the table, with an .html beside it (default: print)"
    )
    predict.add_argument("--work", type=Path, help="where scans are measured (default: OUT_work)")
    predict.set_defaults(command=_predict)

    simulate = commands.add_parser("simulate", help="write a study with known truth")
    simulate.add_argument("output", type=Path, help="a new folder")
    simulate.add_argument(
        "--kind",
        choices=("scans", "tables", "histories", "timeseries"),
        default="scans",
        help="a BIDS study of images (default), or a feature folder for MCNet, for risk "
        "or for the Full-BiLSTM",
    )
    simulate.add_argument(
        "--people", type=int, help="default: 10 scanned, 1301 in tables, 200 with time series"
    )
    simulate.add_argument("--seed", type=int, default=0)
    simulate.set_defaults(command=_simulate)
    return parser


def _run(given: argparse.Namespace) -> int:
    from mcnet.orchestration.launcher import run_workflow

    return run_workflow(given.input, given.output, given.options)


def _check(given: argparse.Namespace) -> None:
    from mcnet.commands.check import check_study
    from mcnet.settings import load_settings, read_overrides

    settings = load_settings(read_overrides(given.configfile, given.config))
    print(check_study(given.input.absolute(), settings))


def _predict(given: argparse.Namespace) -> None:
    from mcnet.commands.predict import predict, save_prediction

    out, work = given.out, given.work
    if out:
        check_prediction_file(out, given.input)
    if out and not work:
        work = out.with_name(f"{out.stem}_work")
    table = predict(given.model, given.input, given.pet, given.clinical, work, given.others)
    save_prediction(table, given.model, out)
    warned = f" {table['warning'].count()} of {len(table)} rows have a warning."
    print(table["note"].iloc[0] + warned * bool(table["warning"].count()), file=sys.stderr)


def _simulate(given: argparse.Namespace) -> None:
    from mcnet.simulate import histories, scans, series, tables

    if given.output.exists() and (given.output.is_file() or any(given.output.iterdir())):
        raise InputError(f"{given.output} exists already. Choose a new folder.")
    if given.seed < 0 or not 1 <= (1 if given.people is None else given.people) <= 100_000:
        raise InputError("--people must be from 1 to 100,000, and --seed must not be negative.")
    size = {"people": given.people} if given.people else {}
    kinds = {"scans": scans.simulate_scans, "tables": tables.simulate_tables}
    kinds |= {"histories": histories.simulate_histories}
    kinds.get(given.kind, series.simulate_runs)(given.output.absolute(), seed=given.seed, **size)
    print(f"Wrote a simulated study to {given.output}")
