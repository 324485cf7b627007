// Joins the plugin in plugin.js to the WIT world.

// This comes first, so that the plugin's modules find `console`.
import { connect, show } from "./console.js";
import { log } from "sigsift:plugin/host@0.1.0";
import Exported from "../plugin.js";

/** @import { Finding, Hit, Opinion, Plugin, Routing, Run, Test } from "./sigsift.js" */
/** @typedef {{ id: string, captures: string[] }} Signature */
/** @typedef {{ before: string[], after: string[] }} Context */
/** @typedef {number | bigint} Integer */

/** @type {Plugin} */
let plugin;
/** @type {Run} */
let run;
/** @type {Pick<Hit, "path" | "step" | "test">} */
let place;
/** @type {Signature[]} */
const signatures = [];

/**
 * Logs the calls that led to an error. The bundle's line numbers would mean nothing to the author.
 * @param {unknown} error
 */
function describe(error) {
  const stack = error instanceof Error ? (error.stack ?? "") : "";
  const calls = [...stack.matchAll(/^\s*at (\S+) \(/gm)].map(([, name]) => name);
  for (const name of calls) {
    if (name.startsWith("sigsift")) break;
    log("info", `at ${name}`);
  }
  return show(error);
}

/**
 * Makes an exception a trap that says its cause.
 * @template T
 * @param {() => T} action
 */
function reported(action) {
  try {
    return action();
  } catch (error) {
    log("error", describe(error));
    throw error;
  }
}

/** @param {Integer | null} microseconds */
function moment(microseconds) {
  return microseconds == null ? undefined : new Date(Number(microseconds) / 1000);
}

/**
 * The runtime traps on a value of the wrong type, and does not say which.
 * @param {boolean} holds
 * @param {string} rule
 * @param {unknown} value
 */
function check(holds, rule, value) {
  if (!holds) throw new TypeError(`${rule}, not ${show(value)}`);
}

/**
 * @param {string} name
 * @param {string | undefined} value
 */
function text(name, value) {
  check(typeof value === "string", `${name} must be a string`, value);
  return value;
}

/**
 * @param {string} name
 * @param {string | undefined} value
 */
function optional(name, value) {
  return value == null ? null : text(name, value);
}

/**
 * What opinions and findings share. Any other key is a misspelling, which must not pass in silence.
 * @param {Routing} reply
 */
function routing({ category, owner, priority, ...rest }) {
  const [unknown] = Object.keys(rest);
  if (unknown) throw new TypeError(`a reply has no property "${unknown}"`);
  const fits = priority == null || priority === (priority | 0);
  check(fits, "priority must be a 32-bit integer", priority);
  return {
    category: optional("category", category),
    owner: optional("owner", owner),
    priority: priority ?? null,
  };
}

/**
 * Tells an `Object` from an `Array`, a `Date` or a `Promise`, as `typeof` does not.
 * @param {unknown} value
 */
function kind(value) {
  return Object.prototype.toString.call(value).slice("[object ".length, -1);
}

/** @param {NonNullable<Opinion["fields"]>} fields */
function lowerFields(fields) {
  const isMap = fields instanceof Map;
  check(isMap || kind(fields) === "Object", "fields must be a plain object or a Map", kind(fields));
  const given = (isMap ? [...fields] : Object.entries(fields)).filter(([, value]) => value != null);
  return given.map(([name, value]) => {
    const isScalar = ["string", "number", "bigint", "boolean"].includes(typeof value);
    check(isScalar, `the field "${name}" must be a string, number or boolean`, kind(value));
    return [text("a field's name", name), String(value)];
  });
}

/** @param {Opinion} opinion */
function lowerOpinion(opinion) {
  check(kind(opinion) === "Object", "onHit must return a plain object or nothing", kind(opinion));
  const { labels = [], fields = {}, dismissed, ...rest } = opinion;
  check(Array.isArray(labels), "labels must be an array", labels);
  return {
    labels: labels.map((label) => text("a label", label)),
    fields: lowerFields(fields),
    dismissed: optional("dismissed", dismissed),
    ...routing(rest),
  };
}

/** @param {Finding} finding */
function lowerFinding({ id, summary, evidence, role = "cause", ...rest }) {
  const isRole = ["cause", "fallback", "signal"].includes(role);
  check(isRole, "role must be cause, fallback or signal", role);
  const cites = Array.isArray(evidence) && evidence.every((at) => Number.isInteger(at?.line));
  check(cites, "evidence must be an array of hits", evidence);
  return {
    id: text("id", id),
    summary: text("summary", summary),
    role,
    evidence: evidence.map(({ path, line }) => ({ path: text("a path", path), line: BigInt(line) })),
    ...routing(rest),
  };
}

export const classifier = {
  /** @param {string} settings */
  configure: function sigsiftConfigure(settings) {
    connect();
    try {
      plugin = Reflect.construct(Exported, [JSON.parse(settings)]);
    } catch (error) {
      throw describe(error);
    }
  },

  /** @param {Omit<Run, "started"> & { started: Integer | null }} given */
  enterRun({ id, job, build, started, outcome }) {
    run = { id, job: job ?? undefined, build: build ?? undefined, started: moment(started), outcome };
  },

  /** @param {{ path: string, step: string | null, test: Test | null }} given */
  enterPlace({ path, step, test }) {
    place = { path, step: step ?? undefined, test: test ?? undefined };
  },

  /** @param {Signature} signature */
  addSignature(signature) {
    signatures.push(signature);
  },

  /**
   * @param {{ signature: number, line: Integer, text: string, time: Integer | null,
   *   context: Context | null }} given
   */
  onHit: (given) =>
    reported(function sigsiftOnHit() {
      const { id, captures: names } = signatures[given.signature];
      const parts = given.text.split("\r");
      /** @type {Hit["captures"]} */
      const captures = {};
      parts.splice(parts.length - names.length).forEach((value, group) => {
        if (value) captures[names[group]] = value.slice(1);
      });
      const opinion = plugin.onHit({
        signature: id,
        text: parts.join("\r"),
        captures,
        ...place,
        line: Number(given.line),
        time: moment(given.time),
        before: given.context?.before ?? [],
        after: given.context?.after ?? [],
        run,
      });
      return opinion == null ? null : lowerOpinion(opinion);
    }),

  finish: () =>
    reported(function sigsiftFinish() {
      return [...(plugin.finish?.(run) ?? [])].map(lowerFinding);
    }),
};
