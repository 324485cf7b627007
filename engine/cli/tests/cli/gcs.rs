//! Scans of buckets, on servers that each test starts.

use std::fs;
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::Duration;

use serde_json::Value;
use sigsift_gcs::testing::{Fault, Kind, Server};

use crate::formats::pack::gzip;
use crate::support::{Folder, Output};

const RUNS: usize = 24;

/// A folder whose `buckets/ci` holds Prow runs, with plain and gzipped logs.
fn local_copy() -> Folder {
    let folder = Folder::new();
    for n in 0..RUNS {
        let place = ["logs/nightly", "logs/e2e", "pr-logs/pull/org_repo/7/unit"][n % 3];
        let write = |name: &str, content: &[u8]| {
            folder.write(&format!("buckets/ci/{place}/{}/{name}", 100 + n), content);
        };
        let result = if n % 4 == 0 { "SUCCESS" } else { "FAILURE" };
        write("started.json", format!(r#"{{"timestamp": {}}}"#, 1_700_000_000 + n).as_bytes());
        write("finished.json", format!(r#"{{"result": "{result}"}}"#).as_bytes());
        write("build-log.txt", &log(n));
        write("artifacts/e2e/gather/journal", &gzip(&log(n + 100)));
        write("artifacts/e2e/gather/pod + é #1.log", &log(n + 200));
        write("artifacts/empty.log", b"");
    }
    folder
}

/// Every line is a hit, and like no other, so that any wrong byte shows in the results.
fn log(n: usize) -> Vec<u8> {
    (0..40).flat_map(|line| format!("error {n} on line {line}\n").into_bytes()).collect()
}

/// Serves the local copy, with one log under `Content-Encoding: gzip`.
fn serve(folder: &Folder) -> Server {
    let server = Server::start();
    server.put_folder("ci", folder.path("buckets/ci"));
    let name = "logs/e2e/101/build-log.txt";
    let plain = fs::read(folder.path("buckets/ci").join(name)).unwrap();
    server.put_gzip("ci", name, &gzip(&plain), &plain);
    server
}

fn command(folder: &Folder, endpoint: &str, args: &[&str]) -> Command {
    let mut command = folder.command(args);
    command.env("STORAGE_EMULATOR_HOST", endpoint).env("SIGSIFT_RETRY_DELAY", "1ms");
    command.env("XDG_CACHE_HOME", folder.path("cache")).env("HOME", folder.path("home"));
    command
}

fn scanner(folder: &Folder, endpoint: &str, input: &str) -> Command {
    command(folder, endpoint, &["scan", "--format=jsonl", "-e", r"error \d+", input])
}

fn run(command: &mut Command) -> Output {
    command.output().unwrap().into()
}

fn downloads(server: &Server) -> usize {
    server.take_requests().iter().filter(|request| request.kind == Kind::Read).count()
}

/// Every record of a complete scan, without what says where the bucket is.
fn results(output: Output, bucket: &str) -> Vec<Value> {
    fn drop_links(value: &mut Value) {
        match value {
            Value::Object(fields) => {
                fields.remove("url");
                fields.values_mut().for_each(drop_links);
            }
            Value::Array(items) => items.iter_mut().for_each(drop_links),
            _ => {}
        }
    }
    let output = output.exits(0);
    assert_eq!(output.records("run").len(), RUNS);
    assert_eq!(output.records("hit").len(), RUNS * 3 * 40);
    let text = output.stdout.replace(bucket, "");
    let mut records = text.lines().map(|line| line.parse::<Value>().unwrap()).collect::<Vec<_>>();
    records.iter_mut().for_each(drop_links);
    records
}

#[track_caller]
fn assert_equals_local_copy(folder: &Folder, endpoint: &str, output: Output) {
    let copy = folder.path("buckets/ci").canonicalize().unwrap().display().to_string();
    let local = results(run(&mut scanner(folder, endpoint, &copy)), &copy);
    let remote = results(output, "gs://ci");
    local.iter().zip(&remote).for_each(|(local, remote)| assert_eq!(local, remote));
    assert_eq!(local.len(), remote.len());
}

#[test]
fn results_equal_the_local_copy_while_one_request_in_five_fails() {
    let folder = local_copy();
    let server = serve(&folder);
    server.set(|it| (it.fail_one_in, it.page_size, it.empty_pages) = (5, Some(7), true));
    let mut scan = scanner(&folder, &server.endpoint(), "gs://ci");
    assert_equals_local_copy(
        &folder,
        &server.endpoint(),
        run(scan.env("SIGSIFT_IDLE_TIMEOUT", "1s")),
    );
    let faults: Vec<_> = server.take_requests().iter().filter_map(|it| it.fault).collect();
    assert!(Fault::ALL.iter().all(|fault| faults.contains(fault)), "only {faults:?}");
}

#[test]
fn results_equal_the_local_copy_when_the_service_inflates() {
    let folder = local_copy();
    let server = serve(&folder);
    server.set(|it| it.always_transcode = true);
    let output = run(&mut scanner(&folder, &server.endpoint(), "gs://ci"));
    assert_equals_local_copy(&folder, &server.endpoint(), output);
}

/// A process that does not outlive its test.
struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).unwrap();
    }
}

#[test]
fn results_equal_the_local_copy_through_fake_gcs_server() {
    let folder = local_copy();
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let (endpoint, port) = (address.to_string(), address.port().to_string());
    let emulator = Command::new("fake-gcs-server")
        .args(["-scheme", "http", "-host", "127.0.0.1", "-port", &port, "-public-host", &endpoint])
        .args(["-backend", "memory", "-log-level", "error", "-data"])
        .arg(folder.path("buckets"))
        .spawn();
    let mut emulator = Process(emulator.expect("fake-gcs-server is not on PATH: run `make test`"));
    while TcpStream::connect(address).is_err() {
        assert_eq!(emulator.0.try_wait().unwrap(), None, "fake-gcs-server has stopped");
        thread::sleep(Duration::from_millis(20));
    }
    assert_equals_local_copy(&folder, &endpoint, run(&mut scanner(&folder, &endpoint, "gs://ci")));
    run(&mut scanner(&folder, &endpoint, "gs://typo")).exits(2).tells("gs://typo does not exist");
}

#[test]
fn repeated_scan_downloads_only_what_has_changed() {
    let folder = local_copy();
    let server = serve(&folder);
    let scan = || run(&mut scanner(&folder, &server.endpoint(), "gs://ci")).exits(0).stdout;
    let first = scan();
    assert!(downloads(&server) >= 5 * RUNS);
    assert_eq!(scan(), first);
    assert_eq!(downloads(&server), 0);

    server.put("ci", "logs/e2e/101/build-log.txt", "all is well\n");
    assert_ne!(scan(), first);
    assert_eq!(downloads(&server), 1);
}

#[test]
fn killed_and_simultaneous_scans_leave_a_sound_cache_within_its_size() {
    let folder = local_copy();
    let server = serve(&folder);
    let start = || {
        let mut scan = scanner(&folder, &server.endpoint(), "gs://ci");
        scan.env("SIGSIFT_CACHE_SIZE", "200KiB").stdout(Stdio::piped()).spawn().unwrap()
    };
    let partial =
        || fs::read_dir(folder.path("cache/sigsift/downloads/partial")).map(Iterator::count);
    server.set(|it| it.latency = Duration::from_millis(200));
    while partial().unwrap_or(0) == 0 {
        let mut doomed = Process(start());
        while partial().unwrap_or(0) == 0 {
            assert_eq!(doomed.0.try_wait().unwrap(), None, "it ended with no download under way");
            thread::sleep(Duration::from_millis(5));
        }
    }
    server.set(|it| it.latency = Duration::ZERO);
    thread::scope(|scope| {
        for scan in [start(), start()] {
            let output = || scan.wait_with_output().unwrap().into();
            scope.spawn(|| assert_equals_local_copy(&folder, &server.endpoint(), output()));
        }
    });
    assert_eq!(partial().unwrap(), 0);
    let cache = sigsift_gcs::Cache { folder: folder.path("cache/sigsift/downloads"), capacity: 0 };
    assert!((1..=200 << 10).contains(&cache.usage().unwrap().bytes));
}

#[test]
fn unusable_cache_gives_one_warning_and_the_same_results() {
    let folder = local_copy();
    let server = serve(&folder);
    folder.write("cache/sigsift/downloads", "a file in its place");
    let output = run(&mut scanner(&folder, &server.endpoint(), "gs://ci"));
    assert_eq!(output.stderr.matches("downloads are not kept").count(), 1, "{}", output.stderr);
    assert_equals_local_copy(&folder, &server.endpoint(), output);
}

#[test]
fn missing_bucket_refusal_and_unreachable_endpoint_are_told_in_words() {
    let (folder, server) = (Folder::new(), Server::start());
    server.put("ci", "a.log", "error\n");
    let scan = |endpoint: &str, input| run(&mut scanner(&folder, endpoint, input)).exits(2);
    scan(&server.endpoint(), "gs://typo/logs").tells("gs://typo does not exist; check");
    server.set(|it| it.token = Some("token".into()));
    scan(&server.endpoint(), "gs://ci").tells("refuses anonymous access to gs://ci");
    server.set(|it| it.requester_pays = true);
    scan(&server.endpoint(), "gs://ci").tells("SIGSIFT_BILLING_PROJECT");

    // The near end of a connection: a port that is this test's, and on which nothing listens.
    let connection = TcpStream::connect(server.endpoint().trim_start_matches("http://")).unwrap();
    let closed = connection.local_addr().unwrap().to_string();
    scan(&closed, "gs://ci").tells(&format!("cannot reach http://{closed}"));
}

#[test]
fn bad_setting_is_named() {
    let (folder, server) = (Folder::new(), Server::start());
    for (name, value) in [
        ("SIGSIFT_CACHE_SIZE", "lots"),
        ("SIGSIFT_REQUESTS_PER_SECOND", "0"),
        ("SIGSIFT_IDLE_TIMEOUT", "30"),
        ("SIGSIFT_RETRY_DELAY", "-1s"),
    ] {
        let output = run(scanner(&folder, &server.endpoint(), "gs://ci").env(name, value));
        output.exits(2).tells(&format!("{name} is {value:?}, but must be"));
    }
}

#[test]
fn signed_link_is_scanned_and_its_secrets_are_not_shown() {
    let (folder, server) = (Folder::new(), Server::start());
    server.put("ci", "a.log", gzip(&log(0)));
    for (name, found) in [("a.log", true), ("absent.log", false)] {
        let link = server.link("ci", name).replace("://", "://me:SECRET@") + "?sig=SECRET";
        let output = run(&mut scanner(&folder, &server.endpoint(), &link));
        assert_eq!([output.status == Some(0), output.stdout.contains("error 0")], [found; 2]);
        let shown = output.stdout + &output.stderr;
        assert!(shown.contains(name) && !shown.contains("SECRET"), "{shown}");
    }
}

#[test]
fn cache_command_shows_and_clears_downloads_and_compiled_plugins() {
    let (folder, server) = (Folder::new(), Server::start());
    server.put("ci", "a.log", "error\n");
    let sigsift =
        |args: &[&str]| run(&mut command(&folder, &server.endpoint(), args)).exits(0).stdout;
    let empty = sigsift(&["cache"]);
    assert!(empty.starts_with("downloads  0 files, 0 B of 10.0 GiB, in "), "{empty}");
    assert!(empty.contains("\nplugins    0 files"), "{empty}");

    folder.write("cache/sigsift/plugins/compiled.code", "code");
    sigsift(&["scan", "-e", "error", "gs://ci"]);
    let shown = sigsift(&["cache", "show"]);
    assert!(shown.contains("1 file, 4.0 KiB of") && shown.contains("1 file, 4 B, in"), "{shown}");
    assert_eq!(sigsift(&["cache", "clear"]).matches("removed 1 file,").count(), 2);
    assert_eq!(sigsift(&["cache"]), empty);
}
