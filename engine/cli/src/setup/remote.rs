//! Signature files, plugins and `sigsift.toml` in a bucket or on the web.

use std::cell::OnceCell;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, ensure};
use flate2::bufread::MultiGzDecoder;
use sigsift_gcs::{Client, Query};

use crate::inputs;

const MAX_SIZE: u64 = 256 << 20;

/// Connects when it is first asked.
#[derive(Default)]
pub struct Remote(OnceCell<Client>);

pub struct Fetched {
    /// Its link, without any credential.
    pub name: String,
    pub bytes: Vec<u8>,
}

pub fn is_remote(path: &Path) -> bool {
    let scheme = path.to_str().and_then(|text| text.split_once("://"));
    scheme.is_some_and(|(scheme, _)| scheme.bytes().all(|byte| byte.is_ascii_alphanumeric()))
}

/// What `path` means in the file at `link`.
pub fn beside(link: &str, path: &Path) -> PathBuf {
    if path.is_absolute() {
        return path.into();
    }
    let (mut parts, path) = (Vec::from_iter(link.split('/')), path.to_string_lossy());
    for part in [".."].into_iter().chain(path.split('/')) {
        match part {
            // The scheme, an empty part and the host stay.
            ".." => parts.truncate((parts.len() - 1).max(3)),
            "." | "" => {}
            part => parts.push(part),
        }
    }
    parts.join("/").into()
}

impl Remote {
    pub fn file(&self, link: &Path) -> anyhow::Result<Fetched> {
        Ok(self.fetch(link, false)?.remove(0))
    }

    /// The file at `link` or, if that is a folder in a bucket, the signature files below it.
    pub fn signature_files(&self, link: &Path) -> anyhow::Result<Vec<Fetched>> {
        self.fetch(link, true)
    }

    fn fetch(&self, link: &Path, may_be_folder: bool) -> anyhow::Result<Vec<Fetched>> {
        let name = sigsift_input::full_name(link);
        let fetch = || match name.strip_prefix("gs://") {
            Some(rest) => self.objects(rest, may_be_folder),
            None => Ok(vec![read(
                name.clone(),
                self.client()?.fetch_url(&link.to_string_lossy())?.file,
            )?]),
        };
        fetch().with_context(|| format!("cannot read {name}"))
    }

    fn objects(&self, name: &str, may_be_folder: bool) -> anyhow::Result<Vec<Fetched>> {
        let (client, (bucket, path)) = (self.client()?, name.split_once('/').unwrap_or((name, "")));
        let mut objects = Vec::from_iter(client.stat(bucket, path)?);
        if objects.is_empty() && may_be_folder {
            let prefix = if path.is_empty() { String::new() } else { format!("{path}/") };
            for page in client.list(bucket, Query::under(&prefix)) {
                objects.extend(page?.objects.into_iter().filter(|object| {
                    let name = object.name.strip_prefix(&prefix).unwrap_or_default();
                    sigsift_signatures::is_signature_file(name.as_ref())
                        && !name.split('/').any(|part| part.starts_with('.'))
                }));
            }
            // As a local folder is walked, since the order breaks ties.
            objects.sort_by(|a, b| a.name.split('/').cmp(b.name.split('/')));
        }
        ensure!(!objects.is_empty(), "the bucket has no such file");
        let fetch = |it: sigsift_gcs::Object| {
            read(format!("gs://{bucket}/{}", it.name), client.fetch(bucket, &it)?.file)
        };
        objects.into_iter().map(fetch).collect()
    }

    fn client(&self) -> anyhow::Result<&Client> {
        let options = inputs::storage()?;
        Ok(self.0.get_or_init(|| Client::new(options)))
    }
}

impl Fetched {
    pub fn text(&self) -> anyhow::Result<&str> {
        let text = str::from_utf8(&self.bytes).ok().filter(|text| !text.contains('\0'));
        text.ok_or_else(|| anyhow!("{} is not UTF-8 text; save it as UTF-8", self.name))
    }
}

/// An object that was uploaded with `Content-Encoding: gzip` arrives as it is stored.
fn read(name: String, file: File) -> anyhow::Result<Fetched> {
    let (mut file, mut bytes) = (BufReader::new(file), Vec::new());
    let plain: Box<dyn Read> = match file.fill_buf()? {
        [0x1f, 0x8b, ..] => Box::new(MultiGzDecoder::new(file)),
        _ => Box::new(file),
    };
    let size = plain.take(MAX_SIZE + 1).read_to_end(&mut bytes)? as u64;
    ensure!(size <= MAX_SIZE, "{name} passes the limit of {} MiB", MAX_SIZE >> 20);
    Ok(Fetched { name, bytes })
}
