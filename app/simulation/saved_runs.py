"""Finished replays on disk, so that an interrupted study carries on where it stopped."""

import hashlib
from collections.abc import Iterable
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

import joblib
from pydantic import TypeAdapter, ValidationError

from app import scoring
from app.simulation.graded_file import GradedPrompt
from app.simulation.plan import Learner, Method, Plan
from app.simulation.replay import Stop

_STOPS = TypeAdapter(list[Stop])
_LIBRARIES = ("numpy", "scipy", "scikit-learn", "simplemma", "rapidfuzz")


class SavedRuns:
    """A replay's file is named by all that decides it: answers, scores, settings and code."""

    def __init__(
        self, folder: Path, prompts: Iterable[GradedPrompt], plan: Plan, encoder: str | None
    ) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder, self._encoder = folder, encoder
        # The number of runs changes none of them, so a study can be extended.
        self._shared = (_code_digest(), replace(plan, runs=0))
        self._prompt_digests = {prompt.name: joblib.hash(prompt, "sha1") for prompt in prompts}

    def path(self, prompt: GradedPrompt, method: Method, run: int) -> Path:
        encoder = self._encoder if method.learner is Learner.DEFAULT else None
        key = repr((self._shared, self._prompt_digests[prompt.name], method, run, encoder))
        return self._folder / f"{hashlib.sha256(key.encode()).hexdigest()[:32]}.json"


def save_stops(path: Path, stops: list[Stop]) -> None:
    path.write_bytes(_STOPS.dump_json(stops))


def load_stops(path: Path) -> list[Stop] | None:
    """None for a replay that was never saved, or whose saving was cut short."""
    try:
        return _STOPS.validate_json(path.read_bytes())
    except (FileNotFoundError, ValidationError):
        return None


def _code_digest() -> str:
    digest = hashlib.sha256(repr([version(library) for library in _LIBRARIES]).encode())
    for package in (Path(scoring.__file__).parent, Path(__file__).parent):
        for source in sorted(package.rglob("*.py")):
            digest.update(source.read_bytes())
    return digest.hexdigest()
