use std::num::NonZeroU32;
use std::thread;
use std::time::Duration;

use sigsift_gcs::testing::{Fault, Server};
use sigsift_gcs::{Client, Error, Object, Options};

use crate::{BUCKET, content, describe, put, read, sent};

fn impatient(server: &Server) -> Client {
    Client::new(Options { idle_timeout: Duration::from_secs(1), ..server.options() })
}

#[test]
fn each_kind_of_fault_is_retried_at_any_size() {
    let cases = Fault::ALL.into_iter().chain([408, 500].map(Fault::Status));
    thread::scope(|scope| {
        for (fault, size) in cases.flat_map(|fault| [1, 100_000].map(|size| (fault, size))) {
            scope.spawn(move || {
                let server = Server::start();
                let (object, client) = (put(&server, "log", &content(size)), impatient(&server));
                server.set(|it| it.next_faults = [fault].into());
                assert!(read(client.fetch(BUCKET, &object).unwrap()) == content(size), "{fault:?}");
                assert!(server.take_requests().len() >= 2, "{fault:?}");
            });
        }
    });
}

#[test]
fn empty_object_is_an_empty_file() {
    let server = Server::start();
    let object = put(&server, "log", b"");
    assert_eq!(read(Client::new(server.options()).fetch(BUCKET, &object).unwrap()), b"");
}

#[test]
fn cut_download_resumes_for_as_long_as_it_advances() {
    let server = Server::start();
    let (object, client) = (put(&server, "log", &content(1 << 16)), Client::new(server.options()));
    server.set(|it| it.next_faults = [Fault::Cut; 14].into());
    assert!(read(client.fetch(BUCKET, &object).unwrap()) == content(1 << 16));
    assert_eq!(sent(&server, "range")[..3], ["-", "bytes=32768-", "bytes=49152-"]);
}

#[test]
fn download_starts_again_if_the_range_is_ignored() {
    let server = Server::start();
    let object = put(&server, "log", &content(1000));
    server.set(|it| (it.next_faults, it.ignore_ranges) = ([Fault::Cut].into(), true));
    assert_eq!(read(Client::new(server.options()).fetch(BUCKET, &object).unwrap()), content(1000));
    assert_eq!(sent(&server, "range"), ["-", "bytes=500-"]);
}

#[test]
fn compressed_object_arrives_as_stored_and_resumes_in_chunks() {
    let server = Server::start();
    server.put_gzip(BUCKET, "log", &content(100_000), b"plain");
    let (object, client) = (describe(&server, "log"), Client::new(server.options()));
    server.set(|it| it.next_faults = [Fault::Cut].into());
    assert!(read(client.fetch(BUCKET, &object).unwrap()) == content(100_000));
    assert_eq!(sent(&server, "range"), ["-", "bytes=50000-"]);
}

#[test]
fn transcoded_download_is_neither_resumed_nor_held_to_the_checksum() {
    let server = Server::start();
    server.put_gzip(BUCKET, "log", b"stored", &content(1000));
    let (object, client) = (describe(&server, "log"), Client::new(server.options()));
    server.set(|it| (it.next_faults, it.always_transcode) = ([Fault::Cut].into(), true));
    assert_eq!(read(client.fetch(BUCKET, &object).unwrap()), content(1000));
    assert_eq!(sent(&server, "range"), ["-", "-"]);
}

#[test]
fn content_that_never_fits_the_listing_is_an_error_for_that_object_alone() {
    let server = Server::start();
    let (object, client) = (put(&server, "log", &content(1000)), Client::new(server.options()));
    let wrong_sum = Object { crc32c: Some(1), ..object.clone() };
    let too_long = Object { size: 10, crc32c: None, ..object.clone() };
    for listed in [&wrong_sum, &too_long, &wrong_sum] {
        assert!(matches!(client.fetch(BUCKET, listed), Err(Error::Corrupt)));
    }
    assert_eq!(read(client.fetch(BUCKET, &object).unwrap()), content(1000));
}

#[test]
fn replaced_or_deleted_object_is_never_passed_off_as_the_listed_one() {
    let server = Server::start();
    let (old, client) = (put(&server, "log", b"old"), Client::new(server.options()));
    let new = put(&server, "log", b"new");
    assert!(matches!(client.fetch(BUCKET, &old), Err(Error::Gone)));
    server.delete(BUCKET, "log");
    assert!(matches!(client.fetch(BUCKET, &new), Err(Error::Gone)));
    assert_eq!(server.take_requests().len(), 2);
}

#[test]
fn many_threads_get_the_right_bytes_while_one_request_in_five_fails() {
    let server = Server::start();
    let objects: Vec<_> = (0..500).map(|n| put(&server, &n.to_string(), &content(n * 9))).collect();
    server.set(|it| it.fail_one_in = 5);
    let client = &impatient(&server);
    thread::scope(|scope| {
        for share in objects.chunks(4) {
            scope.spawn(move || {
                for object in share {
                    let bytes = read(client.fetch(BUCKET, object).unwrap());
                    assert!(bytes == content(object.size as usize), "{}", object.name);
                }
            });
        }
    });
    let faults: Vec<_> = server.take_requests().iter().filter_map(|it| it.fault).collect();
    assert!(Fault::ALL.iter().all(|fault| faults.contains(fault)));
}

#[test]
fn outage_costs_the_back_off_only_a_few_times_and_ends_when_a_probe_succeeds() {
    let server = Server::start();
    let (object, client) = (put(&server, "log", b"log"), Client::new(server.options()));
    server.set(|it| it.next_faults = [Fault::Status(503); 10_000].into());
    for _ in 0..1000 {
        let message = client.fetch(BUCKET, &object).unwrap_err().to_string();
        assert!(message.contains("keeps failing (503 Service Unavailable)"), "{message}");
    }
    assert!((3 * 10..200).contains(&server.take_requests().len()));

    server.set(|it| it.next_faults.clear());
    thread::sleep(Duration::from_millis(100));
    assert_eq!(client.stat(BUCKET, "absent").unwrap(), None);
    assert_eq!(read(client.fetch(BUCKET, &object).unwrap()), b"log");
}

#[test]
fn endpoint_that_has_never_answered_gets_three_tries() {
    // Bound but not listening, so that it refuses, and no other test can take the port.
    let socket = socket2::Socket::new(socket2::Domain::IPV4, socket2::Type::STREAM, None).unwrap();
    socket.bind(&std::net::SocketAddr::from(([127, 0, 0, 1], 0)).into()).unwrap();
    let address = socket.local_addr().unwrap().as_socket().unwrap().to_string();
    let endpoint = Some(address.parse().unwrap());
    let idle_timeout = Duration::from_millis(400);
    let options = Options { endpoint, idle_timeout, ..Options::default() };
    let refused = Client::new(options.clone()).stat(BUCKET, "log").unwrap_err().to_string();
    assert!(refused.starts_with(&format!("cannot reach http://{address} (")), "{refused}");

    // It now takes connections and says nothing, so that the tries can be counted.
    socket.listen(16).and_then(|()| socket.set_nonblocking(true)).unwrap();
    Client::new(options).stat(BUCKET, "log").unwrap_err();
    assert_eq!(std::iter::from_fn(|| socket.accept().ok()).count(), 3);
}

#[test]
fn cancelling_ends_a_stall_and_a_back_off() {
    for fault in [Fault::Stall, Fault::Status(503)] {
        let server = Server::start();
        let object = put(&server, "log", b"log");
        server.set(|it| it.next_faults = [fault].into());
        let hour = Duration::from_secs(3600);
        let options = Options { idle_timeout: hour, retry_delay: hour, ..server.options() };
        let client = Client::new(options);
        thread::scope(|scope| {
            let fetch = scope.spawn(|| client.fetch(BUCKET, &object));
            while server.take_requests().is_empty() {
                thread::sleep(Duration::from_millis(20));
            }
            client.cancel();
            assert!(matches!(fetch.join().unwrap(), Err(Error::Cancelled)));
        });
        assert!(matches!(client.stat(BUCKET, "log"), Err(Error::Cancelled)));
        assert!(server.take_requests().is_empty());
    }
}

#[test]
fn requests_keep_to_the_budget() {
    let server = Server::start();
    server.put(BUCKET, "log", "log");
    let start = std::time::Instant::now();
    let requests_per_second = NonZeroU32::new(20).unwrap();
    let client = Client::new(Options { requests_per_second, ..server.options() });
    thread::scope(|scope| (0..11).for_each(|_| drop(scope.spawn(|| client.stat(BUCKET, "log")))));
    assert_eq!(server.take_requests().len(), 11);
    // A lower bound, which no slow machine can break.
    assert!(start.elapsed() >= Duration::from_millis(500));
}
