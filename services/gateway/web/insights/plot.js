// Lines over time. Positions are percentages, so a plot fills any width while its text keeps its size.

import { h, svg } from "../dom.js";

/** @typedef {{name: string, values: (number | null)[]}} Series */

/**
 * @param {{title: string, labels: string[], series: Series[], format: (value: number) => string, top?: number}} plot
 */
export function plot({ title, labels, series, format, top = roundTop(series) }) {
  const x = (/** @type {number} */ index) => `${(100 * (index + 0.5)) / labels.length}%`;
  const y = (/** @type {number} */ value) => `${100 - (100 * value) / top}%`;
  const grid = [0, top / 2, top].map((value) => [
    svg("line", { class: "grid", x1: 0, x2: "100%", y1: y(value), y2: y(value) }),
    svg("text", { x: -8, y: y(value), dy: 4, "text-anchor": "end" }, value ? format(value) : "0"),
  ]);
  const last = labels.length - 1;
  const ticks = [
    svg("text", { x: 0, y: "100%", dy: 20 }, labels[0]),
    svg("text", { x: x(last >> 1), y: "100%", dy: 20, "text-anchor": "middle" }, labels[last >> 1]),
    svg("text", { x: "100%", y: "100%", dy: 20, "text-anchor": "end" }, labels[last]),
  ];
  const lines = series.map(({ name, values }, order) => {
    const points = values.flatMap((value, index) => (value == null ? [] : [{ value, index }]));
    const marks = points.map(({ value, index }, at) => {
      const before = points[at - 1];
      // A dotted stretch crosses a time with no questions.
      const from = before && { x1: x(before.index), y1: y(before.value), class: before.index < index - 1 && "across" };
      const tip = svg("title", {}, `${labels[index]} · ${name}: ${format(value)}`);
      const dot = svg("circle", { cx: x(index), cy: y(value), r: labels.length > 40 ? 2 : 3 }, tip);
      return [from && svg("line", { ...from, x2: x(index), y2: y(value) }), dot];
    });
    return svg("g", { class: `series-${order}` }, marks);
  });
  const keys = series.map(({ name }, order) => h("span", { class: `series-${order}` }, name));
  const picture = svg("svg", { role: "img", "aria-label": title }, grid, ticks, lines);
  const heading = h("div", { class: "heading" }, h("h2", {}, title), keys.length > 1 && h("small", {}, keys));
  return h("section", { class: "card plot" }, heading, h("div", { class: "frame" }, picture));
}

/** A round number at or above every value. @param {Series[]} series */
function roundTop(series) {
  const largest = Math.max(1, ...series.flatMap(({ values }) => values.map((value) => value ?? 0)));
  const unit = 10 ** Math.floor(Math.log10(largest));
  return unit * ([1, 2, 3, 4, 6, 8].find((step) => step * unit >= largest) ?? 10);
}
