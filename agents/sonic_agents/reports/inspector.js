"use strict";
// Draws what inspector.py gathered. Text from a run reaches the page only through textContent.

const WIDTH = 520, HEIGHT = 320, LEFT = 58, RIGHT = 14, TOP = 12, BOTTOM = 40;
const COLOURS = ["#1f77b4", "#ff7f0e", "#2ca02c", "#9467bd", "#8c564b", "#17becf", "#bcbd22"];
const ANCESTRY_GENERATIONS = 16;
const number = (value) => (Math.round(value) || 0).toLocaleString("en");
const colour = (index) => COLOURS[index % COLOURS.length];

function draw(parent, tag, attributes, text) {
  const element = document.createElementNS(parent.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  if (text !== undefined) element.textContent = text;
  return parent.appendChild(element);
}

function extent(values) {
  const low = values.reduce((a, b) => Math.min(a, b)), high = values.reduce((a, b) => Math.max(a, b));
  return high - low < 1 ? [low - 1, high + 1] : [low, high];
}

function ticks([low, high]) {
  const power = 10 ** Math.max(0, Math.floor(Math.log10((high - low) / 6)));
  const step = [1, 2, 5, 10].map((n) => n * power).find((size) => (high - low) / size <= 6);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, n) => (first + n) * step);
}

// Clears the plot and draws its axes. Returns the functions from values to coordinates.
function frame(svg, xs, ys, xName, yName) {
  svg.replaceChildren();
  svg.setAttribute("viewBox", `0 0 ${WIDTH} ${HEIGHT}`);
  const scale = ([low, high], from, to) => (v) => from + ((v - low) / (high - low)) * (to - from);
  const x = scale(xs, LEFT + 8, WIDTH - RIGHT - 8), y = scale(ys, HEIGHT - BOTTOM - 8, TOP + 8);
  for (const tick of ticks(xs)) {
    draw(svg, "line", { class: "grid", x1: x(tick), x2: x(tick), y1: TOP, y2: HEIGHT - BOTTOM });
    draw(svg, "text", { x: x(tick), y: HEIGHT - BOTTOM + 14, "text-anchor": "middle" }, number(tick));
  }
  for (const tick of ticks(ys)) {
    draw(svg, "line", { class: "grid", x1: LEFT, x2: WIDTH - RIGHT, y1: y(tick), y2: y(tick) });
    draw(svg, "text", { x: LEFT - 4, y: y(tick) + 4, "text-anchor": "end" }, number(tick));
  }
  draw(svg, "text", { x: (WIDTH + LEFT) / 2, y: HEIGHT - 6, "text-anchor": "middle" }, xName);
  const turned = `translate(11 ${(HEIGHT - BOTTOM) / 2}) rotate(-90)`;
  draw(svg, "text", { transform: turned, "text-anchor": "middle" }, yName);
  return [x, y];
}

class Inspector {
  constructor(run) {
    const section = document.getElementById("inspector").content.firstElementChild.cloneNode(true);
    this.find = (selector) => section.querySelector(selector);
    this.run = run;
    this.learners = [...new Set(run.generations.flatMap((g) => Object.keys(g.allocation)))];
    const points = run.generations.flatMap((generation) => generation.points);
    [this.xs, this.ys, this.scores] = ["x", "y", "score"].map((key) => extent(points.map((p) => p[key])));
    this.hasNames = points.some((point) => point.name);
    this.find("h2").textContent = run.name;
    this.slider = this.find("input");
    this.slider.max = run.generations.length - 1;
    this.slider.value = this.slider.max;
    this.slider.addEventListener("input", () => this.show());
    document.body.append(section);
    this.show();
  }

  show() {
    const at = Number(this.slider.value), generation = this.run.generations[at];
    const shown = generation.points.length < generation.count ? `${generation.points.length} of ` : "";
    this.find("output").textContent =
      `${generation.number}: ${shown}${generation.count} episodes, to step ${number(generation.steps)}`;
    this.drawCurve(generation);
    const svg = this.find(".cloud");
    const [x, y] = frame(svg, this.xs, this.ys, ...this.run.axes);
    // Offspring first, so that parents and elites lie on top.
    const ordered = [...generation.points].sort((a, b) => (b.role === "offspring") - (a.role === "offspring"));
    for (const point of ordered) this.drawPoint(svg, generation, point, x(point.x), y(point.y));
    if (this.learners.length) this.drawAllocation(generation);
    if (this.hasNames) this.drawAncestry(at);
  }

  drawCurve(current) {
    const svg = this.find(".curve"), all = this.run.generations;
    const [x, y] = frame(svg, [0, all.at(-1).steps], this.scores, "steps", "score");
    for (const [key, stroke] of [["best", COLOURS[1]], ["mean", COLOURS[0]], ["kept", "#000"]]) {
      const points = all.filter((g) => g[key] !== null).map((g) => `${x(g.steps)},${y(g[key])}`);
      draw(svg, "polyline", { points: points.join(" "), fill: "none", stroke });
    }
    this.drawMarker(svg, x(current.steps));
  }

  drawMarker(svg, x) {
    draw(svg, "line", { x1: x, x2: x, y1: TOP, y2: HEIGHT - BOTTOM, stroke: "#e0245e" });
  }

  drawPoint(svg, generation, point, cx, cy) {
    const share = (point.score - this.scores[0]) / (this.scores[1] - this.scores[0]);
    const kept = ["parent", "elite", "learner"].includes(point.role) ? " kept" : "";
    const circle = draw(svg, "circle", {
      class: `point${kept}${point === this.chosen ? " chosen" : ""}`, cx, cy, r: 5, tabindex: 0,
      fill: `hsl(${190 + 70 * share} 70% ${70 - 42 * share}%)`, "data-index": point.index,
    });
    draw(circle, "title", {}, `${point.name ?? point.role}: ${number(point.score)}`);
    circle.addEventListener("click", () => this.choose(generation, point));
    circle.addEventListener("keydown", (event) => event.key === "Enter" && this.choose(generation, point));
  }

  choose(generation, point) {
    this.chosen = point;
    const which = `${generation.number}:${point.index}`;
    const terms = Object.entries(point.terms ?? {}).map(([name, value]) => `${name} ${value.toPrecision(3)}`);
    this.find(".details span").textContent = [
      `Score ${point.score.toLocaleString("en", { minimumFractionDigits: 1, maximumFractionDigits: 1 })}` +
        ` in ${number(point.length)} steps on ${point.level.join("/")}`,
      `Individual ${which}: ${point.role === "learner" ? "" : point.role} ${point.name ?? ""}` +
        (point.parents ? `, from ${point.parents.join(" and ")}` : ""),
      ...(terms.length ? [`Reward: ${terms.join(", ")}`] : []),
    ].join("\n");
    this.find("code").textContent =
      `${this.run.command} --individual ${which} --out individual-${which.replace(":", "-")}.mp4`;
    this.show();
  }

  drawAllocation(current) {
    const svg = this.find(".allocation"), all = this.run.generations;
    svg.parentElement.hidden = false;
    const totals = all.map((g) => Object.values(g.allocation).reduce((a, b) => a + b, 0));
    const span = [all[0].number - 0.5, all.at(-1).number + 0.5];
    const [x, y] = frame(svg, span, [0, extent(totals)[1]], "generation", "rollouts");
    for (const generation of all) {
      let top = 0;
      this.learners.forEach((name, index) => {
        const count = generation.allocation[name] ?? 0;
        top += count;
        const box = { x: x(generation.number - 0.5), y: y(top), width: x(1) - x(0), height: y(0) - y(count) };
        if (count) draw(svg, "rect", { ...box, fill: colour(index) });
      });
    }
    this.drawMarker(svg, x(current.number));
    svg.nextElementSibling.replaceChildren(...this.learners.map((name, index) => {
      const key = Object.assign(document.createElement("span"), { textContent: `■ ${name} ` });
      key.style.color = colour(index);
      return key;
    }));
  }

  drawAncestry(at) {
    const svg = this.find(".ancestry");
    svg.parentElement.hidden = false;
    const recent = this.run.generations.slice(Math.max(0, at + 1 - ANCESTRY_GENERATIONS), at + 1);
    const members = recent.map((g) => g.points.filter((point) => point.role === "member"));
    const places = extent([-1, ...members.flat().map((point) => point.index)]);
    const [x, y] = frame(svg, extent(recent.map((g) => g.number)), places, "generation", "member");
    const line = new Set([this.chosen]);
    for (let n = recent.length - 1; n > 0; n--) {
      for (const child of members[n]) {
        const end = { x2: x(recent[n].number), y2: y(child.index) };
        const survived = members[n - 1].some((point) => point.name === child.name);
        for (const name of survived ? [child.name] : child.parents ?? []) {
          const parent = members[n - 1].find((point) => point.name === name);
          const traced = line.has(child);
          if (traced && parent) line.add(parent);
          const stroke = !parent ? colour(this.learners.indexOf(name)) : traced ? "#e0245e" : "#b6bcc6";
          const start = { x1: x(recent[n - 1].number), y1: y(parent ? parent.index : -1) };
          draw(svg, "line", { class: "descent", ...start, ...end, stroke, "stroke-width": traced ? 2.5 : 1 });
        }
      }
    }
    recent.forEach((generation, n) => {
      for (const point of members[n]) this.drawPoint(svg, generation, point, x(generation.number), y(point.index));
    });
  }
}

for (const run of JSON.parse(document.getElementById("data").textContent)) new Inspector(run);
