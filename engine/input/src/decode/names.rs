//! What the logs inside a file are called.

use crate::log::Log;

const COMPRESSED: [&str; 5] = [".gz", ".zst", ".zstd", ".xz", ".bz2"];
const ARCHIVES: [&str; 8] = [".tar", ".tgz", ".tzst", ".txz", ".tbz", ".tbz2", ".zip", ".jar"];

/// A name without suffixes such as `.gz`.
pub fn uncompressed(mut name: &str) -> &str {
    while let Some(shorter) = strip_any(name, &COMPRESSED) {
        name = shorter;
    }
    name
}

/// Whether it is the name of an archive, which can hold logs of any name.
pub fn is_archive(name: &str) -> bool {
    strip_any(uncompressed(name), &ARCHIVES).is_some()
}

impl Log {
    /// `relative` without suffixes such as `.gz`.
    pub fn plain_name(&self) -> &str {
        uncompressed(&self.relative)
    }

    pub(super) fn is_yaml(&self) -> bool {
        strip_any(self.plain_name(), &[".yaml", ".yml"]).is_some()
    }

    /// To a glob an archive is a folder. A person is shown where the file on disk ends.
    pub(super) fn member(&self, name: &[u8]) -> Log {
        let name = String::from_utf8_lossy(name);
        let name = name.trim_start_matches("./").trim_start_matches('/');
        let mut member = Log {
            path: format!("{}!/{name}", self.path),
            relative: format!("{}/{name}", self.relative),
            members: None,
            ..self.clone()
        };
        self.members.iter().for_each(|run| run.place(&mut member));
        member
    }
}

fn strip_any<'a>(name: &'a str, suffixes: &[&str]) -> Option<&'a str> {
    suffixes.iter().find_map(|suffix| {
        let (stem, end) = name.split_at_checked(name.len().checked_sub(suffix.len())?)?;
        end.eq_ignore_ascii_case(suffix).then_some(stem)
    })
}
