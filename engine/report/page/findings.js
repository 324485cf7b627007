// The lists of findings and of clusters.

import { historyChart } from "./charts.js";
import { button, byId, count, disclosure, excerpt, fields, link, make, paged, swatch } from "./dom.js";
import { allRuns, seriesOf, spanOf } from "./model.js";

const wholeSpan = spanOf(allRuns);

/**
 * @param {string} label
 * @param {number[]} indices
 * @param {Choose} choose
 */
function runsButton(label, indices, choose) {
  const show = () => {
    const own = new Set(indices);
    choose(label, (run) => own.has(run.index));
    byId("runs").scrollIntoView({ block: "center" });
  };
  return button("", show, `Show its ${count(indices.length, "run")}`);
}

/**
 * @param {Finding["facts"][number]} fact
 * @returns {[string, ...(string | Node)[]]}
 */
function field({ label, items, url }) {
  return [label || "summary", ...items.map((it) => link(it, label === "bugs" ? it : url))];
}

/**
 * @param {Finding[]} findings
 * @param {Choose} choose
 */
export function showFindings(findings, choose) {
  paged(byId("findings"), findings, 15, (finding) => {
    const history = (/** @type {boolean} */ large) =>
      wholeSpan ? historyChart(make("canvas", ""), finding, wholeSpan, large) : make("span", "");
    const tags = finding.tags.map((tag) => make("span", "tag", tag));
    const name = make(
      "span",
      "",
      make("div", "clipped", swatch(seriesOf(finding)), make("b", "", finding.id), ...tags),
      make("div", "clipped quiet", finding.facts.find((fact) => !fact.label)?.items[0] ?? ""),
    );
    const numbers = [...finding.counts.map((it) => count(it)), finding.share].map((it) => make("span", "", it));
    return disclosure(make("summary", "row finding", name, history(false), ...numbers), () => [
      history(true),
      fields(finding.facts.map(field)),
      finding.example ? excerpt(finding.example) : "",
      runsButton(finding.id, finding.runs, choose),
    ]);
  });
}

/**
 * @param {Cluster[]} clusters
 * @param {Choose} choose
 */
export function showClusters(clusters, choose) {
  paged(byId("clusters"), clusters, 10, (cluster) => {
    const summary = make("summary", "row cluster", make("b", "", count(cluster.runs.length, "run")), make("code", "", cluster.template));
    return disclosure(summary, () => {
      const draft = make("pre", "draft", cluster.draft);
      // The clipboard is closed to a page in a sandboxed frame, where a selection still works.
      const copy = () => {
        window.getSelection()?.selectAllChildren(draft);
        window.navigator.clipboard?.writeText(cluster.draft).catch(() => {});
      };
      return [
        fields([...cluster.facts.map(field), ["example", make("code", "", cluster.example)]]),
        draft,
        button("", copy, "Copy the draft signature"),
        runsButton(cluster.template, cluster.runs, choose),
      ];
    });
  });
}
