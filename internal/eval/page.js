"use strict";
const data = JSON.parse(document.getElementById("data").textContent);

// el makes an element. Strings among its children become text, never markup.
function el(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  for (const child of children.flat()) if (child) node.append(child);
  return node;
}

const outcome = (run) => (run.error ? "error" : run.passed ? "pass" : "fail");
const marks = { pass: "✓", fail: "✗", error: "!" };
const passes = (runs) => runs.filter((run) => run.passed).length;
const headings = (first) => el("tr", "", el("th", "", first), data.subjects.map((s) => el("th", "", s.label)));

function intervalBar(subject) {
  const [low, high] = subject.pass_rate_interval;
  const range = el("span", "range");
  const point = el("span", "point");
  range.style.left = `${100 * low}%`;
  range.style.width = `${100 * (high - low)}%`;
  point.style.left = `${100 * subject.pass_rate}%`;
  return el("span", "bar", range, point);
}

function summary() {
  const rows = data.figures.map(([name, ...cells], row) =>
    el("tr", row === 0 ? "lead" : "", el("th", "", name),
      cells.map((cell, i) => el("td", "", cell, row === 1 && intervalBar(data.subjects[i])))));
  return el("table", "summary", headings(""), rows);
}

function phase(p) {
  const line = [el("b", "", p.name), el("span", p.bad ? "text fail" : "text", p.text), el("small", "", [p.figures, p.time].filter(Boolean).join(" · "))];
  const head = p.detail ? el("details", "", el("summary", "line", line), el("pre", "", p.detail)) : el("div", "line", line);
  return el("li", "", head, p.below && el("ul", "", p.below.map(phase)));
}

function diff(text) {
  const classes = { "+": "pass", "-": "fail", "@": "faint" };
  return el("pre", "", text.split("\n").map((line) => el("span", classes[line[0]], line + "\n")));
}

function runView(subject, run, number) {
  if (!run) return el("section", "", el("h3", "", subject.label), "It did not run.");
  const failures = (run.failures ?? []).map((f) => el("li", "", f.message, f.output && el("pre", "", [f.output].flat().join("\n"))));
  return el("section", "",
    el("h3", "", `${subject.label} · run ${number + 1} `, el("span", outcome(run), marks[outcome(run)] + " " + outcome(run))),
    el("p", "faint", run.figures),
    el("ul", "failures", run.error && el("li", "", run.error), failures),
    run.phases && [
      el("h4", "", "Trace"), el("ul", "phases", phase(run.phases)),
      el("h4", "", "Answer"), el("pre", "answer", run.answer || "(none)"),
      el("h4", "", "Diff"), run.diff ? diff(run.diff.trimEnd()) : el("p", "faint", "No file would change."),
    ]);
}

// The address holds the open case and each subject's run, as #2-0-3, so that a view can be shared.
function selection() {
  const [index, ...runs] = location.hash.slice(1).split("-").map((n) => parseInt(n));
  return { index, runs };
}

function select(index, runs) {
  location.hash = [index, ...runs].join("-");
}

// telling picks a run that failed, if there is one.
const telling = (c) => c.runs.map((runs) => Math.max(runs.findIndex((run) => !run.passed), 0));

function caseRow(c, index) {
  const name = el("button", "name", c.name);
  name.onclick = () => (selection().index === index ? select("cases", []) : select(index, telling(c)));
  const cells = c.runs.map((runs, s) => el("td", "", el("span", "count", `${passes(runs)}/${runs.length}`),
    runs.map((run, n) => {
      const button = el("button", "run " + outcome(run), marks[outcome(run)]);
      button.title = `run ${n + 1}: ${outcome(run)}`;
      button.onclick = () => select(index, (selection().index === index ? selection().runs : telling(c)).with(s, n));
      return button;
    })));
  return el("tr", "", el("td", "", name), cells);
}

const rows = data.cases.map(caseRow);
const opened = el("tr", "opened");

function showSelection() {
  const { index, runs } = selection();
  const c = data.cases[index];
  opened.remove();
  for (const button of document.querySelectorAll(".chosen")) button.classList.remove("chosen");
  if (!c) return;
  const views = data.subjects.map((subject, s) => {
    rows[index].cells[s + 1].querySelectorAll("button")[runs[s] || 0]?.classList.add("chosen");
    return runView(subject, c.runs[s][runs[s] || 0], runs[s] || 0);
  });
  const cell = el("td", "", el("h4", "", "Task"), el("pre", "", c.task), el("div", "sides", views));
  cell.colSpan = data.subjects.length + 1;
  opened.replaceChildren(cell);
  rows[index].after(opened);
}

function filter() {
  const tests = {
    "All cases": () => true,
    "Cases with a failure": (c) => c.runs.some((runs) => passes(runs) < runs.length),
    ...(data.subjects.length > 1 && { "Cases on which the two differ": (c) => passes(c.runs[0]) !== passes(c.runs[1]) }),
  };
  const choice = el("select", "", Object.keys(tests).map((name) => el("option", "", name)));
  choice.ariaLabel = "Which cases to show";
  choice.onchange = () => {
    rows.forEach((row, i) => (row.hidden = !tests[choice.value](data.cases[i])));
    select("cases", []);
  };
  return choice;
}

document.title = data.title;
document.body.append(el("main", "",
  el("h1", "", data.title), data.verdict && el("p", "verdict", data.verdict), summary(),
  el("table", "cases", headings(filter()), rows)));
addEventListener("hashchange", showSelection);
showSelection();
