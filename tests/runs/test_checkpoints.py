import json
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

from sonic_agents.errors import UserError
from sonic_agents.runs.checkpoints import Checkpoint, Description, load_checkpoint, save_checkpoint

PATH = Path("a.safetensors")
WEIGHTS = np.arange(24, dtype=np.float32).reshape(2, 3, 4).transpose(2, 0, 1)


def whole(**changes):
    fields = {"agent": "ppo", "steps": 5, "settings": {}, "levels": [("G", "S")]} | changes
    save_checkpoint(PATH, Checkpoint(Description(**fields), {"weights": {"a/b": WEIGHTS}}))
    return PATH.read_bytes()


def test_arrays_of_any_layout_come_back_equal():
    whole()
    checkpoint = load_checkpoint(PATH, "ppo")
    assert (checkpoint.group("weights")["a/b"] == WEIGHTS).all()
    assert (checkpoint.description.format, checkpoint.description.levels) == (1, [("G", "S")])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lambda: whole()[:-4], "truncated"),
        (lambda: whole()[:30], "truncated"),
        (lambda: b"", "truncated"),
        (lambda: whole(format=3), "newer sonic-agents"),
        (lambda: whole(agent="rainbow"), "of rainbow, not of ppo"),
        (lambda: safetensors.numpy.save({"a": np.zeros(1)}), "foreign"),
        (lambda: safetensors.numpy.save({}, {"sonic_agents": json.dumps([])}), "damaged"),
        (lambda: b"\x80\x03]q\x00(K\x01K\x02e.", "a pickle"),
        (lambda: b"game,state\n", "not a checkpoint"),
    ],
)
def test_any_other_file_is_refused_for_what_it_is(content, message):
    PATH.write_bytes(content())
    with pytest.raises(UserError, match=message):
        load_checkpoint(PATH, "ppo")
