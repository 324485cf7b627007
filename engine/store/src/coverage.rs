//! Works out which shards of which scans still owe runs.
//!
//! A shard owes a rectangle: its stretch of hashes, by the window up to when it was asked. The debt
//! is paid once the rectangles of scans that finished later cover it. So last night's success does
//! not hide tonight's failure, and tonight's success makes up for last night's failure, even with
//! another number of shards.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;

use sigsift_input::Shard;

use crate::event::{Kind, Moment};
use crate::window::common;
use crate::{Request, Window};

/// A shard that begins this long after all have ended starts a new round. Sooner, it is a retry.
const PAUSE_MICROS: i64 = 3600 * 1_000_000;

/// A window that ends this shortly before its scan was meant to reach the present.
const LAG_MICROS: i64 = 24 * PAUSE_MICROS;

/// The scans with one request and one number of shards.
pub(crate) struct Series {
    pub request: Request,
    /// In order of time, and never empty.
    pub events: Vec<Moment>,
}

#[derive(Debug, PartialEq)]
pub(crate) enum Gap {
    Missing,
    Unfinished,
    /// The event at this place has the problems.
    Troubled(usize),
}

impl Series {
    /// The shards that owe runs within `window`, after all that the scans in `all` have done.
    pub fn gaps(&self, all: &[Series], window: Window) -> Vec<(Shard, Gap)> {
        let round = self.last_round();
        let last: HashMap<_, _> =
            (round..self.events.len()).map(|at| (self.events[at].shard, at)).collect();
        let begun = self.events.iter().rfind(|event| event.kind == Kind::Begun);
        let gap = |shard| {
            let (gap, time) = match last.get(&shard).map(|&at| (at, self.events[at])) {
                None => (Gap::Missing, begun.unwrap_or(&self.events[round]).time),
                Some((_, Moment { kind: Kind::Begun, time, .. })) => (Gap::Unfinished, time),
                Some((at, Moment { kind: Kind::Troubled, time, .. })) => (Gap::Troubled(at), time),
                Some((_, Moment { kind: Kind::Ended, .. })) => return None,
            };
            let owed = common(&self.times(time), &window.micros());
            let is_paid = self.is_repeated(time, all) || self.is_made_up(shard, &owed, time, all);
            (!is_paid).then_some((shard, gap))
        };
        self.events[0].shard.siblings().filter_map(gap).collect()
    }

    /// The place of the first event of the last round.
    fn last_round(&self) -> usize {
        let (mut start, mut ended) = (0, BTreeSet::new());
        for (at, event) in self.events.iter().enumerate() {
            if event.kind != Kind::Begun {
                ended.insert(event.shard);
            } else if ended.len() == event.shard.count() as usize
                && event.time - self.events[at - 1].time > PAUSE_MICROS
            {
                (start, ended) = (at, BTreeSet::new());
            }
        }
        start
    }

    /// The starts of the runs that there were to find at `time`.
    pub fn times(&self, time: i64) -> Range<i64> {
        common(&self.request.window.micros(), &(i64::MIN..time))
    }

    /// With `--since 14d`, the same command has a later window each time. It takes over all the same.
    fn is_repeated(&self, time: i64, all: &[Series]) -> bool {
        let mut same = all.iter().filter(|other| {
            other.request.ages == self.request.ages && other.request.includes(&self.request)
        });
        self.request.ages.is_some() && same.any(|other| other.events[0].time > time)
    }

    /// Whether scans that ended after `end` have gone over its runs that started within `starts`.
    /// Earlier ones do not count, as they may have seen those runs unfinished.
    pub fn is_redone(&self, end: Moment, starts: &Range<i64>, all: &[Series]) -> bool {
        let owed = common(&self.times(end.time), starts);
        owed.is_empty() || self.is_covered(end.shard, &owed, all, |_, time| time > end.time)
    }

    /// Whether scans that ended after `failed` cover what is `owed`. Earlier ones cannot know of runs
    /// that were added since. But a window that moves on each night never returns to its oldest
    /// day, so the nights before answer for that once a later one has succeeded.
    fn is_made_up(&self, shard: Shard, owed: &Range<i64>, failed: i64, all: &[Series]) -> bool {
        let Range { start, end } = self.times(failed);
        let has_moved_on = self.is_covered(shard, &(end..end + 1), all, |_, time| time > failed);
        self.is_covered(shard, owed, all, |other, time| {
            time > failed || has_moved_on && other.times(time).start < start
        })
    }

    /// Whether what is `owed` lies within the scans that `count`, by their series and time of end.
    fn is_covered(
        &self,
        shard: Shard,
        owed: &Range<i64>,
        all: &[Series],
        count: impl Fn(&Series, i64) -> bool,
    ) -> bool {
        let mut paid = Vec::new();
        for other in all.iter().filter(|other| other.request.includes(&self.request)) {
            let ends =
                other.events.iter().filter(|it| it.kind == Kind::Ended && count(other, it.time));
            let ends = ends.filter(|it| it.shard.overlaps(shard));
            paid.extend(ends.map(|it| (it.shard.hashes(), other.times(it.time))));
        }
        paid.sort_by_key(|(_, times)| times.start);
        // Cover can only lapse at the first hash, or where that of another shard ends.
        let edges = paid.iter().map(|(hashes, _)| hashes.end).chain([shard.hashes().start]);
        BTreeSet::from_iter(edges).range(shard.hashes()).all(|hash| {
            let times = paid.iter().filter(|(hashes, _)| hashes.contains(hash));
            let reached = times.fold(owed.start, |reached, (_, times)| {
                if times.start <= reached { reached.max(times.end) } else { reached }
            });
            reached >= owed.end
        })
    }
}

/// For each input and choice of runs among `all`, the times that are `wanted` and that no scan of
/// those runs was asked for.
pub(crate) fn unasked(all: &[Series], wanted: &Request) -> Vec<(Request, Range<i64>)> {
    if wanted.window == Window::default() {
        return Vec::new();
    }
    let mut scopes = BTreeMap::<_, Vec<&Request>>::new();
    for Series { request, .. } in all {
        for input in &request.inputs {
            let known = scopes.entry((input, &request.job)).or_default();
            let is_new = known.iter().all(|it| it.results != request.results);
            known.extend(is_new.then_some(request));
        }
    }
    let mut gaps = BTreeMap::new();
    for ((input, job), requests) in scopes {
        for Request { results, .. } in requests {
            let (inputs, results) = ([input.clone()].into(), results.clone());
            let scope = Request { inputs, job: job.clone(), results, ..Request::default() };
            for times in unasked_of(&scope, all, wanted) {
                let gap = gaps.entry((times.start, times.end, job));
                gap.or_insert_with(|| (scope.clone(), times)).0.inputs.insert(input.clone());
            }
        }
    }
    gaps.into_values().collect()
}

/// As [`unasked`], for one input. An open end reaches as far as any scan of that input does.
fn unasked_of(scope: &Request, all: &[Series], wanted: &Request) -> Vec<Range<i64>> {
    let (window, mut narrowed) = (wanted.window, scope.clone());
    narrowed.job = wanted.job.clone().or(narrowed.job);
    if !wanted.results.is_empty() {
        narrowed.results.clone_from(&wanted.results);
    }
    let shares = |a: &Request, b: &Request| b.inputs.iter().any(|input| a.reaches(input));
    let related = all.iter().filter(|it| shares(&it.request, scope) || shares(scope, &it.request));
    let (mut asked, mut present, mut furthest) = (Vec::new(), i64::MIN, i64::MIN);
    for series in related {
        let last = series.events[series.events.len() - 1].time;
        let times = series.times(last);
        present = present.max(last);
        if !times.is_empty() {
            furthest = furthest.max(times.end);
            let covers = series.request.includes(scope) || series.request.includes(&narrowed);
            asked.extend(covers.then_some(times));
        }
    }
    asked.sort_by_key(|times| times.start);
    let (mut stretches, mut reached) = (Vec::new(), i64::MIN);
    for times in asked {
        stretches.extend(window.since.map(|_| reached..times.start));
        reached = reached.max(times.end);
    }
    if (i64::MIN + 1..present - LAG_MICROS).contains(&reached) {
        stretches.push(reached..window.until.map_or(furthest, |_| present));
    }
    let within = stretches.iter().map(|times| common(times, &window.micros()));
    within.filter(|times| !times.is_empty()).collect()
}

#[cfg(test)]
mod tests {
    use sigsift_model::Timestamp;

    use super::*;

    const DAY: i64 = 24 * PAUSE_MICROS;

    fn day(number: i64) -> Option<Timestamp> {
        Timestamp::from_microsecond(number * DAY).ok()
    }

    /// One night's events. Each letter is a shard that `e`nded, was `k`illed or is `m`issing.
    fn events(night: i64, fates: &str) -> Vec<Moment> {
        let mut events = Vec::new();
        for (index, fate) in fates.chars().enumerate().filter(|(_, fate)| *fate != 'm') {
            let shard = format!("{index}/{}", fates.len()).parse().unwrap();
            let time = night * DAY + 2 * index as i64;
            events.push(Moment { shard, time, kind: Kind::Begun });
            events.extend((fate == 'e').then_some(Moment {
                shard,
                time: time + 1,
                kind: Kind::Ended,
            }));
        }
        events
    }

    /// A scan of the 14 days before `night`.
    fn nightly(night: i64, fates: &str) -> Series {
        let window = Window { since: day(night - 14), until: day(night) };
        let inputs = ["ci".into()].into();
        Series {
            request: Request { inputs, window, ..Request::default() },
            events: events(night, fates),
        }
    }

    fn gaps(all: &[Series], window: Window) -> Vec<String> {
        let gaps = all.iter().flat_map(|series| series.gaps(all, window));
        gaps.map(|(shard, gap)| format!("{shard} {gap:?}")).collect()
    }

    #[test]
    fn last_nights_success_does_not_hide_tonights_failure() {
        let all = [nightly(20, "eeee"), nightly(21, "ekem")];
        assert_eq!(gaps(&all, Window::default()), ["1/4 Unfinished", "3/4 Missing"]);
    }

    #[test]
    fn earlier_scan_of_the_same_window_hides_nothing() {
        let again = |night, fates| Series { events: events(night, fates), ..nightly(20, "e") };
        assert_eq!(gaps(&[again(20, "ee"), again(21, "k")], Window::default()), ["0/1 Unfinished"]);
        let all = [again(20, "e"), again(21, "em"), nightly(22, "e")];
        assert_eq!(gaps(&all, Window::default()), ["1/2 Missing"]);
    }

    #[test]
    fn nights_around_a_failure_make_up_for_it_with_any_number_of_shards() {
        let all = [nightly(20, "eee"), nightly(21, "ekem"), nightly(22, "eeeee")];
        assert_eq!(gaps(&all, Window::default()), [""; 0]);
        let all = [nightly(20, "eee"), nightly(21, "ekem"), nightly(22, "eeeek")];
        assert_eq!(gaps(&all, Window::default()), ["3/4 Missing", "4/5 Unfinished"]);
    }

    #[test]
    fn day_that_no_scan_made_up_for_is_missed_only_by_reports_that_include_it() {
        let all = [nightly(21, "ek"), nightly(22, "ee")];
        assert_eq!(gaps(&all, Window::default()), ["1/2 Unfinished"]);
        assert_eq!(gaps(&all, Window { since: day(8), until: None }), [""; 0]);
    }

    #[test]
    fn only_a_stated_window_misses_what_no_scan_was_asked_for() {
        let days = |all: &[Series], since, until| {
            let stretches =
                unasked(all, &Request { window: Window { since, until }, ..Request::default() });
            Vec::from_iter(stretches.iter().map(|(_, it)| (it.start / DAY, it.end / DAY)))
        };
        let mut all = [nightly(20, "e"), nightly(40, "e")];
        assert_eq!(days(&all, None, None), []);
        assert_eq!(days(&all, day(1), None), [(1, 6), (20, 26)]);
        assert_eq!(days(&all, day(26), day(50)), []);
        all[1].events = events(60, "e");
        assert_eq!(days(&all, day(26), day(50)), [(40, 50)]);
    }

    #[test]
    fn window_of_other_jobs_or_inputs_fills_no_gap() {
        let missed = |all: &[Series], job: Option<&str>| {
            let window = Window { since: day(6), until: None };
            let wanted = Request { window, job: job.map(String::from), ..Request::default() };
            let show = |(scope, it): (Request, Range<i64>)| {
                format!("{scope} {}-{}", it.start / DAY, it.end / DAY)
            };
            Vec::from_iter(unasked(all, &wanted).into_iter().map(show))
        };
        let mut all = [nightly(20, "e"), nightly(34, "e"), nightly(50, "e")];
        all[2].request = Request { inputs: ["other".into()].into(), ..Request::default() };
        assert_eq!(missed(&all, None), [""; 0]);
        all[1].request.job = Some("upgrade".into());
        assert_eq!(missed(&all, None), ["ci 20-34"]);
        assert_eq!(missed(&all, Some("upgrade")), [""; 0]);
        all[1] = nightly(40, "e");
        assert_eq!(missed(&all, None), ["ci 20-26"]);
    }

    #[test]
    fn scan_of_other_jobs_makes_up_for_nothing() {
        let mut all = [nightly(21, "k"), nightly(21, "e")];
        all[1].request.job = Some("e2e".into());
        assert_eq!(gaps(&all, Window::default()), ["0/1 Unfinished"]);
    }

    #[test]
    fn same_command_with_an_age_takes_over_from_a_killed_one() {
        let mut all = [nightly(21, "k"), nightly(22, "e")];
        all.iter_mut().for_each(|series| series.request.ages = Some("14d".into()));
        assert_eq!(gaps(&all, Window::default()), [""; 0]);
    }

    #[test]
    fn with_no_window_a_second_night_is_told_from_a_retry() {
        let series = |events: [Vec<Moment>; 2]| {
            [Series { request: Request::default(), events: events.concat() }]
        };
        let retried = series([events(20, "eee"), events(20, "mme")]);
        assert_eq!(gaps(&retried, Window::default()), [""; 0]);
        let second = series([events(20, "eee"), events(21, "eme")]);
        assert_eq!(gaps(&second, Window::default()), ["1/3 Missing"]);
    }
}
