import json
import os
import re
import shlex
import shutil
import subprocess
from html import unescape
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from sonic_agents.reports import inspector
from sonic_agents.reports.groups import read_groups
from sonic_agents.runs.generations import Generations
from support.fleet import isolated
from support.runs import EVOLVE, TINY

pytestmark = pytest.mark.usefixtures("one_thread")

# Does what a reader would, and leaves what it saw in the title.
READER = """<script>
const seen = [], all = (parent, selector) => [...parent.querySelectorAll(selector)];
for (const section of all(document, "section")) {
  const slider = section.querySelector("input");
  const xs = () => all(section, ".cloud .point").map((p) => p.cx.baseVal.value);
  const text = (selector) => section.querySelector(selector).textContent;
  const view = {name: text("h2"), opened: slider.value, lastCloud: xs()};
  for (const part of ["allocation rect", "descent", "curve polyline"]) {
    view[part] = all(section, `.${part}`).filter((shape) => shape.checkVisibility()).length;
  }
  slider.value = 1;
  slider.dispatchEvent(new Event("input"));
  section.querySelector('.cloud [data-index="2"]').dispatchEvent(new MouseEvent("click"));
  seen.push({...view, cloud: xs(), details: text(".details span"), command: text("code")});
}
document.title = JSON.stringify(seen);
</script>"""

# Waits for the pictures and the videos to load.
VIEWER = """<script>
addEventListener("load", () => {
  const all = (selector) => [...document.querySelectorAll(selector)];
  document.title = JSON.stringify({
    pictures: all("img").map((image) => image.naturalWidth > 500),
    videos: all("video").map((video) => [video.videoWidth, video.duration]),
    rows: all("#scores tr").slice(1).map((row) => [...row.cells].map((cell) => cell.textContent)),
  });
});
</script>"""


def browse(page, reader=READER):
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs Chromium")
    Path("alone").mkdir()  # Where the page has no other file to lean on.
    Path("alone/page.html").write_text(page.read_text() + reader)
    prefix = isolated()  # Inside it the user is root, where Chromium has no sandbox.
    flags = "--headless --no-sandbox --disable-gpu --disable-background-networking --dump-dom"
    command = [*prefix, chromium, *flags.split(), "--user-data-dir=profile"]
    url, home = Path("alone/page.html").absolute().as_uri(), {**os.environ, "HOME": str(Path.cwd())}
    dom = subprocess.run(
        [*command, url], capture_output=True, text=True, timeout=120, env=home
    ).stdout
    return json.loads(unescape(re.search("<title>(.*)</title>", dom)[1]))


def test_the_inspector_in_a_browser(cli):
    names = {"es": "it's <!--<script> $x$", "cerl": "cerl"}
    for agent, name in names.items():
        assert cli("train", agent, *EVOLVE[agent], "--steps", 260, "--run-dir", name)[0] == 0
    code, out, _ = cli(
        "report", *names.values(), "-o", "out", "--videos", 0, "--label", *names.values()
    )
    assert (code, out.split()[:2]) == (0, ["out/report.html", "out/learning.png"])
    assert not re.search(r'(src|href)="(?!data:)', Path("out/report.html").read_text())

    es, cerl = browse(Path("out/report.html"))
    for view, name in zip((es, cerl), names.values(), strict=True):
        records = Generations(Path(name))
        individuals = records.read(1).individuals
        assert (view["name"], int(view["opened"])) == (name, records.numbers()[-1])
        assert len(view["cloud"]) == len(individuals) and view["cloud"] != view["lastCloud"]
        assert f"Score {individuals[2].score:,.1f} in" in view["details"]
        replay = cli(*shlex.split(view["command"])[1:])[1]
        assert (
            replay.startswith("individual-1-2.mp4")
            and f"score {individuals[2].score:,.1f}" in replay
        )
        assert view["curve polyline"] == 3
    assert (es["allocation rect"], es["descent"]) == (0, 0)
    assert cerl["allocation rect"] >= 4 and cerl["descent"] >= 8


def test_pca_by_hand():
    along, across = np.array([2, 1, 2]) / 3, np.array([1, 0, -1]) / 2**0.5
    points = np.array([5 + a * along + b * across for a, b in [(3, 0), (-3, 0), (0, 1), (0, -1)]])
    places, axes = inspector.project(points)
    assert places[:, 0] == pytest.approx([3, -3, 0, 0]) and abs(places[:, 1]) == pytest.approx(
        [0, 0, 1, 1]
    )
    assert axes == ["PC 1 (90% of variance)", "PC 2 (10% of variance)"]
    assert (inspector.project(points[:, :2])[0] == points[:, :2]).all()


def test_the_page_of_evaluations_in_a_browser(cli):
    short = ("--steps", 63, "--set", "env_params.max_episode_steps=20", "--games", "practice_easy")
    means = {}
    for agent, seed in (("simple", 0), ("simple", 1), ("random", 0)):
        folder = f"all/{agent}/seed-{seed}"
        out = cli("evaluate", agent, *short, "--seed", seed, "--run-dir", folder)[1]
        means.setdefault(agent, []).append(float(re.search(r"Mean: (\S+)", out)[1]))
    labels = ("--out", "all", "--label", "<b>simple", "=1+1")
    names = [
        Path(path).name for path in cli("report", "all/simple", "all/random", *labels)[1].split()
    ]
    figures = ("scores", "levels", "endings", "adaptation")
    assert names[1:] == [name + end for name in figures for end in (".png", "_data.csv")]

    seen = browse(Path("all/report.html"), VIEWER)
    assert seen["pictures"] == [True] * 4
    assert seen["videos"] == [[320, pytest.approx(81 / 60, abs=0.02)]] * 2
    best, worst = seen["rows"]
    assert (best[0], best[3:], worst[0], worst[3:]) == (
        *("<b>simple", ["0%", "2", "1", "6", "none", "63 steps"]),
        *("=1+1", ["0%", "1", "1", "3", "none", "63 steps"]),
    )
    assert float(best[1].split()[0]) == pytest.approx(np.mean(means["simple"]), abs=0.6)
    numbers = pd.read_csv("all/scores_data.csv")
    assert list(numbers.row) == ["<b>simple", "'=1+1"]
    assert list(numbers["mean"]) == pytest.approx(list(map(np.mean, means.values())), abs=0.1)

    assert "one --label for each" in cli("report", "all", "--label", "a", "b")[2]
    assert "neither a training" in cli("report", "all", "nowhere")[2]
    assert "this writes a folder" in cli("report", "all", "--out", "page.html")[2]


def test_runs_that_differ_only_in_their_seeds_share_a_row(cli):
    one = ("--set", "train_params.n_envs=1", "--steps", 20)
    assert cli("train", "ppo", *TINY, *one, "--run-dir", "a")[0] == 0
    changes = {"b": ("seed: 0", "seed: 1"), "twin": ("", ""), "c": ("n_steps: 16", "n_steps: 9")}
    for name, (old, new) in changes.items():
        config = Path(shutil.copytree("a", name), "config.yaml")
        config.write_text(config.read_text().replace(old, new))
    runs, evaluations = read_groups([Path(name) for name in ("a", *changes)])
    assert ([group.name for group in runs], evaluations) == (["a + b", "twin", "c"], [])

    assert cli("report", "a", "b")[0] == 0
    assert Path("a/report.html").read_text().count("<video") == 1
    Path("a/checkpoints/last.safetensors").unlink()
    code, _, err = cli("report", "a", "b")
    assert (code, "No video of PPO" in err) == (0, True)
    Path("b/episodes.csv").write_text("steps,game,state,score,length\n1,a,b,nan,1\n")
    assert "episodes.csv, line 2: its score" in cli("report", "b")[2]
