// A lane for each job, with a cell for each run.

import { paint } from "./charts.js";
import { byId, count, make, minute, paged, pointable } from "./dom.js";
import { allSeries, data } from "./model.js";
import { openRun, verdictOf } from "./runs.js";

const WIDEST_CELL = 16;

/**
 * @param {Run[]} runs
 * @param {Span | null} span
 */
export function showGrid(runs, span) {
  const lanes = data.jobs.map((names) => ({ names, runs: /** @type {Run[]} */ ([]), failed: 0 }));
  for (const run of runs) {
    lanes[run.job].runs.push(run);
    lanes[run.job].failed += Number(run.triaged);
  }
  const used = lanes.filter((lane) => lane.runs.length).sort((a, b) => b.failed - a.failed);
  const longest = used.reduce((most, lane) => Math.max(most, lane.runs.length), 0);
  paged(byId("grid"), used, 20, ({ names, runs, failed }) => {
    const name = Object.assign(make("span", "clipped ending", make("bdi", "", names[1])), { title: names[0] });
    const title = `${count(failed)} failed of ${count(runs.length, "run")}`;
    const counts = Object.assign(make("span", "quiet", `${failed}/${runs.length}`), { title });
    return make("div", "lane", make("span", "", name, counts), cells(runs, span, longest));
  });
}

/**
 * @param {Run[]} runs
 * @param {Span | null} span
 * @param {number} longest The most runs in any lane.
 */
function cells(runs, span, longest) {
  const canvas = make("canvas", "");
  let [lefts, size] = [/** @type {number[]} */ ([]), 0];
  const find = (/** @type {number} */ x) => runs[lefts.findLastIndex((left) => left <= x && x < left + Math.max(size, 2))];
  const describe = (/** @type {Run} */ run) => [verdictOf(run), `${minute(run.time)} ${run.name}`, run.payload].join("\n");
  pointable(canvas, find, describe, openRun);
  return paint(canvas, ({ pen, width, height, ink }) => {
    size = Math.min(WIDEST_CELL, width / longest);
    lefts = place(runs, span, width, size);
    const drawn = size > 4 ? size - 1 : size;
    for (const series of allSeries.toReversed()) {
      pen.fillStyle = ink(series.colour);
      runs.forEach((run, at) => run.series === series && pen.fillRect(lefts[at], 2, drawn, height - 4));
    }
  });
}

/**
 * Puts each run at its time, so that an incident lines up across jobs, and then moves runs apart.
 * @param {Run[]} runs
 * @param {Span | null} span
 * @param {number} width
 * @param {number} size
 */
function place(runs, span, width, size) {
  const lefts = runs.map(({ time }) => (span && time !== null ? ((time - span.from) / (span.to - span.from)) * (width - size) : 0));
  for (let at = 1; at < lefts.length; at++) lefts[at] = Math.max(lefts[at], lefts[at - 1] + size);
  for (let at = lefts.length - 1; at >= 0; at--) lefts[at] = Math.min(lefts[at], (lefts[at + 1] ?? width) - size);
  return lefts;
}
