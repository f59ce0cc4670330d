"""A prompt's answer key."""

from app.errors import Invalid
from app.exams.models import Prompt
from app.scoring.text.keys.judgement import BadKey
from app.scoring.text.keys.key import KEYS, Key, Marker, suggested_key


def key_of(prompt: Prompt) -> Key | None:
    return KEYS.validate_python(prompt.key) if prompt.key else None


def marker_for(prompt: Prompt, key: Key) -> Marker:
    points = [float(level.points) for level in prompt.scale]
    try:
        return Marker(key, points, case_sensitive=prompt.case_sensitive)
    except BadKey as fault:
        raise Invalid(str(fault)) from fault


def marker_of(prompt: Prompt) -> Marker | None:
    return marker_for(prompt, key) if (key := key_of(prompt)) else None


def suggestion_for(prompt: Prompt) -> Key | None:
    """Unless the model answers name different quantities, which one key would mark wrong."""
    first, *others = [line for line in prompt.reference.splitlines() if line.strip()] or [""]
    if key := suggested_key(first):
        marker = marker_for(prompt, key)
        if all(marker.mark(other)[0] != 0 for other in others):
            return key
    return None
