// Runs at the end of a page, reads only what the page shows, and throws if that is wrong.

const all = (selector, node = document) => [...node.querySelectorAll(selector)];
const textOf = (selector) => document.querySelector(selector).textContent;
const numberIn = (text) => (text === "–" ? -1 : Number(text.replaceAll(",", "")));

function expect(holds, what) {
  if (!holds) throw new Error(what);
}

function expectFigure(shown, value, what) {
  expect(Math.abs(numberIn(shown) - value) <= 0.000501, `${what} shows ${shown} for ${value}`);
}

/** A table's rows, as objects keyed by its head. */
function rowsOf(id) {
  const head = all(`#${id} th`).map((cell) => cell.textContent);
  return all(`#${id} tbody tr`).map((row) => Object.fromEntries(head.map((name, i) => [name, row.cells[i].textContent])));
}

const tileOf = (name) => all("#headline div").find((tile) => tile.lastChild.textContent === name).firstChild.textContent;

/** Uses every control. An error in a handler reaches the console. */
function useEverything() {
  const lookSound = () => {
    const words = all("body > :not(script)").map((node) => node.outerHTML.replace(/data:[^"]*/g, "")).join();
    const slip = words.match(/.{0,60}(NaN|undefined|Infinity|\[object).{0,20}/);
    expect(!slip, `the page has ${slip?.[0]}`);
  };
  lookSound();
  for (const control of all("[tabindex], input[type=checkbox]")) control.dispatchEvent(new MouseEvent("click"));
  for (const list of all("select")) {
    for (const option of list.options) {
      option.selected = true;
      list.dispatchEvent(new Event("change"));
    }
  }
  lookSound();
  expect(document.documentElement.scrollWidth <= innerWidth, "the page is wider than a phone");
}

function checkReport(figures) {
  expect(figures.ap > 0.01, "the model has learnt too little to test with");
  const names = ["AP", "AP50", "AP75", "precision", "recall"];
  for (const name of names) expectFigure(tileOf(name), figures[name.toLowerCase()], name);

  const rows = rowsOf("classes");
  expect(rows.length === 1 + figures.classes.length, "a row for all, and one for each class");
  [{ ...figures, name: "all" }, ...figures.classes].forEach((expected, i) => {
    expect(rows[i].class === expected.name, `row ${i} is ${rows[i].class}`);
    for (const name of [...names, "images"]) expectFigure(rows[i][name], expected[name.toLowerCase()], `${name} of ${expected.name}`);
  });

  const keys = ["ap_small", "ap_medium", "ap_large", "ar_small", "ar_medium", "ar_large", "ar1", "ar10", "ar100", "ar500"];
  const bars = all("#sizes tr");
  const present = keys.filter((key) => key in figures);
  expect(bars.length === present.length, "a bar for each size and cap");
  present.forEach((key, i) => expectFigure(bars[i].cells[1].textContent, figures[key], key));
  expectFigure(textOf("#deploy b"), figures.confidence, "the confidence");
  useEverything();
}

function checkExplanation({ cases, options }) {
  const nothing = options.includes("--conf 1");
  expect(cases[0].predicted.detections.length > 0, "the model has learnt too little to test with");
  expectFigure(tileOf("detections"), nothing ? 0 : cases[0].predicted.detections.length, "the count of detections");
  expect(textOf("#detections-note").startsWith("Nothing") === nothing, "it says if nothing is detected");
  for (const id of ["diagram", "gates", "fusions", "cams", "nms"]) expect(all(`#${id} :is(svg, table)`).length > 0, `${id} is empty`);
  expect(document.getElementById("loss").checkVisibility() === options.includes("--data"), "the loss goes with --data");

  const sliders = all("#nms-controls input");
  for (const { conf, iou, predicted } of cases) {
    [Math.cbrt(conf), iou].forEach((position, i) => {
      sliders[i].value = position;
      sliders[i].dispatchEvent(new Event("input"));
    });
    const limits = all("#nms-controls output").map((output) => Number(output.textContent));
    expect(limits[0] === conf && limits[1] === iou, `the sliders show ${limits} for ${conf},${iou}`);

    // The scenes are square, so they are scaled without padding. predict clips its boxes.
    const picture = all("#nms svg")[1];
    const scale = predicted.width / picture.viewBox.baseVal.width;
    const drawn = all("path", picture).flatMap((path) => path.getAttribute("d").split("Z").slice(0, -1))
      .map((outline) => outline.split(/[MHV ]/).slice(1).map((side) => Math.min(Math.max(side * scale, 0), predicted.width)));
    expect(drawn.length === predicted.detections.length, `${drawn.length} boxes for ${predicted.detections.length} at ${limits}`);
    for (const { box } of predicted.detections) {
      expect(drawn.some((other) => box.every((side, k) => Math.abs(side - other[k]) < 0.2)), `${box} is not drawn at ${limits}`);
    }
  }
  useEverything();
}

function checkComparison(runs) {
  const rows = rowsOf("runs");
  expect(rows.length === runs.length, "a row for each run");
  runs.forEach((figures, i) => ["AP", "AP50"].forEach((name) => expectFigure(rows[i][name], figures[name.toLowerCase()], name)));
  useEverything();
}
