// The signals of a hardware or PLC trace over the steps near the focus.

import { LETTER, clamp, classes, clipped, html, replace, svg } from "../dom.js";
import { entriesOf, textOf } from "../graph.js";
import { List } from "../list.js";
import { addView, setFocus } from "../shell.js";

/** @typedef {import("../graph.js").Graph} Graph */
/** @typedef {{name: string, isInput: boolean, values: string[]}} Signal */

const [ROW, NAMES, MIN_STEP, MAX_STEP] = [24, 170, 44, 220];
const MAX_IN_ORDER = 16;
const [HIGH, LOW] = [5, ROW - 5];

/** @param {Graph} graph @param {number} first @param {number} count */
function signalsOf(graph, first, count) {
  return ["inputs", "values"].flatMap((record) => {
    const now = graph.record(first, record);
    /** @type {Map<string, Signal>} */
    const signals = new Map();
    for (let id = first; id < first + count; id++) {
      const edge = graph.starts[id] < graph.starts[id + 1] ? graph.edge(id, graph.starts[id]) : {};
      for (const [name, value] of [...entriesOf(graph.node(id)[record]), ...entriesOf(edge[record])])
        now.set(name, value);
      for (const [name, value] of now) {
        const signal = signals.get(name) ?? { name, isInput: record === "inputs", values: Array(count).fill("") };
        signals.set(name, signal);
        signal.values[id - first] = textOf(value);
      }
    }
    return [...signals.values()];
  });
}

/** A line for a Boolean signal, and else a band with each value in it. @param {string[]} values @param {number} step */
function wave(values, step) {
  if (values.every((value) => /^(true|false|)$/i.test(value))) {
    const levels = values.filter(Boolean).map((value) => (/true/i.test(value) ? HIGH : LOW));
    const skipped = values.length - levels.length;
    const line = levels.map((y, index) => `V${y}H${(skipped + index + 1) * step}`).join("");
    const area = svg("path", { class: "high", d: `M${skipped * step} ${LOW}${line}V${LOW}Z` });
    return [area, svg("path", { class: "wave", d: `M${skipped * step} ${levels[0] ?? LOW}${line}` })];
  }
  const starts = values.flatMap((value, index) => (value === values[index - 1] ? [] : [index]));
  return starts.flatMap((start, index) => {
    const [left, right] = [start * step, (starts[index + 1] ?? values.length) * step];
    const d = `M${left} ${ROW / 2}L${left + 4} 3H${right - 4}L${right} ${ROW / 2}L${right - 4} ${ROW - 3}H${left + 4}Z`;
    const text = clipped(values[start], Math.floor((right - left - 10) / LETTER));
    return [
      svg("path", { class: "wave", d }),
      svg("text", { x: left + 8, y: ROW / 2 + 4 }, svg("title", {}, values[start]), text),
    ];
  });
}

addView({
  name: "waveform",
  title: "Waveform",
  slot: "bottom",
  weight: 1,
  // The steps of a program are statements, which have columns. Those of a circuit or a controller are cycles.
  fits: ({ graph }) =>
    graph.facts.isLinear && graph.facts.labels.includes("values") && !graph.facts.labels.includes("column"),
  mount(body, { graph }, tools) {
    const ruler = body.appendChild(
      svg("svg", { height: 30, style: `display: block; margin-left: ${NAMES}px; cursor: pointer` }),
    );
    let [first, count, step, focus] = [0, 0, 0, 0];
    /** @type {Signal[]} */
    let signals = [];
    const cursor = (/** @type {number} */ height) =>
      svg("rect", { class: "cursor", x: (focus - first) * step, width: step, height });
    const list = new List(body, ROW, (index) => {
      const { name, isInput, values } = signals[index];
      const picture = svg("svg", { width: count * step, height: ROW }, cursor(ROW), ...wave(values, step));
      const label = html("span", { class: "signal mono clip", title: name }, name);
      return html("div", { class: classes({ row: true, input: isInput }) }, label, picture);
    });
    body.addEventListener("click", ({ clientX }) => {
      const index = Math.floor((clientX - ruler.getBoundingClientRect().left) / step);
      if (index >= 0 && index < count) setFocus(first + index);
    });
    tools.append(
      html("span", { style: "color: var(--c0)" }, "━ input"),
      html("span", { style: "color: var(--c2)" }, "━ state"),
    );
    return (id) => {
      const room = body.clientWidth - NAMES - 16;
      [focus, count] = [id, clamp(Math.floor(room / MIN_STEP), 1, graph.size)];
      step = Math.min(MAX_STEP, room / count);
      if (id < first || id >= first + count) first = id - (count >> 1);
      first = clamp(first, 0, graph.size - count);
      signals = signalsOf(graph, first, count);
      // Where there are many, those that do not move come last.
      const isStill = (/** @type {Signal} */ { values }) => Number(values.every((value) => value === values[0]));
      if (signals.length > MAX_IN_ORDER) signals.sort((one, other) => isStill(one) - isStill(other));
      ruler.setAttribute("width", String(count * step));
      const tick = (/** @type {unknown} */ _, /** @type {number} */ index) => {
        const looks = {
          x: (index + 0.5) * step,
          y: 20,
          "text-anchor": "middle",
          class: first + index === id ? "current" : "muted",
        };
        return svg("text", looks, String(first + index));
      };
      replace(ruler, cursor(30), ...Array.from({ length: count }, tick));
      list.show(signals.length);
    };
  },
});
