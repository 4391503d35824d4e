"use strict";

// The folder that holds all runs is said once, so that names stay short.
let folder = data.runs[0].run.replace(/[^/]*$/, "");
while (!data.runs.every(({ run }) => run.startsWith(folder))) folder = folder.replace(/[^/]*\/$/, "");
const runs = data.runs.map((run, i) => ({ ...run, name: run.run.slice(folder.length), colour: colourOf(i) }));

// Title, key, format, and which value is best.
const COLUMNS = [
  ["AP", "ap", figure, largest],
  ["AP50", "ap50", figure, largest],
  ["parameters", "params", grouped, smallest],
  ["GFLOPs", "gflops", (x) => x.toFixed(2), smallest],
  ["MB", "bytes", (x) => (x / 1e6).toFixed(1), smallest],
  ["ms", "ms", (x) => x.toFixed(1), smallest],
];

function cell(run, [, key, format, best]) {
  const shown = format(run[key]);
  const differ = runs.some((other) => format(other[key]) !== shown);
  return differ && shown === format(best(runs.map((other) => other[key]))) ? html("b", {}, shown) : shown;
}

setTitle(counted(runs.length, "run") + (folder && ` in ${folder}`));
put("summary", "AP is that of each run's best epoch on its validation images. GFLOPs and time are for one square image " +
  `at the run's size; the time is a median on ${counted(data.threads, "thread")}, without NMS. The best of a column is bold.`);
put("warnings", warnings(data.warnings));
put("runs", table(["run", ...COLUMNS.map(([title]) => title), "model", "imgsz", "epochs"],
  runs.map((run) => [keyed(run.colour, run.name), ...COLUMNS.map((column) => cell(run, column)), run.model, run.imgsz, run.epochs])));
if (runs.some((run) => run.settings.length > 0)) {
  put("differences", titled("Settings that differ", runs.map((run) =>
    html("p", {}, html("b", {}, keyed(run.colour, run.name)), " ", html("code", {}, run.settings.join(" "))))));
}
for (const key of document.querySelectorAll(".key")) key.append(legend(runs));

put("prices", [["ms", "milliseconds", 1], ["gflops", "GFLOPs", 1], ["params", "million parameters", 1e6]].map(([key, label, unit]) =>
  titled(`AP against ${label}`,
    lineChart(runs.map((run) => ({ ...run, radius: 5, points: [[Number(brief(run[key] / unit)), run.ap]] })), { label, x: [0] }))));

const curves = (some, titles, note = "") => Object.entries(titles).map(([column, title]) =>
  some.some((run) => column in run.history) &&
  titled(title + note, lineChart(some.map((run) => ({ ...run, points: byEpoch(run.history, column) })), { label: "epoch", whole: true, x: [0] })));
// The two kinds of head have losses of quite different sizes.
const anchored = runs.filter((run) => "obj_loss" in run.history);
const anchorFree = runs.filter((run) => !anchored.includes(run));
put("curves", curves(runs, { ap: "AP", ap50: "AP50", lr: "Learning rate" }), curves(anchorFree, LOSS_TITLES),
  curves(anchored, LOSS_TITLES, anchorFree.length > 0 ? ", with anchors" : ""));
