"""A digest of all that a job's code depends on, so that a change reruns exactly its stage."""

import ast
import hashlib
from functools import cache
from importlib.metadata import version
from importlib.util import resolve_name
from pathlib import Path

from mcnet.paths import PACKAGE

# The libraries whose version can change a number, by the name that they are imported under.
LIBRARIES = {"mcnet.imaging.ants_internals": "antspyx", "sklearn": "scikit-learn"} | {
    name: name
    for name in (
        *("dcm2niix", "deepbet", "nibabel", "nilearn", "nipype", "numpy", "pandas", "pydicom"),
        *("scipy", "torch"),
    )
}
# What these hold is tracked by its value, so that a new setting, path or limit reruns no more.
TRACKED_BY_VALUE = ("mcnet.settings", "mcnet.paths", "mcnet.qc.limits")
# The files that a module reads beside its code.
RESOURCES = {
    "mcnet.imaging.templates": ("data/[ctz]*.nii.gz", "data/average_brain.nii.gz"),  # no atlas
    "mcnet.orchestration.jobs.t1.first_step": ("data/aal.nii.gz",),
    "mcnet.catalogue.atlases": ("data/aal.*",),
    "mcnet.report.page": ("report/templates/*",),
}


@cache
def fingerprint(module: str) -> str:
    """Digest the code, data and libraries that `module` depends on.

    Follows imports inside the package. Comments, docstrings and layout do not count.
    """
    parts: dict[str, str] = {}
    waiting = [module]
    while waiting:
        name = waiting.pop()
        if name.startswith(TRACKED_BY_VALUE):
            continue
        if library := LIBRARIES.get(name) or LIBRARIES.get(name.split(".")[0]):
            parts[library] = _version(library)
        if name not in parts and name.split(".")[0] == "mcnet" and _source(name).exists():
            parts[name], imported = _read(name)
            waiting += [*imported, name.rpartition(".")[0]]  # its package's __init__ runs too
    return digest(sorted(parts.items()))


def digest(value: object) -> str:
    """Digest a value by its `repr`."""
    return hashlib.sha256(repr(value).encode()).hexdigest()[:16]


def versions() -> dict[str, str]:
    """List the versions of mcnet and of the libraries that can change a number."""
    return {name: _version(name) for name in ("mcnet", "snakemake", *sorted(LIBRARIES.values()))}


_version = cache(version)


def _source(module: str) -> Path:
    path = PACKAGE.parent.joinpath(*module.split("."))
    return path / "__init__.py" if path.is_dir() else path.with_suffix(".py")


@cache
def _read(module: str) -> tuple[str, list[str]]:
    """Give a module's own digest, and every name that it imports."""
    tree, imported = ast.parse(_source(module).read_bytes()), []
    package = ".".join(_source(module).parent.relative_to(PACKAGE.parent).parts)
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            imported += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            source = resolve_name("." * node.level + (node.module or ""), package)
            imported += [source, *(f"{source}.{alias.name}" for alias in node.names)]
        elif isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
            node.body = node.body[ast.get_docstring(node) is not None :]
    files = sorted(file for pattern in RESOURCES.get(module, ()) for file in PACKAGE.glob(pattern))
    contents = [hashlib.sha256(path.read_bytes()).hexdigest() for path in files]
    return digest((ast.unparse(tree), contents)), imported
