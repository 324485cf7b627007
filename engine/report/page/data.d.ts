// What `src/formats/html` writes into the page. Times are seconds since 1970.

interface PageData {
  strings: string[];
  jobs: [name: string, short: string][];
  runs: [job: number, time: number | null, standing: string, triaged: number, verdict: number | null, strings: number[]][];
  details: Record<number, Detail | undefined>;
  findings: Finding[];
  clusters: Cluster[];
  clusters_left_out: number;
  failures_without_clue: number;
  problems: string[];
  problems_left_out: number;
  split: number | null;
}

interface Finding {
  id: string;
  cause: boolean;
  tags: string[];
  counts: [verdict: number, failed: number, passed: number, other: number];
  share: string;
  onset: number | null;
  facts: { label: string; items: string[]; url: string | null }[];
  example: Evidence | null;
  /** The steps between its runs' indices, until `model.js` sums them. */
  runs: number[];
}

interface Cluster {
  template: string;
  example: string;
  facts: Finding["facts"];
  draft: string;
  /** As in `Finding`. */
  runs: number[];
}

interface Detail {
  entries: { title: string; fields: [string, string][]; evidence: Evidence[] }[];
  failures_left_out: number;
  children?: string[];
}

interface Evidence {
  place: string;
  url: string | null;
  before: string[];
  text: string;
  after: string[];
}

// What the scripts make of it.

/** A kind of run that has a colour of its own. */
interface Series {
  name: string;
  /** The name of a CSS variable. */
  colour: string;
}

interface Run {
  index: number;
  job: number;
  time: number | null;
  standing: string;
  /** Whether it may have a failure of its own. */
  triaged: boolean;
  verdict: Finding | null;
  series: Series;
  id: string;
  name: string;
  url: string;
  payload: string;
}

interface Span {
  from: number;
  to: number;
}

/** Narrows the page to some runs. */
type Choose = (label: string, keep: (run: Run) => boolean) => void;
