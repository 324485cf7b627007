/// Where a person can look at a log.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LogUrl {
    /// It leads to the file as a whole.
    Whole(String),
    /// It leads to a line, once that line's number is put at its end.
    Numbered(String),
}

impl LogUrl {
    /// The closest link to a line.
    pub fn of(&self, line: u64) -> String {
        match self {
            LogUrl::Whole(url) => url.clone(),
            LogUrl::Numbered(start) => format!("{start}{line}"),
        }
    }
}
