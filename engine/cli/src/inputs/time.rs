//! Reads the times of `--since` and `--until`.

use jiff::civil::{Date, DateTime};
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp, ToSpan};

const FORMS: &str = "write an age such as 48h or 14d, a date such as 2026-03-27, or a time such as \
                     2026-03-27T09:30:00Z";

/// A time, and how it was written.
#[derive(Clone)]
pub struct Typed {
    pub time: Timestamp,
    pub text: String,
}

impl Typed {
    pub fn new(text: &str, read: fn(&str) -> Result<Timestamp, String>) -> Result<Typed, String> {
        Ok(Typed { time: read(text)?, text: text.trim().into() })
    }

    /// Whether it would mean another time tomorrow.
    pub fn is_age(&self) -> bool {
        age(&self.text, Timestamp::now()).is_some()
    }
}

pub fn since(text: &str) -> Result<Timestamp, String> {
    parse(text, Timestamp::now(), Span::new())
}

pub fn until(text: &str) -> Result<Timestamp, String> {
    parse(text, Timestamp::now(), 1.day())
}

/// The time that an age such as `14d` means at `now`, if `text` is one.
pub fn age(text: &str, now: Timestamp) -> Option<Timestamp> {
    let age = text.trim().to_ascii_lowercase().parse::<Span>().ok()?;
    Some(now.to_zoned_datetime(TimeZone::UTC).checked_sub(age.abs()).ok()?.timestamp())
}

/// A date stands for the time that is `into_day` after its start. With no zone, a time is in UTC.
fn parse(text: &str, now: Timestamp, into_day: Span) -> Result<Timestamp, String> {
    let text = text.trim();
    let numbers: Vec<_> =
        text.split([' ', 'T']).next().unwrap_or(text).split(['/', '-', '.']).collect();
    if numbers.len() == 3
        && numbers[0].len() < 4
        && numbers.iter().all(|n| n.parse::<u16>().is_ok())
    {
        return Err(format!("the order of day, month and year is ambiguous; {FORMS}"));
    }
    if text.strip_suffix('M').is_some_and(|number| number.trim().parse::<u64>().is_ok()) {
        return Err("`M` is ambiguous; write `min` for minutes, or `mo` for months".into());
    }
    let iso = text.replace('/', "-");
    let date = ["%Y-%m-%d", "%Y.%m.%d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y"]
        .iter()
        .find_map(|format| Date::strptime(format, iso.replace(',', "")).ok());
    let utc = |time: DateTime| time.to_zoned_datetime(TimeZone::UTC).ok();
    let time = if let Some(date) = date {
        date.checked_add(into_day).ok().and_then(|date| utc(date.into()))
    } else if let Ok(time) = iso.parse::<Timestamp>() {
        return Ok(time);
    } else if iso.contains(':') {
        iso.trim_end_matches(" UTC").parse().ok().and_then(utc)
    } else if text.parse::<u64>().is_ok() {
        return Err(format!("a number without a unit is ambiguous; {FORMS}"));
    } else {
        return age(text, now).ok_or_else(|| FORMS.into());
    };
    time.map(|time| time.timestamp()).ok_or_else(|| FORMS.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Result<String, String> {
        parse(text, "2026-03-29T00:00:00Z".parse().unwrap(), Span::new())
            .map(|time| time.to_string())
    }

    #[test]
    fn every_spelling_of_a_time_gives_that_time() {
        let spellings = "48h|48H| 2d |2 days ago|1d24h|2880m|2026-03-27|2026/3/27|2026.03.27|27 Mar 2026|\
            march 27, 2026|2026-03-27T00:00:00Z|2026-03-27 00:00|2026-03-27 00:00:00 UTC|2026-03-27t02:00:00+02:00";
        for text in spellings.split('|') {
            assert_eq!(read(text).as_deref(), Ok("2026-03-27T00:00:00Z"), "{text}");
        }
    }

    #[test]
    fn ambiguous_spellings_are_refused_as_such() {
        for text in ["03/04/2026", "3.4.26", "03-04-2026 10:00", "3M", "14"] {
            assert!(read(text).unwrap_err().contains("ambiguous"), "{text}");
        }
        for text in ["", "soon", "2026-02-30", "99999999y", "2026-03-27 10:00 PST"] {
            assert_eq!(read(text), Err(FORMS.into()), "{text}");
        }
    }
}
