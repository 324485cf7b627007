// Says whose fault an npm error is, and which registry could not be reached.

/** @import { Finding, Hit, Opinion, Plugin } from "./sigsift-sdk/sigsift.js" */

/**
 * The first host named in the rest of an error's lines.
 * @param {string[]} lines
 */
function hostIn(lines) {
  for (const line of lines) {
    // Context lines keep the timestamp that GitHub Actions puts before each.
    if (!/^(\d{4}-\S+ )?npm (error|ERR!)(?! code )/.test(line)) break;
    const match = /https?:\/\/(?:[^\s/]*@)?([^\s/]+)/.exec(line);
    if (match) return match[1];
  }
  return undefined;
}

/** @implements {Plugin} */
export default class NpmErrors {
  /**
   * The first failure to reach each host.
   * @type {Map<string, Hit>}
   */
  #unreachable = new Map();

  /** @param {{ categories: Record<string, string> }} settings */
  constructor(settings) {
    this.categories = new Map(Object.entries(settings.categories));
  }

  /**
   * @param {Hit} hit
   * @returns {Opinion | undefined}
   */
  onHit(hit) {
    const { code } = hit.captures;
    const category = this.categories.get(code);
    if (!category) {
      console.log("no category for", code);
      return undefined;
    }
    const host = hostIn(hit.after);
    if (category === "infrastructure" && host && !this.#unreachable.has(host)) {
      this.#unreachable.set(host, hit);
    }
    return { labels: [code.toLowerCase()], fields: { host }, category };
  }

  /** @returns {Finding[]} */
  finish() {
    return [...this.#unreachable].map(([host, hit]) => ({
      id: "registry-unreachable",
      summary: `npm could not reach ${host}`,
      category: "infrastructure",
      evidence: [hit],
    }));
  }
}
