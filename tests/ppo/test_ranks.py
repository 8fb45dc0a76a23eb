import hashlib
import re
import sys
from collections import Counter
from pathlib import Path

from sonic_agents.runs.checkpoints import load_checkpoint, to_bytes
from support import movies
from support.fleet import torchrun
from support.runs import TINY, rows, settings, wait_for


def test_two_ranks_share_one_folder_stop_resume_and_end_with_the_same_weights():
    train = ("-m", "sonic_agents", "train", "ppo", *TINY, "--games", "practice_train")
    movies.write("a.bk2", "DuneZone.Seed4", [movies.RIGHT] * 200)
    starts = settings(routes="a.bk2", retry_chance=0.5, level_replay=0.5, start_steps=4)
    Path("gymnasium.py").write_text("raise SystemExit('imported from the working folder')")
    with torchrun(*train, *starts, "--steps", "1M") as first:
        wait_for(lambda: any(Path("runs").glob("*/checkpoints/step-*")) or first.poll())
        first.terminate()
        assert "To go on from step" in first.communicate()[0]
    (run,) = Path("runs").iterdir()
    steps = load_checkpoint(run / "checkpoints/last.safetensors").description.steps
    program = ("--no-python", Path(sys.executable).with_name("sonic-agents"))
    with torchrun(*program, "train", "ppo", "--resume", "--steps", steps + 672) as second:
        output = second.communicate()[0]
    assert second.returncode == 0, output

    saved = load_checkpoint(run / "checkpoints/last.safetensors")
    digest = hashlib.sha256(to_bytes(saved.group("weights"))).hexdigest()[:16]
    assert sorted(re.findall(r"Rank (\d) ends with weights (\w+)", output)) == [
        ("0", digest),
        ("1", digest),
    ]
    assert [int(row["steps"]) - steps for row in rows(run / "progress.csv")[-3:]] == [576, 640, 672]
    episodes = [row for row in rows(run / "episodes.csv") if int(row["steps"]) > steps]
    # One rank has the steps for 32 at most. Two would have 64, if none began on the route.
    assert 32 < len(episodes) < 64 and {row["length"] for row in episodes} == {"10"}
    plays = Counter(row["state"] for row in episodes)
    assert any(count % 2 for count in plays.values())  # The ranks did not draw the same levels.
    assert len(saved.group("starts")["levels"]) and (saved.group("starts")["failures"] != 0.5).any()


def test_the_gradient_is_the_ranks_mean():
    Path("mean.py").write_text(
        "import torch\n"
        "from sonic_agents.ppo.ranks import average_gradients\n"
        "torch.distributed.init_process_group('gloo')\n"
        "layer = torch.nn.Conv2d(2, 3, 2).to(memory_format=torch.channels_last)\n"
        "ramp = torch.arange(24.0).view(3, 2, 2, 2)\n"
        "(layer.weight * ramp * (1 + 4 * torch.distributed.get_rank())).sum().backward()\n"
        "average_gradients(layer)\n"
        "print('mean', torch.equal(layer.weight.grad, 3 * ramp))\n"
    )
    with torchrun("mean.py") as process:
        assert process.communicate()[0].count("True") == 2
