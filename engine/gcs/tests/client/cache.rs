use std::fs::{self, File};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, SystemTime};

use sigsift_gcs::testing::Server;
use sigsift_gcs::{Cache, Client, Object, Options, Usage};
use tempfile::TempDir;

use crate::{BUCKET, content, describe, put, read};

const BLOCK: u64 = 4096;

/// A server and a cache. Each client stands for another process.
pub struct Bench {
    pub server: Server,
    cache: Cache,
    warnings: Arc<Mutex<Vec<String>>>,
    _parent: TempDir,
}

impl Bench {
    pub fn new(capacity: u64) -> Bench {
        let parent = tempfile::tempdir().unwrap();
        let cache = Cache { folder: parent.path().join("downloads"), capacity };
        Bench { server: Server::start(), cache, warnings: Arc::default(), _parent: parent }
    }

    pub fn client(&self) -> Client {
        let warnings = self.warnings.clone();
        let warn = Arc::new(move |warning: &str| warnings.lock().unwrap().push(warning.into()));
        Client::new(Options { cache: Some(self.cache.clone()), warn, ..self.server.options() })
    }

    pub fn damage_entries(&self) {
        for entry in self.entries() {
            let mut bytes = fs::read(&entry).unwrap();
            // Notes are spared, so that it is the check of the content that is tested.
            bytes[0] ^= u8::from(bytes[0] != b'{');
            fs::write(entry, bytes).unwrap();
        }
    }

    fn entries(&self) -> Vec<PathBuf> {
        let paths = fs::read_dir(&self.cache.folder).unwrap().map(|entry| entry.unwrap().path());
        paths.filter(|path| path.file_name().unwrap().len() == 64).collect()
    }

    /// Whether a new client finds the object in the cache. Either way, the content must be right.
    fn hits(&self, object: &Object, expected: &[u8]) -> bool {
        let client = self.client();
        let download = client.fetch(BUCKET, object).unwrap();
        let cached = download.cached;
        assert!(read(download) == expected);
        assert_eq!(self.server.take_requests().is_empty(), cached);
        cached
    }

    fn objects(&self, count: usize) -> Vec<Object> {
        (0..count).map(|n| put(&self.server, &n.to_string(), b"log")).collect()
    }
}

#[test]
fn unused_client_creates_nothing() {
    let bench = Bench::new(BLOCK);
    drop(bench.client());
    assert_eq!(bench.cache.clear().unwrap(), Usage::default());
    assert!(!bench.cache.folder.exists());
}

#[test]
fn entry_serves_only_its_own_generation_bucket_and_endpoint() {
    let bench = Bench::new(1 << 20);
    let old = put(&bench.server, "log", b"old");
    assert!(!bench.client().is_cached(BUCKET, &old));
    assert_eq!([bench.hits(&old, b"old"), bench.hits(&old, b"old")], [false, true]);
    assert!(bench.client().is_cached(BUCKET, &old));
    assert!(!bench.client().is_cached("other", &old));
    let elsewhere = Options { cache: Some(bench.cache.clone()), ..Server::start().options() };
    assert!(!Client::new(elsewhere).is_cached(BUCKET, &old));
    assert!(!bench.hits(&put(&bench.server, "log", b"new"), b"new"));
}

#[test]
fn damaged_entry_is_fetched_again_whether_or_not_the_listing_has_its_checksum() {
    let bench = Bench::new(1 << 20);
    bench.server.set(|it| it.always_transcode = true);
    bench.server.put_gzip(BUCKET, "transcoded", b"stored bytes", b"log");
    let unsummed = Object { crc32c: None, ..put(&bench.server, "unsummed", b"log") };
    for object in [put(&bench.server, "a", b"log"), describe(&bench.server, "transcoded"), unsummed]
    {
        assert_eq!([(); 2].map(|()| bench.hits(&object, b"log")), [false, true]);
        assert!(bench.client().is_cached(BUCKET, &object));
        bench.damage_entries();
        assert_eq!([(); 2].map(|()| bench.hits(&object, b"log")), [false, true]);
    }
}

#[test]
fn entry_used_longest_ago_is_evicted_and_other_files_never() {
    let bench = Bench::new(3 * BLOCK);
    let objects = bench.objects(4);
    objects[..3].iter().for_each(|object| assert!(!bench.hits(object, b"log")));
    fs::write(bench.cache.folder.join("notes.txt"), "mine").unwrap();
    let yesterday = SystemTime::now() - Duration::from_secs(86_400);
    bench.entries().iter().for_each(|it| File::open(it).unwrap().set_modified(yesterday).unwrap());
    assert!(bench.hits(&objects[0], b"log") && bench.hits(&objects[2], b"log"));
    bench.hits(&objects[3], b"log");
    let kept = objects.iter().map(|object| bench.client().is_cached(BUCKET, object));
    assert_eq!(Vec::from_iter(kept), [true, false, true, true]);

    let open = bench.client().fetch(BUCKET, &objects[0]).unwrap();
    assert_eq!(bench.cache.clear().unwrap(), Usage { files: 3, bytes: 3 * BLOCK });
    assert!(bench.entries().is_empty() && bench.cache.folder.join("notes.txt").exists());
    assert_eq!(read(open), b"log");
}

#[test]
fn clients_that_share_a_cache_keep_it_within_its_size_together() {
    let bench = &Bench::new(20 * BLOCK);
    let objects = bench.objects(200);
    thread::scope(|scope| {
        for start in [0, 0, 50, 100] {
            let (client, share) = (bench.client(), &objects[start..]);
            scope.spawn(move || {
                for object in share {
                    assert_eq!(read(client.fetch(BUCKET, object).unwrap()), b"log");
                }
            });
        }
    });
    assert!((15..=20).contains(&bench.cache.usage().unwrap().files));
    assert_eq!(*bench.warnings.lock().unwrap(), [""; 0]);
}

#[test]
fn object_larger_than_the_cache_is_served_and_evicts_nothing() {
    let bench = Bench::new(2 * BLOCK);
    let (small, large) = (put(&bench.server, "s", b"log"), put(&bench.server, "l", &content(9000)));
    bench.hits(&small, b"log");
    assert_eq!([(); 2].map(|()| bench.hits(&large, &content(9000))), [false, false]);
    assert!(bench.hits(&small, b"log"));
    assert_eq!(fs::read_dir(bench.cache.folder.join("partial")).unwrap().count(), 0);
}

#[test]
fn partial_file_is_removed_unless_its_writer_lives() {
    let bench = Bench::new(1 << 20);
    let [dead, live] = ["dead", "live"].map(|name| bench.cache.folder.join("partial").join(name));
    fs::create_dir_all(dead.parent().unwrap()).unwrap();
    fs::write(&dead, "half").unwrap();
    let writer = File::create(&live).unwrap();
    writer.lock().unwrap();
    bench.hits(&bench.objects(1)[0], b"log");
    assert_eq!([dead.exists(), live.exists()], [false, true]);
}

#[test]
fn unusable_cache_gives_one_warning_and_the_same_bytes() {
    // A file in a folder's place stops even root, as permissions would not.
    for obstacle in ["downloads", "downloads/partial", "downloads/size/file"] {
        let bench = Bench::new(1 << 20);
        let obstacle = bench.cache.folder.with_file_name(obstacle);
        fs::create_dir_all(obstacle.parent().unwrap()).unwrap();
        fs::write(obstacle, "").unwrap();
        let client = bench.client();
        for object in bench.objects(3) {
            assert_eq!(read(client.fetch(BUCKET, &object).unwrap()), b"log");
        }
        let warnings = bench.warnings.lock().unwrap();
        assert!(matches!(&warnings[..], [one] if one.contains("not kept")), "{warnings:?}");
    }
}

#[cfg(unix)]
#[test]
fn cache_is_private_even_if_its_folder_was_not() {
    use std::os::unix::fs::PermissionsExt;

    let bench = Bench::new(1 << 20);
    fs::create_dir(&bench.cache.folder).unwrap();
    fs::set_permissions(&bench.cache.folder, PermissionsExt::from_mode(0o777)).unwrap();
    bench.hits(&bench.objects(1)[0], b"log");
    let mode = |path: &PathBuf| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    assert_eq!([&bench.cache.folder, &bench.entries()[0]].map(mode), [0o700, 0o600]);
}
