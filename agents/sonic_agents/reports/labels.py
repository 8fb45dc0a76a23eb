"""What a report calls each row: its agent, and the settings in which it differs from the others."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from sonic_agents.registry import title_of

_MAX_SHOWN, _MAX_VALUE_LENGTH = 3, 28
_TEST = "test "  # Before the key of a setting that applies during an evaluation.


class Recipe(NamedTuple):
    agent: str
    label: str  # The user's, or empty.
    training: Mapping[str, Any]  # Settings by `section.key`.
    test: Mapping[str, Any]

    @property
    def title(self) -> str:
        return self.label or title_of(self.agent)

    @property
    def settings(self) -> dict[str, str]:
        test = {_TEST + key: value for key, value in self.test.items()}
        values = {"agent": title_of(self.agent), **self.training, **test}
        return {key: _text(value) for key, value in values.items()}


class Naming(NamedTuple):
    label: str
    differences: dict[str, str]  # All of them. The label may have only some.


def name_rows(recipes: Sequence[Recipe]) -> list[Naming]:
    """A training run and the evaluation of its checkpoint get the same label where they can."""
    namings = {}
    for title in {recipe.title for recipe in recipes}:
        family = {n: recipe for n, recipe in enumerate(recipes) if recipe.title == title}
        keys = _differing_keys(list(family.values()))
        settings = {n: recipe.settings for n, recipe in family.items()}
        shown = keys if len(keys) <= _MAX_SHOWN else _fewest_keys(keys, list(settings.values()))
        trained = {key for recipe in family.values() for key in recipe.training}
        for n, own in settings.items():
            differences = {key: own[key] for key in keys if key in own}
            parts = [_part(key, own[key], trained) for key in shown if key in own]
            more = ["…"] * (len(parts) < len(differences))
            namings[n] = Naming(", ".join([title, *parts, *more]), differences)
    return [namings[n] for n in range(len(recipes))]


def _differing_keys(family: Sequence[Recipe]) -> list[str]:
    """A key that a row lacks, as a folder of an earlier release may, is no difference."""
    values: dict[str, set[str]] = {}
    for recipe in family:
        for key, value in recipe.settings.items():
            values.setdefault(key, set()).add(value)
    # A test setting that every row takes from its checkpoint would only repeat the training's.
    chosen_for_test = {
        _TEST + key
        for recipe in family
        for key, value in recipe.test.items()
        if key not in recipe.training or recipe.training[key] != value
    }
    return [
        key
        for key, seen in values.items()
        if len(seen) > 1 and (key in chosen_for_test or not key.startswith(_TEST))
    ]


def _fewest_keys(keys: Sequence[str], rows: Sequence[Mapping[str, str]]) -> list[str]:
    """Add the key that tells the most rows apart, until no other key would add anything."""

    def distinct(some: Sequence[str]) -> int:
        return len({tuple(row.get(key) for key in some) for row in rows})

    chosen: list[str] = []
    while distinct(chosen) < distinct(keys):
        chosen.append(max(keys, key=lambda key: distinct([*chosen, key])))
    return [key for key in keys if key in chosen]


def _part(key: str, value: str, trained: set[str]) -> str:
    if key == "agent":
        return value
    name = key.removeprefix(_TEST).rpartition(".")[2]
    if key.startswith(_TEST) and key.removeprefix(_TEST) in trained and name != "frozen":
        name = _TEST + name
    short = value if len(value) <= _MAX_VALUE_LENGTH else f"…{value[1 - _MAX_VALUE_LENGTH :]}"
    return f"{name}={short}"


def _text(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.9g}"
    return value if isinstance(value, str) else json.dumps(value, default=str).replace('"', "")
