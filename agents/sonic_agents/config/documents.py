"""Parsing the YAML or JSON that a user wrote, within limits."""

import json
from typing import Any

import yaml

from sonic_agents.errors import UserError

MAX_EXPANDED_CHARACTERS = 1 << 18


class _Loader(yaml.SafeLoader):
    """Refuses a key that is given twice, where PyYAML would keep the last in silence."""

    def construct_document(self, node: Any) -> Any:
        _expanded_size(node, {})
        return super().construct_document(node)

    def construct_mapping(self, node: Any, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if key.tag.endswith(":merge"):  # Nested merges grow exponentially.
                raise yaml.MarkedYAMLError(None, None, "<< is not supported", key.start_mark)
            if isinstance(key.value, str) and key.value in seen:
                raise yaml.MarkedYAMLError(None, None, f"{key.value} is set twice", key.start_mark)
            seen.add(key.value if isinstance(key.value, str) else None)
        return super().construct_mapping(node, deep)


def parse_yaml(text: str, name: str) -> Any:
    try:
        return _Loader(text).get_single_data()
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise UserError(f"{name}{line}: not valid YAML: {error.problem}.") from None
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise UserError(f"{name}: not valid YAML: {error}.") from None


def parse_document(text: str, name: str) -> Any:
    """JSON is nearly YAML, but PyYAML would read its numbers 0E-01 and 1e3 as text."""
    document = parse_yaml(text, name)  # First, for its limits and for errors that name a line.
    try:
        return json.loads(text)
    except ValueError:
        return document


def _expanded_size(node: yaml.Node, sizes: dict[int, int]) -> int:
    """The characters in a node with its aliases written out, which can be billions."""
    if id(node) not in sizes:
        sizes[id(node)] = MAX_EXPANDED_CHARACTERS + 1  # What an alias finds if it holds itself.
        if isinstance(node, yaml.ScalarNode):
            size = len(node.value)
        else:
            is_mapping = isinstance(node, yaml.MappingNode)
            parts = (part for pair in node.value for part in pair) if is_mapping else node.value
            size = sum(_expanded_size(part, sizes) for part in parts)
        sizes[id(node)] = size + 1
    if sizes[id(node)] > MAX_EXPANDED_CHARACTERS:
        problem = f"its aliases expand to over {MAX_EXPANDED_CHARACTERS >> 10} KiB"
        raise yaml.MarkedYAMLError(None, None, problem, node.start_mark)
    return sizes[id(node)]
