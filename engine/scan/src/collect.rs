//! The part of a scan that runs in order: numbering lines, calling plugins and telling the sink.

use std::io;
use std::sync::Arc;

use sigsift_input::{Log, MAX_LINE};
use sigsift_model::{Capture, Hit, OperatorCase, Problem, Run, SignatureId, TestCase, TestOutcome};
use sigsift_verdict::Ledger;

use crate::clues::Sleuth;
use crate::hits::{Hits, Position};
use crate::plugins::{Remarks, Sessions};
use crate::scanner::{Options, Scanner};
use crate::search::Target;
use crate::sink::{PluginUsage, Reported, Sink, Summary};
use crate::stages::{Event, Found, applies, origin};
use crate::stamps::Nearest;

pub(crate) struct Collector<'a> {
    scanner: &'a Scanner,
    sink: &'a mut dyn Sink,
    sessions: Sessions<'a>,
    summary: Summary,
    run: Arc<Run>,
    /// Open from the start of a run to its end, if runs are judged.
    ledger: Option<Ledger<'a>>,
    log: Arc<Log>,
    /// Whether the log is inside each region that signatures ignore.
    regions: Vec<bool>,
    stamp: Nearest,
    sleuth: Sleuth,
    /// The cases of the last JUnit report.
    tests: Arc<[TestCase]>,
    /// The number of the log's next line.
    line: u64,
    /// Whether the log was truncated, so that the rest of its blocks are not to be trusted.
    truncated: bool,
}

impl<'a> Collector<'a> {
    pub fn new(scanner: &'a Scanner, sink: &'a mut dyn Sink) -> Collector<'a> {
        let summary = Summary { counts: vec![0; scanner.signatures().len()], ..Summary::default() };
        let (run, ledger, log, stamp, tests) = Default::default();
        let regions = vec![false; scanner.signatures().regions().len()];
        let sessions = Sessions::new(&scanner.plugins);
        Collector {
            scanner,
            sink,
            sessions,
            summary,
            run,
            ledger,
            log,
            regions,
            stamp,
            tests,
            sleuth: Sleuth::default(),
            line: 1,
            truncated: false,
        }
    }

    pub fn take(&mut self, event: Event) -> io::Result<()> {
        match event {
            Event::Begin(run) => {
                let Scanner { judge, search, options, .. } = self.scanner;
                let open = || Ledger::new(&search.signatures, judge, Run::clone(&run));
                self.ledger = (options.verdicts && !options.count_only).then(open);
                self.sink.begin(&run)?;
                self.run = run;
            }
            Event::Log(log) => {
                self.ledger.iter_mut().for_each(|ledger| ledger.enter(origin(&log)));
                self.regions.fill(false);
                self.stamp = Nearest::default();
                (self.log, self.line, self.truncated) = (log, 1, false);
                self.summary.files += 1;
                self.file_hits()?;
            }
            Event::Tests(tests) => {
                let Scanner { has_clues, options: Options { mask, .. }, .. } = *self.scanner;
                // ci-operator quotes the end of a failed step's log.
                let is_tail = self.log.plain_name().ends_with(OperatorCase::FILE);
                for case in tests.iter() {
                    let Some(ledger) = &mut self.ledger else { break };
                    let has_clues = has_clues && case.test.outcome == TestOutcome::Failed;
                    let clues = has_clues
                        .then(|| self.sleuth.in_failure(case.failure.as_bytes(), is_tail, mask));
                    ledger.case(case, clues.unwrap_or_default());
                }
                self.tests = tests;
            }
            Event::Block { .. } | Event::LongLine | Event::Truncated if self.truncated => {}
            Event::Block { bytes, found } => {
                self.summary.bytes += bytes as u64;
                match *found {
                    Found::Hits(hits, clues) => {
                        if let Some(ledger) = &mut self.ledger {
                            ledger.read(bytes as u64);
                            clues.into_iter().for_each(|clues| ledger.clues(clues));
                        }
                        self.hits(hits)?;
                    }
                    Found::Counted(targets) => {
                        targets.into_iter().for_each(|target| _ = self.count(target))
                    }
                }
            }
            Event::LongLine => {
                self.line += 1;
                let limit = MAX_LINE >> 20;
                self.log_problem(format!(
                    "a line passes the limit of {limit} MiB, and was not matched"
                ))?;
            }
            Event::Truncated => {
                self.truncated = true;
                self.log_problem("the file was truncated during the scan")?;
            }
            Event::Unreadable(error) => self.log_problem(format!("cannot read it: {error}"))?,
            Event::End => self.end_run()?,
            Event::Skipped(skipped) => {
                self.summary.skipped += 1;
                self.sink.skipped(&skipped)?;
            }
            Event::Problem(problem) => self.problem(problem)?,
        }
        Ok(())
    }

    pub fn finish(self) -> Summary {
        let plugins = self.scanner.plugins().zip(self.sessions.usage).map(|(plugin, usage)| {
            let sigsift_host::Usage { calls, time, failures } = usage;
            PluginUsage { name: plugin.name().into(), calls, failures, time }
        });
        Summary { plugins: plugins.collect(), complete: self.summary.problems == 0, ..self.summary }
    }

    fn end_run(&mut self) -> io::Result<()> {
        self.summary.runs += 1;
        let conclusions = self.sessions.finish();
        self.remarks()?;
        conclusions.iter().try_for_each(|conclusion| self.sink.conclusion(conclusion))?;
        let Some(ledger) = self.ledger.take() else { return Ok(()) };
        let (result, problems) = ledger.finish(conclusions);
        problems.into_iter().try_for_each(|problem| self.problem(problem))?;
        self.sink.run(result)
    }

    /// Counts a line if it is a hit, which it is not inside a region that its signature ignores.
    fn count(&mut self, target: Target) -> Option<SignatureId> {
        match target {
            Target::Begin(region) => self.regions[region] = true,
            Target::End(region) => self.regions[region] = false,
            Target::Hit(id)
                if self.regions[self.scanner.signatures()[id].regions.clone()].contains(&true) => {}
            Target::Hit(id) => {
                self.summary.counts[id.index()] += 1;
                self.summary.hits += 1;
                return Some(id);
            }
        }
        None
    }

    fn hits(&mut self, mut hits: Hits) -> io::Result<()> {
        if hits.tests.is_none() {
            for position in &mut hits.positions {
                position.line = self.line + position.line - hits.own.start;
            }
        }
        self.line += hits.own.end - hits.own.start;
        let above = self.stamp;
        self.stamp = hits.last_stamp.or(above);
        if hits.hits.is_empty() {
            return Ok(());
        }

        let Scanner { search, options, .. } = self.scanner;
        let (run, log, tests) = (self.run.clone(), self.log.clone(), self.tests.clone());
        let text = |span: &std::ops::Range<usize>| hits.text.get(span.clone()).unwrap_or_default();
        let lines: Vec<_> = hits.spans.iter().map(text).collect();
        let (mut captures, mut opinions) = (Vec::new(), Vec::new());
        for stored in &hits.hits {
            let owned = &search.patterns[stored.pattern as usize];
            let Some(id) = self.count(owned.target) else { continue };
            let stamp = stored.stamp.or(above).stamp();
            let capture = |(group, span): &(usize, _)| Capture {
                name: &owned.groups[*group].1,
                value: text(span),
            };
            captures.clear();
            captures.extend(hits.captures[stored.captures.clone()].iter().map(capture));
            let at = stored.line;
            let case = hits.test(at).map(|index| &tests[index]);
            let mut hit = Hit {
                signature: id,
                path: &log.path,
                line: hits.positions[at].line,
                text: text(&(hits.spans[at].start..hits.spans[at + stored.more].end)),
                captures: &captures,
                before: &[],
                after: &[],
                time: self.ledger.as_mut().and_then(|ledger| ledger.time(stamp)),
                step: log.step.as_ref().map(|step| step.name.as_str()),
                test: case.map(|case| &case.test),
            };
            let around = |context| {
                let around = hits.around(at, context);
                (&lines[around.start..at], &lines[at + 1..around.end])
            };
            (hit.before, hit.after) = around(hits.context);
            self.sessions.on_hit(&run, &hit, &mut opinions);
            if let Some(ledger) = &mut self.ledger {
                (hit.before, hit.after) = around(options.kept());
                ledger.hit(&hit, case, stamp, &opinions);
            }
            (hit.before, hit.after) = around(options.shown());
            let signature = &search.signatures[id];
            let positions = &hits.positions[at - hit.before.len()..=at + hit.after.len()];
            self.sink.hit(&Reported {
                hit,
                run: &run,
                log: &log,
                signature,
                opinions: &opinions,
                positions,
            })?;
            self.remarks()?;
        }
        self.sink.flush()
    }

    /// Reports the log itself as a hit of each signature that asks only for it to exist.
    fn file_hits(&mut self) -> io::Result<()> {
        let (scanner, run, log) = (self.scanner, self.run.clone(), self.log.clone());
        for &id in &scanner.search.of_files {
            let signature = &scanner.signatures()[id];
            if !applies(signature, &run, &log) {
                continue;
            }
            self.count(Target::Hit(id));
            let Some(ledger) = &mut self.ledger else { continue };
            let hit = Hit {
                signature: id,
                path: &log.path,
                line: 1,
                text: "",
                captures: &[],
                before: &[],
                after: &[],
                time: None,
                step: log.step.as_ref().map(|step| step.name.as_str()),
                test: None,
            };
            let (opinions, positions) = (&mut Vec::new(), &[Position { line: 1, column: 0 }]);
            self.sessions.on_hit(&run, &hit, opinions);
            ledger.hit(&hit, None, None, opinions);
            self.sink.hit(&Reported {
                hit,
                run: &run,
                log: &log,
                signature,
                opinions,
                positions,
            })?;
            self.remarks()?;
        }
        Ok(())
    }

    fn remarks(&mut self) -> io::Result<()> {
        if self.sessions.remarks.is_empty() {
            return Ok(());
        }
        let Remarks { problems, log } = std::mem::take(&mut self.sessions.remarks);
        log.iter().try_for_each(|(plugin, line)| self.sink.plugin_log(plugin, line))?;
        problems.into_iter().try_for_each(|problem| self.problem(problem))
    }

    fn log_problem(&mut self, message: impl ToString) -> io::Result<()> {
        self.problem(Problem::with_file(&self.log.path, message))
    }

    fn problem(&mut self, problem: Problem) -> io::Result<()> {
        self.summary.problems += 1;
        self.ledger.iter_mut().for_each(|ledger| ledger.problem(&problem));
        self.sink.problem(&problem)
    }
}
