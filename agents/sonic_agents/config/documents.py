"""Parsing the YAML or JSON that a user wrote, within limits, and writing YAML that reads back."""

import json
import re
from typing import Any

import yaml

from sonic_agents.errors import UserError

MAX_EXPANDED_CHARACTERS = 1 << 18


class _PlainLoader(yaml.SafeLoader):
    """Checks a document as it was written, before any `<<` is merged."""

    def construct_document(self, node: Any) -> Any:
        _expanded_size(node, {})
        return super().construct_document(node)


class _Loader(_PlainLoader):
    """Also reads 1e-4 as a number."""


class _Dumper(yaml.SafeDumper):
    """Writes each list on one line, and quotes any text that would be read as a number."""


# In PyYAML's YAML 1.1, a float needs a dot, a sign in its exponent, and a digit after any sign.
_FLOAT = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)[eE](\+?\d{1,2}|-\d{1,3})$|[-+]\.\d+$", re.ASCII)
for _kind in (_Loader, _Dumper):
    _kind.add_implicit_resolver("tag:yaml.org,2002:float", _FLOAT, "-+.0123456789")
_Dumper.add_representer(
    list, lambda dumper, items: dumper.represent_sequence("tag:yaml.org,2002:seq", items, True)
)


def format_yaml(document: Any) -> str:
    return yaml.dump(document, Dumper=_Dumper, sort_keys=False, width=100)


def parse_yaml(text: str, name: str, is_stored: bool = False) -> Any:
    """In a file that `is_stored` by any release, a float has a dot. So there 1e-4 is text."""
    try:
        return (_PlainLoader if is_stored else _Loader)(text).get_single_data()
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise UserError(f"{name}{line}: not valid YAML: {error.problem}.") from None
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise UserError(f"{name}: not valid YAML: {error}.") from None


def parse_document(text: str, name: str, is_stored: bool = False) -> Any:
    """JSON is nearly YAML, but not in all of its numbers and escapes."""
    document = parse_yaml(text, name, is_stored)  # First, for its limits and its errors' lines.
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
            if is_mapping := isinstance(node, yaml.MappingNode):
                _refuse_repeats(node)
            parts = (part for pair in node.value for part in pair) if is_mapping else node.value
            size = sum(_expanded_size(part, sizes) for part in parts)
        sizes[id(node)] = size + 1
    if sizes[id(node)] > MAX_EXPANDED_CHARACTERS:
        problem = f"its aliases expand to over {MAX_EXPANDED_CHARACTERS >> 10} KiB"
        raise yaml.MarkedYAMLError(None, None, problem, node.start_mark)
    return sizes[id(node)]


def _refuse_repeats(mapping: yaml.Node) -> None:
    """PyYAML would keep the last in silence."""
    seen = set()
    for key in (key for key, _ in mapping.value if isinstance(key, yaml.ScalarNode)):
        if key.value in seen:
            raise yaml.MarkedYAMLError(None, None, f"{key.value} is set twice", key.start_mark)
        seen.add(key.value)
