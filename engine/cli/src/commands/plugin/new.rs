//! `sigsift plugin new`

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use sigsift_sdk::templates;

use super::language::Language;
use super::write;
use crate::Status;
use crate::commands::say;

/// Make a folder with a working plugin and a test case
#[derive(clap::Args)]
pub struct Args {
    /// The folder to make. The last part of its path is the plugin's name
    #[arg(value_name = "NAME")]
    folder: PathBuf,

    /// The language to write it in
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    lang: Language,
}

pub fn run(Args { folder, lang }: Args) -> Result<Status> {
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    // Stricter than a manifest, because the name is also that of a Cargo or npm package.
    ensure!(
        name.len() <= 100
            && name.starts_with(|c: char| c.is_ascii_alphanumeric())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c)),
        "the name {name:?} must be 1 to 100 letters, digits, `-` or `_`, and start with a letter \
         or digit"
    );
    let shown = folder.display();
    let free = fs::read_dir(&folder).map_or(!folder.exists(), |mut files| files.next().is_none());
    ensure!(free, "{shown} already exists; choose another name");
    fs::create_dir_all(&folder).with_context(|| format!("cannot create {shown}"))?;

    for (path, text) in templates::COMMON.iter().chain(lang.kit().project) {
        let path = path.strip_suffix(".in").unwrap_or(path);
        write(&folder.join(path), text.replace("{{name}}", &name))?;
    }
    lang.write_sdk(&folder)?;
    say(format_args!(
        "Made the plugin {name} in {shown}. Its code is in {}. Next, in that folder:\n\n    \
         sigsift plugin build\n    sigsift plugin test\n    \
         sigsift scan cases/sample.log -p {name}.wasm",
        lang.source()
    ))?;
    Ok(Status::Complete)
}
