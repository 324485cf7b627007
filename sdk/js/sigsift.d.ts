// Write sigsift plugins in JavaScript. A plugin is the class that plugin.js exports by default.

/**
 * Code that sigsift calls on the hits of one run. Each run gets a fresh instance.
 *
 * The constructor gets the `[settings]` of plugin.toml, and refuses them by throwing. Any later
 * exception ends the plugin's part in that run, and is reported with its stack.
 */
export interface Plugin {
  /** Called on each hit: file by file, not in order of time. */
  onHit(hit: Hit): Opinion | null | undefined;
  /** Called after the run's last hit. Conclusions across hits belong here. */
  finish?(run: Run): Iterable<Finding> | undefined;
}

/** One execution of a CI job or, outside Prow's layout, one file. */
export interface Run {
  id: string;
  job?: string;
  build?: string;
  started?: Date;
  outcome: "passed" | "failed" | "aborted" | "running" | "unknown";
}

/** A test case in a JUnit report. */
export interface Test {
  name: string;
  outcome: "passed" | "failed" | "flaked" | "skipped";
}

/** The place of a hit that the plugin was given in this run. A `Hit` will do. */
export interface Evidence {
  path: string;
  line: number;
}

/** A line that fits a signature. */
export interface Hit extends Evidence {
  signature: string;
  text: string;
  /** The groups that took part in the match. A group with no name goes by its number. */
  captures: Record<string, string>;
  time?: Date;
  step?: string;
  test?: Test;
  /** The lines above, nearest last, up to as many as plugin.toml asks for. They keep their timestamps. */
  before: string[];
  /** The lines below, nearest first. */
  after: string[];
  run: Run;
}

/** On a hit, each of these replaces the signature's. */
export interface Routing {
  category?: string;
  owner?: string;
  priority?: number;
}

/** A field that is `null` or `undefined` is left out. */
export type Field = string | number | bigint | boolean | null | undefined;

/** What a plugin says of one hit. */
export interface Opinion extends Routing {
  labels?: string[];
  fields?: Record<string, Field> | Map<string, Field>;
  /** Why the hit explains nothing. */
  dismissed?: string;
}

/** What a plugin concludes about a run. */
export interface Finding extends Routing {
  id: string;
  summary: string;
  /** At least one. */
  evidence: Evidence[];
  /** The default is "cause". */
  role?: "cause" | "fallback" | "signal";
}

declare global {
  /** It writes to the plugin's log. */
  var console: Record<"log" | "info" | "warn" | "error" | "debug", (...values: unknown[]) => void>;
}
