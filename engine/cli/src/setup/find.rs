//! From paths to plugins with distinct names. Nothing is compiled or run here.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, bail, ensure};
use sigsift_host::{Cache, Limits, Plugin};
use sigsift_plugins::SHIPPED;

use super::remote::{Remote, is_remote};
use crate::config::{Config, Sha256, is_builtin};

pub struct Found {
    pub plugin: Plugin,
    pub origin: Origin,
}

#[derive(PartialEq)]
pub enum Origin {
    Shipped,
    File(PathBuf),
}

/// The plugins at `paths` and then, if wanted, the shipped ones that none of them replaces.
pub fn plugins(
    paths: &[PathBuf],
    with_shipped: bool,
    config: &Config,
    remote: &Remote,
) -> anyhow::Result<Vec<Found>> {
    let cache = Cache::user();
    let real = |path: &PathBuf| path.canonicalize().unwrap_or_else(|_| path.clone());
    let named: HashSet<_> = paths.iter().map(real).collect();
    let mut seen = HashSet::new();
    let mut found: Vec<Found> = Vec::new();
    for path in paths.iter().filter(|path| !is_builtin(path)) {
        for file in files(path)?.into_iter().filter(|file| seen.insert(real(file))) {
            let is_named = named.contains(&real(&file));
            let (plugin, file) = match is_remote(&file) {
                true => download(&file, config, remote, &cache)?,
                false => (Plugin::from_file(&file, &cache)?, file),
            };
            let (name, shown) = (plugin.name(), file.display());
            if let Some(Origin::File(other)) = origin_of(&found, name) {
                bail!("plugin {name}: both {} and {shown} have this name", other.display());
            }
            ensure!(
                !(with_shipped && is_shipped(name)) || is_named,
                "plugin {name}: {shown} has the name of a shipped plugin; \
                 to replace that one, name the file and not only its folder"
            );
            found.push(Found { plugin, origin: Origin::File(file) });
        }
    }
    for shipped in SHIPPED {
        if with_shipped && origin_of(&found, shipped.name).is_none() {
            // Their work on each hit is bounded, so no run is too long for them.
            let limits = Limits { fuel_per_run: u64::MAX, ..Limits::default() };
            let plugin = Plugin::from_bytes(shipped.name, shipped.wasm, &cache)?;
            found.push(Found { plugin: plugin.with_limits(limits), origin: Origin::Shipped });
        }
    }
    Ok(found)
}

/// The plugin at `link`, and the link as it may be shown. Whoever can write there must not decide
/// what runs, so it needs a pin: after the link, or in its table, where it is checked with all pins.
fn download(
    link: &Path,
    config: &Config,
    remote: &Remote,
    cache: &Cache,
) -> anyhow::Result<(Plugin, PathBuf)> {
    let link = link.to_string_lossy();
    let (link, pin) = split_pin(&link)?;
    let file = remote.file(Path::new(link))?;
    let plugin = Plugin::from_bytes(&file.name, file.bytes, cache)?;
    match pin {
        Some(pin) => plugin.check_pin(&pin.0)?,
        None => ensure!(
            config.plugin.get(plugin.name()).is_some_and(|options| options.sha256.is_some()),
            "{}: a remote plugin needs a pin; add #sha256=HEX to the link, or `sha256` to [plugin.{}] \
             in sigsift.toml. `sigsift plugin inspect FILE` shows it for a copy that you trust",
            file.name,
            plugin.name()
        ),
    }
    Ok((plugin, file.name.into()))
}

/// The two parts of `LINK#sha256=HEX`.
pub fn split_pin(link: &str) -> anyhow::Result<(&str, Option<Sha256>)> {
    let Some((link, pin)) = link.rsplit_once("#sha256=") else { return Ok((link, None)) };
    Ok((link, Some(Sha256::try_from(pin.to_owned()).map_err(anyhow::Error::msg)?)))
}

pub fn origin_of<'a>(found: &'a [Found], name: &str) -> Option<&'a Origin> {
    found.iter().find(|found| found.plugin.name() == name).map(|found| &found.origin)
}

pub fn is_shipped(name: &str) -> bool {
    SHIPPED.iter().any(|shipped| shipped.name == name)
}

/// The file `path`, or the `.wasm` files in the folder `path` by name. Folders within it are not
/// searched, as a plugin's own folder keeps its compiler's output there.
fn files(path: &Path) -> anyhow::Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let list = || fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<io::Result<_>>();
    let mut files: Vec<PathBuf> =
        list().with_context(|| format!("cannot read {}", path.display()))?;
    files.retain(|file| {
        let name = file.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        name.ends_with(".wasm") && !name.starts_with('.')
    });
    ensure!(!files.is_empty(), "{} holds no plugin: no file in it ends in .wasm", path.display());
    files.sort();
    Ok(files)
}
