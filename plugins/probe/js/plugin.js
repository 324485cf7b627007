// The capture `action` says what to do.

/** @import { Finding, Hit, Opinion, Plugin } from "./sigsift-sdk/sigsift.js" */

/** @param {Hit} hit */
function fail(hit) {
  throw new RangeError(`cannot make sense of line ${hit.line}`);
}

/** @implements {Plugin} */
export default class Probe {
  /** @type {Hit[]} */
  kept = [];

  /** @param {{ owner: string }} settings */
  constructor({ owner }) {
    if (!owner) throw new RangeError("the owner is empty");
    this.owner = owner;
  }

  /**
   * @param {Hit} hit
   * @returns {Opinion | undefined}
   */
  onHit(hit) {
    switch (hit.captures.action) {
      case "echo": {
        const fields = {
          captures: String(Object.entries(hit.captures).map((pair) => pair.join("="))),
          place: `${hit.signature} ${hit.path}:${hit.line} ${hit.run.outcome}`,
          text: [...hit.before, hit.text, ...hit.after].join("|"),
        };
        return { fields, owner: this.owner, priority: -7, dismissed: "an echo" };
      }
      case "types": {
        const fields = { none: null, yes: true, no: false, zero: 0, half: 0.5 };
        return { fields: new Map(Object.entries(fields)) };
      }
      case "date":
        // @ts-expect-error -- a date has no one spelling
        return { fields: { when: new Date(0) } };
      case "print":
        console.log("line", hit.line);
        console.error({ an: ["object"] });
        break;
      case "keep":
        this.kept.push(hit);
        break;
      case "throw":
        fail(hit);
        break;
      case "mistake":
        // @ts-expect-error -- the property is `labels`
        return { label: "one" };
      case "load":
        // @ts-expect-error -- only Node has it
        globalThis.require("csv");
        break;
      case "clock":
        console.log(Date.now());
    }
    return undefined;
  }

  /** @returns {Generator<Finding>} */
  *finish() {
    const summary = `${this.kept.length} hits`;
    if (this.kept.length > 0) {
      yield { id: "kept", summary, evidence: this.kept, role: "signal", priority: 3 };
    }
  }
}
