//! A folder or a bucket, as files that are listed, read and added.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use sigsift_gcs::{Client, Object, Query};
use sigsift_input::{check_link, full_name};

use crate::Error;

/// Every name starts so, which keeps a scan from taking results for logs.
pub(crate) const PREFIX: &str = "sigsift-";

#[derive(Debug)]
pub(crate) enum Place {
    Folder(PathBuf),
    /// The prefix is empty, or ends in a slash.
    Bucket {
        client: Client,
        bucket: String,
        prefix: String,
    },
}

/// A file or a folder.
#[derive(Clone, Debug)]
pub(crate) struct Item {
    /// Its path within the place.
    pub path: String,
    object: Option<Object>,
}

impl Item {
    pub fn name(&self) -> &str {
        self.path.rsplit('/').next().unwrap_or_default()
    }

    /// Whether it was on its way to another name when a scan was killed, or still is.
    pub fn is_temporary(&self) -> bool {
        self.name().starts_with(PREFIX) && self.name().ends_with(".tmp")
    }
}

impl Place {
    pub fn new(
        name: &Path,
        storage: impl FnOnce() -> Result<sigsift_gcs::Options, sigsift_gcs::Error>,
    ) -> Result<Place, Error> {
        if !name.to_string_lossy().contains("://") {
            return Ok(Place::Folder(name.into()));
        }
        let (is_sound, name) = (check_link(name).is_ok(), full_name(name));
        let Some(rest) = name.strip_prefix("gs://").filter(|_| is_sound) else {
            return Err(Error::Scheme(name));
        };
        let rest = format!("{rest}/");
        let (bucket, prefix) = rest.split_once('/').expect("a slash was added");
        Ok(Place::Bucket {
            client: Client::new(storage()?),
            bucket: bucket.into(),
            prefix: prefix.into(),
        })
    }

    /// The full name of a path within it.
    pub fn show(&self, path: &str) -> String {
        let full = match self {
            Place::Folder(root) => root.join(path).display().to_string(),
            Place::Bucket { bucket, prefix, .. } => format!("gs://{bucket}/{prefix}{path}"),
        };
        full.strip_suffix('/').filter(|rest| !rest.is_empty()).unwrap_or(&full).into()
    }

    /// What is directly in a folder, by name. Its path is empty or ends in a slash.
    pub fn list(&self, folder: &str) -> Result<Vec<Item>, Error> {
        let mut items = Vec::new();
        match self {
            Place::Folder(root) => match fs::read_dir(root.join(folder)) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                entries => {
                    for entry in entries.map_err(|error| self.unread(folder, error))? {
                        let name = entry.map_err(|error| self.unread(folder, error))?.file_name();
                        let path = format!("{folder}{}", name.to_string_lossy());
                        items.push(Item { path, object: None });
                    }
                }
            },
            Place::Bucket { client, bucket, prefix } => {
                for page in client.list(bucket, Query::children(format!("{prefix}{folder}"))) {
                    let page = page.map_err(|error| self.unread(folder, error))?;
                    let files = page.objects.into_iter().map(|it| (it.name.clone(), Some(it)));
                    let folders = page.prefixes.into_iter().map(|name| (name, None));
                    for (name, object) in files.chain(folders) {
                        let path = name.strip_prefix(prefix).unwrap_or(&name);
                        // Some tools store an empty object to stand for a folder.
                        if path != folder {
                            items.push(Item { path: path.trim_end_matches('/').into(), object });
                        }
                    }
                }
            }
        }
        items.sort_by(|a, b| a.path.cmp(&b.path));
        items.dedup_by(|a, b| a.path == b.path);
        Ok(items)
    }

    pub fn open(&self, item: &Item) -> Result<File, Error> {
        let file = match (self, &item.object) {
            (Place::Folder(root), _) => File::open(root.join(&item.path)),
            (Place::Bucket { client, bucket, .. }, Some(object)) => {
                client.fetch(bucket, object).map(|it| it.file).map_err(io::Error::other)
            }
            (Place::Bucket { .. }, None) => Err(io::ErrorKind::IsADirectory.into()),
        };
        file.map_err(|error| self.unread(&item.path, error))
    }

    /// Adds a file, which appears whole or not at all, and is durable once this returns.
    pub fn add(&self, path: &str, bytes: &[u8]) -> Result<(), Error> {
        let added = match self {
            Place::Folder(root) => add_file(root, path, bytes),
            Place::Bucket { client, bucket, prefix } => {
                client.create(bucket, &format!("{prefix}{path}"), bytes).map_err(io::Error::other)
            }
        };
        added.map_err(|error| Error::Write { path: self.show(path), cause: error.to_string() })
    }

    fn unread(&self, path: &str, cause: impl ToString) -> Error {
        Error::Read { path: self.show(path), cause: cause.to_string() }
    }
}

fn add_file(root: &Path, path: &str, bytes: &[u8]) -> io::Result<()> {
    let target = std::path::absolute(root.join(path))?;
    let folder = target.parent().expect("a file is in a folder");
    let missing = folder.ancestors().take_while(|folder| !folder.exists()).count();
    fs::create_dir_all(folder)?;
    // At the top, where no query's wildcard finds it.
    let temporary = root.join(format!("{PREFIX}{:016x}.tmp", fastrand::u64(..)));
    let write = || {
        let mut file = File::create_new(&temporary)?;
        file.write_all(bytes)?;
        file.sync_all()?;
        fs::rename(&temporary, &target)
    };
    write().inspect_err(|_| drop(fs::remove_file(&temporary)))?;
    folder.ancestors().take(1 + missing).try_for_each(sync_folder)
}

fn sync_folder(folder: &Path) -> io::Result<()> {
    use io::ErrorKind::{InvalidInput, PermissionDenied, Unsupported};
    match File::open(folder).and_then(|folder| folder.sync_all()) {
        // Windows and some network file systems have no such call.
        Err(error) if matches!(error.kind(), InvalidInput | PermissionDenied | Unsupported) => {
            Ok(())
        }
        outcome => outcome,
    }
}
