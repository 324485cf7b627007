//! Finds and reads signature files.

use std::fmt::Display;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use walkdir::WalkDir;

use crate::diagnostic::Diagnostic;
use crate::source::Source;

type Result<T> = std::result::Result<T, Box<Diagnostic>>;

pub(crate) const FORMATS: &str =
    "the name of a signature file ends in `.toml`, or in `.txt` for one regex a line";

/// The name of the command's configuration, which is TOML too and may lie among signatures.
pub const CONFIG_FILE: &str = "sigsift.toml";

/// The forms of a signature file.
pub(crate) enum Format {
    Toml,
    List,
}

impl Format {
    pub fn of(path: &Path) -> Option<Format> {
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "toml" => Some(Format::Toml),
            "txt" => Some(Format::List),
            _ => None,
        }
    }
}

/// Whether a file of this name is loaded with the folder that holds it.
pub fn is_signature_file(path: &Path) -> bool {
    Format::of(path).is_some() && !path.ends_with(CONFIG_FILE)
}

/// The file `path`, or the signature files at any depth of the folder `path`, sorted by name.
pub(crate) fn find(path: &Path) -> Vec<Result<PathBuf>> {
    if !path.is_dir() {
        return vec![Ok(path.to_owned())];
    }
    // Editors, git and mounted ConfigMaps keep copies and dangling links under hidden names.
    let is_hidden = |path: &Path| {
        path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
    };
    let walk = WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter();
    let mut found = Vec::new();
    for entry in walk.filter_entry(|entry| entry.depth() == 0 || !is_hidden(entry.path())) {
        match entry {
            Ok(entry) if entry.file_type().is_dir() || !is_signature_file(entry.path()) => {}
            Ok(entry) if entry.file_type().is_file() => found.push(Ok(entry.into_path())),
            Ok(entry) => found.push(Err(unreadable(entry.path(), "it is not a regular file"))),
            Err(error) if error.depth() > 0 && error.path().is_some_and(is_hidden) => {}
            Err(error) => {
                let why = error.io_error().map_or_else(|| error.to_string(), ToString::to_string);
                found.push(Err(unreadable(error.path().unwrap_or(path), why)));
            }
        }
    }
    if found.is_empty() {
        let error = Diagnostic::new(format!("{} holds no signature file", path.display()));
        found.push(Err(error.help(FORMATS).into()));
    }
    found
}

pub(crate) fn read(path: &Path) -> Result<Arc<Source>> {
    let bytes = fs::read(path).map_err(|error| unreadable(path, error))?;
    let name = path.display().to_string();
    // UTF-16 with no byte-order mark passes for UTF-8, but for its NULs.
    let valid = match str::from_utf8(&bytes) {
        Ok(text) if !text.contains('\0') => return Ok(Source::new(&name, text)),
        Ok(text) => text.split('\0').next().unwrap_or_default().as_bytes(),
        Err(error) => &bytes[..error.valid_up_to()],
    };
    let line = valid.split(|&byte| byte == b'\n').count();
    let error = Diagnostic::new(format!("{name}:{line}: the file is not UTF-8 text"));
    Err(error.help("save it as UTF-8").into())
}

fn unreadable(path: &Path, why: impl Display) -> Box<Diagnostic> {
    Diagnostic::new(format!("cannot read {}: {why}", path.display())).into()
}
