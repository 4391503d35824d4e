"use strict";
// One detection from its cell to its box, and non-maximum suppression.

const SIDES = ["left", "top", "right", "bottom"];

function showCell({ box, place, label, anchor, source_box }) {
  const cell = cellBox(place);
  const [cx, cy] = [(cell[0] + cell[2]) / 2, (cell[1] + cell[3]) / 2];
  const anchorBox = anchor && [cx - anchor[0] / 2, cy - anchor[1] / 2, cx + anchor[0] / 2, cy + anchor[1] / 2];
  const guides = anchor
    ? [boxShape(anchorBox, "#fff", "the anchor", "truth")]
    : [svg("path", { d: `M${box[0]} ${cy}H${box[2]}M${cx} ${box[1]}V${box[3]}`, class: "box truth", stroke: "#fff" })];
  const stride = data.strides[place.level];
  put("cell", titled("Its cell", closeUp([box, anchorBox ?? cell, cell], guides, boxShape(box, colourOf(label), null, "bold"), boxShape(cell, "#ffd400")),
    html("figcaption", {}, `Column ${place.x}, row ${place.y} of the ${input.width / stride} × ${input.height / stride} cells at stride ${stride}. `,
      anchor && "The anchor is dashed. ", `In the photograph the box is ${source_box.join(", ")}.`)));
}

function distributions({ bins, place }) {
  const count = bins.length / 4;
  return titled("Four distributions make the box", SIDES.map((side, k) => {
    const shares = bins.slice(k * count, (k + 1) * count);
    const mean = sum(shares.map((share, distance) => share * distance));
    return [columns(shares, largest(bins), mean),
      html("figcaption", {}, html("b", {}, side), ` ${mean.toFixed(2)} cells, or ${(mean * data.strides[place.level]).toFixed(1)} pixels`)];
  }), html("p", {}, `The head gives each distance from 0 to ${count - 1} cells a probability. The side lies at their mean, the line.`));
}

function anchorArithmetic({ fields: [x, y, w, h, objectness], anchor, place }) {
  const stride = data.strides[place.level];
  const centre = (name, s, cell) => [name, `${stride} (${cell} + 2·${s.toFixed(3)} − ½)`, (stride * (cell + 2 * s - 0.5)).toFixed(1)];
  const size = (name, s, side) => [name, `${brief(side)} (2·${s.toFixed(3)})²`, (side * (2 * s) ** 2).toFixed(1)];
  return titled("An anchor makes the box",
    table(["", "from its sigmoid", "pixels"], [centre("x", x, place.x), centre("y", y, place.y), size("width", w, anchor[0]), size("height", h, anchor[1])]),
    html("p", {}, `The head shifts and stretches an anchor of ${anchor.map(brief).join(" × ")} pixels. `,
      "Its objectness, ", html("b", {}, objectness.toFixed(3)), ", multiplies each class's probability to give the scores."));
}

function showCams({ cams, box, place }) {
  if (!cams?.layers.length) {
    put("cam-controls");
    return put("cams", html("p", {}, "This detection has no maps. Choose one that is ticked, or raise ", html("code", {}, "--grad-cams"), "."));
  }
  const draw = (cam) => put("cams", [["averaged", "Grad-CAM"], ["elementwise", "Without the mean"]].map(([kind, title]) =>
    html("figure", {}, html("figcaption", {}, html("b", {}, title), cam[kind].high === 0 && ": nothing counts for the score here"),
      heatPicture(cam[kind], boxShape(box, "#fff", null, "thin")))));
  // At first, the last layer that has something to show. An anchor head reads just one cell of its input.
  const last = data.layers.at(-1).from[place.level];
  const telling = (cam) => cam.averaged.high > 0 && cam.elementwise.high > 0 && !(data.anchors && cam.layer === last);
  const first = cams.layers.findLast(telling) ?? cams.layers.at(-1);
  put("cam-controls", html("label", {}, "At layer", html("select", { change: (event) => draw(cams.layers[event.target.selectedIndex]) },
    cams.layers.map((cam) => html("option", { selected: cam === first }, layerName(cam.layer))))),
  cams.problem && warnings([`The gradient stops at ${cams.problem}`]));
  draw(first);
}

function showDetections({ detections, count, conf }) {
  put("detections-note", count === 0 ? `Nothing scores above ${conf}, so nothing is detected. These candidates came closest. `
    : count > detections.length && `These are the best ${detections.length} of ${grouped(count)}. `,
  "Choose a box, in the picture or in the table.");
  boxChooser("detections", detections, ["class", "score", "stride", "cell", "Grad-CAM"],
    (d) => [keyed(colourOf(d.label), data.names[d.label]), scoreText(d.score), data.strides[d.place.level], `${d.place.x}, ${d.place.y}`, d.cams && "✓"],
    "", (detection) => {
      showCell(detection);
      put("head-output", detection.anchor ? anchorArithmetic(detection) : distributions(detection));
      put("class-scores", titled("Its scores",
        bars(detection.classes.map(([label, value]) => ({ name: data.names[label], value, colour: colourOf(label) })), 1, figure),
        html("p", {}, "Each class has a sigmoid of its own, so the scores need not add up to 1.")));
      showCams(detection);
    });
}

function iou(a, b) {
  const area = ([x1, y1, x2, y2]) => Math.max(x2 - x1, 0) * Math.max(y2 - y1, 0);
  const shared = area([Math.max(a[0], b[0]), Math.max(a[1], b[1]), Math.min(a[2], b[2]), Math.min(a[3], b[3])]);
  return shared / (area(a) + area(b) - shared);
}

function suppress(ranked, maxIou) {
  const kept = [];
  for (const c of ranked) if (!kept.some((k) => k.label === c.label && iou(k.box, c.box) > maxIou)) kept.push(c);
  return kept;
}

function showNms(found) {
  const ranked = found.candidates.map(([box, score, label]) => ({ box, score, label }));
  const limits = { conf: found.conf, iou: found.iou };
  const draw = () => {
    const passed = ranked.filter((c) => c.score > limits.conf);
    const kept = suppress(passed, limits.iou);
    const labels = [...new Set(passed.map((c) => c.label))].sort((a, b) => a - b);
    const outlines = (items, kind) => labels.map((label) => svg("path", { class: `box ${kind}`, stroke: colourOf(label),
      d: items.filter((c) => c.label === label).map(({ box: [x1, y1, x2, y2] }) => `M${x1} ${y1}H${x2}V${y2}H${x1}Z`).join("") }));
    const cut = !found.complete && passed.length === ranked.length;
    put("nms", titled(`Before: ${cut ? "the best " : ""}${counted(passed.length, "candidate")}`, picture(input, outlines(passed, "dim"))),
      titled(`After: ${counted(kept.length, "box")}`, picture(input, outlines(kept, ""),
        kept.length <= 30 && captions(kept, (c) => scoreText(c.score), input))));
    put("nms-key", legend(labels.map((label) => ({ name: data.names[label], colour: colourOf(label) }))));
  };
  // With a power of 3, most of the slider's length goes to low values, where most candidates are.
  const slider = (key, words, power) => {
    const shown = html("output", {}, limits[key]);
    const move = (event) => {
      shown.textContent = limits[key] = Number((event.target.value ** power).toPrecision(2));
      draw();
    };
    return html("label", {}, words, html("input", { type: "range", min: 0, max: 1, step: 0.005, value: limits[key] ** (1 / power), input: move }), shown);
  };
  put("nms-note", `Of the ${grouped(found.all_candidates)} candidates, those that score above the confidence remain. Non-maximum suppression ` +
    "then goes down their ranking, and drops each box that overlaps a kept one of its class by more than the IoU limit.");
  put("nms-controls", slider("conf", "Confidence", 3), slider("iou", "IoU limit", 1));
  draw();
}

if (data.found.detections.length > 0) {
  showDetections(data.found);
  showNms(data.found);
} else {
  byId("summary").after(...warnings(["No candidate has a valid box on the photograph and a score above 0."]));
}
