//! Confirms patterns that span lines. Such a match counts for the line on which it starts.

use std::iter::successors;
use std::ops::Range;

use regex_automata::Input;

use crate::costs::Costs;
use crate::line;
use crate::matcher::Match;
use crate::passage::Passage;
use crate::pattern::Pattern;

/// Replaces the entries of `matches` for which `spanning` gives a pattern. Those only say that a
/// match may touch their line.
pub(crate) fn confirm<'a>(
    text: &[u8],
    matches: &mut Vec<Match>,
    costs: &mut Costs,
    spanning: impl Fn(u32) -> Option<&'a Pattern>,
) {
    let mut touched: Vec<_> =
        matches.extract_if(.., |found| spanning(found.pattern).is_some()).collect();
    if touched.is_empty() {
        return;
    }
    touched.sort_by_key(|found| found.pattern);
    for touched in touched.chunk_by(|a, b| a.pattern == b.pattern) {
        let number = touched[0].pattern;
        let Some(pattern) = spanning(number) else { continue };
        let mut starts = Vec::new();
        for Match { line, .. } in touched {
            let (known, last) = (starts.len(), starts.last().map(|last: &Range<usize>| last.start));
            let above = successors(Some(line.clone()), |below| line::above(text, below));
            starts.extend(above.take(pattern.lines()).take_while(|line| Some(line.start) > last));
            starts[known..].reverse();
        }
        let is_next = |a: &Range<usize>, b: &Range<usize>| line::below(text, a).as_ref() == Some(b);
        for starts in starts.chunk_by(is_next) {
            let lines = costs.charge(number, 0, || matching(pattern, text, starts)).cloned();
            matches.extend(lines.map(|line| Match { pattern: number, line }));
        }
    }
    matches.sort_unstable_by_key(|found| (found.line.start, found.pattern));
}

/// Those of some neighbouring lines on which a match starts.
fn matching<'a>(
    pattern: &Pattern,
    text: &[u8],
    starts: &'a [Range<usize>],
) -> impl Iterator<Item = &'a Range<usize>> {
    let mut matched = vec![false; starts.len()];
    for passage in Passage::readings(text, starts[0].clone(), starts.len() + pattern.lines() - 1) {
        // The first and last line of the first match within `count` lines from `first` on.
        let find = |first: usize, count: usize| {
            let lines = &passage.lines[first..passage.lines.len().min(first + count)];
            let input =
                Input::new(&passage.joined).range(lines[0].0.start..lines[lines.len() - 1].0.end);
            let found = pattern.regex().find(input)?;
            Some([found.start(), found.end()].map(|offset| passage.line_at(offset)))
        };
        // Twice the reach holds every match that starts in its first half.
        let (reach, mut first) = (pattern.lines(), 0);
        while first < starts.len() {
            match find(first, 2 * reach) {
                Some([start, end]) if start < starts.len().min(first + reach) => {
                    matched[start] |= end < start + reach
                        || find(start, reach).is_some_and(|[within, _]| within == start);
                    first = start + 1;
                }
                _ => first += reach,
            }
        }
    }
    starts.iter().zip(matched).filter_map(|(line, matched)| matched.then_some(line))
}
