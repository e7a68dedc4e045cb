"""The settings that an output folder keeps, so that a rerun need not repeat them."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mcnet import paths
from mcnet.errors import InputError
from mcnet.settings import PATH_SETTINGS, Settings, load_settings, merged


@dataclass(frozen=True)
class Remembered:
    """The settings that earlier runs into a folder were given."""

    overrides: dict[str, Any]  # all that differs from config.yaml
    pairs: dict[str, Any]  # the part that --config gave, which outlasts a --configfile

    @classmethod
    def load(cls, output: Path, given: Mapping[str, Any]) -> "Remembered":
        """Read the folder's settings. A path that is not `given` anew follows a moved folder."""
        if (output / paths.REMEMBERED).exists():
            stored = json.loads((output / paths.REMEMBERED).read_bytes())
            then = Path(stored.pop("output"))
            for own in stored.values():
                for name in (n for n in ("input", "clinical") if own.get(n) and n not in given):
                    own[name] = str(_after_move(name, Path(own[name]), then, output))
            return cls(**stored)
        if (output / paths.SETTINGS).exists() and (output / paths.STUDY).exists():  # 0.1.0's
            last = json.loads((output / paths.SETTINGS).read_bytes())["settings"]
            own = _differences(last, load_settings().model_dump(mode="json"))
            own.pop("output", None)
            return cls(own, own)
        return cls({}, {})

    def updated(
        self, given: Mapping[str, Any], pairs: Mapping[str, Any], has_file: bool
    ) -> "Remembered":
        """Lay this run's settings on top. A new --configfile takes the place of the last."""
        earlier = self.pairs if has_file else self.overrides
        return Remembered(_overlaid(earlier, given), _overlaid(self.pairs, pairs))

    def kept(self, given: Mapping[str, Any]) -> list[str]:
        """List the settings that this run did not give itself, as KEY=VALUE."""
        names = {name for name, _ in _flat(given)}
        return [f"{name}={value}" for name, value in _flat(self.overrides) if name not in names]

    def save(self, settings: Settings) -> None:
        """Write the settings into the output folder.

        Paths are stored whole, since the next run may start in another folder.
        """
        whole = {name: getattr(settings, name) for name in PATH_SETTINGS}
        stored: dict[str, Any] = {
            part: {name: whole.get(name, value) for name, value in own.items() if name != "output"}
            for part, own in vars(self).items()
        }
        file = Path(settings.output) / paths.REMEMBERED
        paths.write_whole(file, json.dumps(stored | {"output": settings.output}, indent=1))


def _after_move(name: str, path: Path, then: Path, now: Path) -> Path:
    """If the output was copied or moved from `then` together with `path`, the copy of `path`."""
    beside = (now / path.relative_to(then, walk_up=True)).resolve()
    if beside == path or not beside.exists():
        return path
    if path.is_file() and path.read_bytes() != beside.read_bytes():
        raise InputError(
            f"{now} was made with {path}, but has been copied to where {beside} differs from that. "
            f"Say which is meant, with --config {name}=FILE."
        )
    return beside


def _overlaid(earlier: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """Sections are merged, but the one setting that is itself a mapping is replaced."""
    result, study = merged(earlier, given), given.get("study")
    if isinstance(study, Mapping) and "diagnosis_names" in study:
        result["study"]["diagnosis_names"] = study["diagnosis_names"]
    return result


def _differences(values: Mapping[str, Any], defaults: Mapping[str, Any]) -> dict[str, Any]:
    differing = {name: value for name, value in values.items() if value != defaults.get(name)}
    for name, value in differing.items():
        if isinstance(value, dict) and isinstance(defaults.get(name), dict):
            differing[name] = _differences(value, defaults[name])
    return differing


def _flat(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in values.items():
        if isinstance(value, Mapping):
            yield from _flat(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", value
