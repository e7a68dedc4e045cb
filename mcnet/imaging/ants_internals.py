"""Running ANTs' programs in this process, from the compiled library that antspyx ships."""

import contextlib
import importlib.machinery
import importlib.util
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType

from mcnet.imaging.image import Image


@contextlib.contextmanager
def run_ants(program: str, arguments: str, **images: Image) -> Iterator[Path]:
    """Run `program` in a scratch folder with each image as NAME.nii, and give that folder."""
    with tempfile.TemporaryDirectory() as scratch:
        with contextlib.chdir(scratch):
            for name, image in images.items():
                image.save(Path(f"{name}.nii"))
            if getattr(_library(), program)(arguments.split()) != 0:
                raise RuntimeError(f"{program} {arguments} failed")
        yield Path(scratch)


def _library() -> ModuleType:
    """`ants.lib` without `import ants`, which spends two seconds a job on plotting packages."""
    if "ants.lib" not in sys.modules:
        package = importlib.util.find_spec("ants")
        assert package, "antspyx is not installed"
        spec = importlib.machinery.PathFinder.find_spec(
            "ants.lib", package.submodule_search_locations
        )
        assert spec and spec.loader
        sys.modules["ants.lib"] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules["ants.lib"])
    return sys.modules["ants.lib"]
