"use strict";

const FINDINGS = {
  correct: { name: "correct", colour: "#22b45e" },
  missed: { name: "missed", colour: "#ffc400", meaning: "an object that no box found or came near" },
  background: { name: "background", colour: "#f03e3e", meaning: "a box where there is no such object" },
  wrong_class: { name: "wrong class", colour: "#c04df9", meaning: "a good box on an object of another class" },
  badly_placed: { name: "badly placed", colour: "#ff8a1f", meaning: "the right class, but an IoU of only 0.1 to 0.5" },
  duplicate: { name: "duplicate", colour: "#1fb6f0", meaning: "a second box on one object" },
};
const NOTHING = -1;
const OTHERS = -2;
const MATRIX_CLASSES = 24;
const MOST_CAPTIONS = 25;

function showSummary({ training, validation, split }) {
  const sentences = [];
  if (training) {
    const work = `${counted(training.epoch, "epoch")} on ${counted(training.images, "image")} at ${training.imgsz} pixels`;
    sentences.push(training.finished ? `Trained for ${work}.` : `Not finished: ${work} so far. Reload the page for more.`);
  }
  if (validation) {
    const { images, protocol } = validation.metrics;
    const whose = training ? `The figures are those of the best epoch, ${training.best_epoch},` : "Measured";
    sentences.push(`${whose} on ${counted(images, "image")} of the ${split} split by ${protocol === "coco" ? "COCO" : "VisDrone"}'s rules.`);
  }
  put("summary", sentences.join(" "));
}

function showHistory({ history, best_epoch }) {
  const chart = (title, names, options) => {
    const series = Object.entries(names).map(([column, name], i) =>
      ({ name, colour: colourOf(i), points: byEpoch(history, column) }));
    return titled(title, lineChart(series, { label: "epoch", whole: true, x: [0, history.epoch.at(-1)], ...options }),
      series.length > 1 && legend(series));
  };
  const figures = { y: [0], mark: best_epoch > 0 && { x: best_epoch, name: "best" } };
  put("history",
    Object.entries(LOSS_TITLES).map(([column, title]) => column in history && chart(title, { [column]: title })),
    chart("Average precision", { ap: "AP", ap50: "AP50", ap75: "AP75" }, figures),
    chart("Precision and recall", { precision: "precision", recall: "recall" }, figures),
    chart("Learning rate", { lr: "learning rate" }, { y: [0] }));
}

/** A short number just under the lowest score to accept, because --conf keeps what is above it. */
function confOption(confidence) {
  const step = 10 ** (Math.floor(Math.log10(confidence)) - 2);
  return brief((Math.ceil(confidence / step) - 1) * step);
}

function showClasses({ metrics, curves }) {
  const labels = metrics.classes.flatMap((c, label) => (c.objects > 0 ? [label] : []));
  const found = metrics.recall > 0;
  const pointsOf = (kind, label) => Array.from({ length: 101 }, (_, i) => [i / 100,
    label === undefined ? sum(labels.map((l) => curves[l][kind][i])) / labels.length : curves[label][kind][i]]);
  const unit = { x: [0, 1], y: [0, 1] };
  const byScore = { ...unit, label: "confidence", mark: found && { x: metrics.confidence, name: brief(metrics.confidence) } };

  const draw = (chosen) => {
    const lines = (kind) => [
      ...labels.map((label) => ({ name: metrics.classes[label].name, colour: colourOf(label), points: pointsOf(kind, label),
        width: label === chosen ? 3 : 1.4, faded: chosen !== undefined && label !== chosen })),
      { name: "mean of the classes", colour: "var(--ink)", width: 3, points: pointsOf(kind), faded: chosen !== undefined }];
    // Above its highest score a class has no boxes, and so no precision.
    const reaches = (chosen === undefined ? labels : [chosen]).map((l) => curves[l].recall.filter((r) => r > 0).length);
    const reach = Math.max(smallest(reaches), chosen === undefined ? 100 * metrics.confidence + 2 : 0);
    const trade = [
      { name: "precision", colour: "var(--faint)", points: pointsOf("precision", chosen).slice(0, reach) },
      { name: "recall", colour: "var(--accent)", points: pointsOf("recall", chosen) }];
    put("curves",
      titled("Precision against recall", lineChart(lines("envelope"), { ...unit, label: "recall" })),
      titled("F1 against confidence", lineChart(lines("f1"), byScore)),
      titled(`The trade-off for ${metrics.classes[chosen]?.name ?? "all classes"}`, lineChart(trade, byScore), legend(trade),
        html("figcaption", {}, "Precision ends where a class has no box left.")));
  };
  const all = { ...metrics, name: "all", objects: sum(metrics.classes.map((c) => c.objects)) };
  const row = (c, colour) => [keyed(colour, c.name), ...[c.ap, c.ap50, c.ap75, c.precision, c.recall].map(figure),
    grouped(c.objects), grouped(c.images)];
  put("classes", table(["class", "AP", "AP50", "AP75", "precision", "recall", "objects", "images"],
    [row(all, "var(--ink)"), ...metrics.classes.map((c, label) => row(c, colourOf(label)))],
    (i) => draw(labels.includes(i - 1) ? i - 1 : undefined)));
  put("deploy", found
    ? ["The mean F1 is best from a confidence of ", html("b", {}, brief(metrics.confidence)), ", so deploy with ",
      html("code", {}, `--conf ${confOption(metrics.confidence)}`), ". Precision and recall in the table are at that confidence."]
    : "No box is right at any confidence, so there is none to deploy at.",
  " The curves are at IoU 0.5. Choose a row to pick out its class.");
}

function showFindings({ metrics, findings }) {
  const totals = Object.entries(FINDINGS).map(([key, kind]) => ({ ...kind, value: sum(findings.map((f) => f[key])) }));
  put("kinds", bars(totals, largest(totals.map((t) => t.value)), grouped));
  put("meanings", totals.slice(1).map(({ name, meaning }) => [html("b", {}, name), `: ${meaning}`, html("br")]));
  put("findings", table(["class", ...totals.map((t) => t.name)],
    findings.map((f, label) => [metrics.classes[label].name, ...Object.keys(FINDINGS).map((key) => grouped(f[key]))])));
}

/** The commonest classes get a row and a column each, and the rest share one. */
function showConfusion({ metrics: { classes }, confusion }) {
  const shown = [...classes.keys()].sort((a, b) => classes[b].objects - classes[a].objects)
    .slice(0, MATRIX_CLASSES).sort((a, b) => a - b);
  const axis = [...shown, ...(shown.length < classes.length ? [OTHERS] : []), NOTHING];
  const place = (label) => axis.indexOf(axis.includes(label) ? label : OTHERS);
  const counts = axis.map(() => axis.map(() => 0));
  for (const [truth, predicted, count] of confusion) counts[place(truth)][place(predicted)] += count;

  const nameOf = (label, nothing) => classes[label]?.name ?? html("i", {}, label === OTHERS ? "other classes" : nothing);
  const cell = (count, total, right) => {
    const strength = count ? 10 + (65 * count) / total : 0;
    const tint = right ? "var(--accent)" : FINDINGS.background.colour;
    return html("td", { style: `background:color-mix(in srgb, ${tint} ${strength}%, var(--panel))` }, count ? grouped(count) : "");
  };
  put("confusion", html("table", { class: "matrix" },
    html("tr", {}, html("th"), axis.map((label) => html("th", {}, html("span", {}, nameOf(label, "no box"))))),
    counts.map((row, i) => html("tr", {}, html("td", {}, nameOf(axis[i], "no object")),
      row.map((count, j) => cell(count, sum(row), i === j))))));
}

function showSizes({ metrics }) {
  const group = (title, names) => {
    const rows = Object.entries(names).filter(([key]) => key in metrics).map(([key, name]) => ({ name, value: metrics[key] }));
    return rows.length > 0 && titled(title, bars(rows, 1, figure));
  };
  const bySize = (kind) => ({ [`${kind}_small`]: "small, to 32² px", [`${kind}_medium`]: "medium, to 96² px", [`${kind}_large`]: "large" });
  put("sizes", group("AP by object size", bySize("ap")), group("Recall by object size", bySize("ar")),
    group("Recall by boxes allowed", { ar1: "1", ar10: "10", ar100: "100", ar500: "500" }));
}

function showWorst({ metrics: { classes }, worst }) {
  const shown = { truth: true, predictions: true, correct: true };
  const imageOf = (image) => {
    const wanted = (item) => shown.correct || item.finding !== "correct";
    const truths = shown.truth ? image.truths.filter(wanted) : [];
    const predictions = shown.predictions ? image.predictions.filter(wanted) : [];
    const words = ({ label, score }) => classes[label].name + (score === undefined ? "" : ` ${score.toFixed(2)}`);
    const shape = (item, kind) => boxShape(item.box, FINDINGS[item.finding].colour,
      `${words(item)}: ${FINDINGS[item.finding].name}`, `${kind} ${item.finding === "correct" ? "thin" : ""}`);
    const mistakes = [...truths.filter((t) => t.finding === "missed"), ...predictions.filter((p) => p.finding !== "correct")];
    const crowded = mistakes.length > MOST_CAPTIONS;
    const click = (event) => event.currentTarget.classList.toggle("enlarged");
    return html("figure", { class: crowded && "crowded", tabindex: 0, click, keydown: (event) => event.key === "Enter" && click(event) },
      picture(image.picture, !crowded && mistakes.map(({ box }) => boxShape(box, "#000", null, "halo")),
        truths.map((t) => shape(t, "truth")), predictions.map((p) => shape(p, "")),
        !crowded && captions(mistakes, words, image.picture)),
      html("figcaption", {}, html("b", {}, counted(image.mistakes, "mistake")), ` in ${image.name}`));
  };
  const draw = () => put("worst", worst.map(imageOf));
  const toggle = (key, words) => html("label", {},
    html("input", { type: "checkbox", checked: true, change: (event) => { shown[key] = event.target.checked; draw(); } }), words);
  put("worst-key", legend(Object.values(FINDINGS)), html("div", { class: "controls" },
    toggle("truth", "truth"), toggle("predictions", "predictions"), toggle("correct", "what is correct")));
  draw();
}

function showBatch({ names, images }) {
  const labels = [...new Set(images.flatMap((image) => image.objects.map((o) => o.label)))].sort((a, b) => a - b);
  put("batch-key", legend(labels.map((label) => ({ name: names[label], colour: colourOf(label) }))));
  put("batch", images.map((image) => html("figure", {},
    picture(image.picture, image.objects.map(({ box, label }) => boxShape(box, colourOf(label), names[label]))))));
}

setTitle(data.model);
showSummary(data);
put("command", data.command.split(/( )(?=--)/).map((part) => (part === " " ? part : html("span", {}, part))));
if (data.training) {
  if (data.training.epoch > 0) showHistory(data.training);
  showBatch(data.training.batch);
  if (data.training.timed) put("repeat-note", "A run that is fitted into a time differs a little each time.");
}
if (data.validation) {
  const { metrics, worst } = data.validation;
  put("warnings", warnings(metrics.warnings));
  put("headline", tiles([["AP", "ap"], ["AP50", "ap50"], ["AP75", "ap75"], ["precision", "precision"], ["recall", "recall"]]
    .map(([name, key]) => [name, figure(metrics[key])])));
  if (metrics.ap >= 0) for (const show of [showClasses, showFindings, showConfusion, showSizes]) show(data.validation);
  if (worst.length > 0) showWorst(data.validation);
}
