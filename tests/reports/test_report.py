import json
import os
import re
import shlex
import shutil
import subprocess
from html import unescape
from pathlib import Path

import numpy as np
import pytest

from sonic_agents.reports import comparison, inspector
from sonic_agents.runs.generations import Generations
from support.fleet import isolated
from support.runs import EVOLVE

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


def browse(page):
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs Chromium")
    Path("alone").mkdir()  # Where the page has no other file to lean on.
    Path("alone/page.html").write_text(page.read_text() + READER)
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
    code, out, _ = cli("report", *names.values(), "--out", "out")
    assert (code, out.split()) == (0, ["out/report.html", "out/learning.png"])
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


def test_windows_by_hand():
    ends, scores = np.array([4, 10, 35, 38]), np.array([1.0, 3, 50, 70])
    assert comparison.window_means(ends, scores, np.arange(10, 51, 10)).tolist() == [
        2,
        50,
        50,
        60,
        70,
    ]


def test_evaluations_get_adaptation_curves_and_other_folders_an_error(cli):
    short = (
        "--steps",
        168,
        "--set",
        "env_params.max_episode_steps=20",
        "--games",
        "practice_small",
    )
    mean = float(
        re.search(r"Mean: (\S+)", cli("evaluate", "simple", *short, "--run-dir", "e")[1])[1]
    )
    assert comparison.adaptation_curve(Path("e")).mean() == pytest.approx(mean, abs=0.06)
    assert cli("report", "e")[1].split() == ["e/report.html", "e/adaptation.png"]
    assert "neither a training" in cli("report", "e", "nowhere")[2]
    assert "names a folder" in cli("report", "e", "--out", "page.html")[2]
