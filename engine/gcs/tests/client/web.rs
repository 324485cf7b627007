use sigsift_gcs::testing::{Fault, Server};
use sigsift_gcs::{Client, redact};

use crate::cache::Bench;
use crate::{BUCKET, content, read, sent};

#[test]
fn file_is_revalidated_and_fetched_again_only_when_it_has_changed() {
    let bench = Bench::new(1 << 20);
    let link = bench.server.link(BUCKET, "a b.log");
    let fetch = || bench.client().fetch_url(&link).map(|got| (got.cached, read(got))).unwrap();
    bench.server.put(BUCKET, "a b.log", "old");
    assert_eq!([fetch(), fetch()], [(false, b"old".into()), (true, b"old".into())]);
    bench.server.put(BUCKET, "a b.log", "new");
    assert_eq!([fetch(), fetch()], [(false, b"new".into()), (true, b"new".into())]);
    bench.damage_entries();
    assert_eq!(fetch(), (false, b"new".into()));
}

#[test]
fn cut_file_resumes_on_condition_that_it_is_unchanged() {
    let server = Server::start();
    server.put(BUCKET, "log", content(1000));
    server.set(|it| it.next_faults = [Fault::Cut, Fault::Status(503)].into());
    let client = Client::new(server.options());
    assert_eq!(read(client.fetch_url(&server.link(BUCKET, "log")).unwrap()), content(1000));
    assert_eq!(sent(&server, "if-range"), ["-", "\"1\"", "\"1\""]);
}

#[test]
fn file_with_a_weak_tag_starts_again() {
    let server = Server::start();
    server.put_gzip(BUCKET, "log", b"stored", &content(1000));
    server.set(|it| it.next_faults = [Fault::Cut].into());
    let download = Client::new(server.options()).fetch_url(&server.link(BUCKET, "log"));
    assert_eq!(read(download.unwrap()), content(1000));
    assert_eq!(sent(&server, "range"), ["-", "-"]);
}

#[test]
fn password_in_a_link_goes_to_its_own_server_alone() {
    let (first, second) = (Server::start(), Server::start());
    second.put(BUCKET, "log", "log");
    first.set(|it| it.redirect_to = Some(second.endpoint()));
    let link = first.link(BUCKET, "log").replace("://", "://me:pw@");
    assert_eq!(read(Client::new(first.options()).fetch_url(&link).unwrap()), b"log");
    assert_eq!(sent(&first, "authorization"), ["Basic bWU6cHc="]);
    assert_eq!(sent(&second, "authorization"), ["-"]);
}

#[test]
fn secrets_in_a_link_stay_out_of_messages() {
    let server = Server::start();
    let client = Client::new(server.options());
    let link = server.link(BUCKET, "log").replace("://", "://SECRET:SECRET@") + "?sig=SECRET";
    let fails = |link: &str, words: &str| {
        let error = client.fetch_url(link).unwrap_err();
        let told = format!("{error} {error:?}");
        assert!(told.contains(words) && !told.contains("SECRET"), "{told}");
    };
    fails(&link, "/ci/log answered 404 Not Found");
    fails(&link.replace("http", "ftp"), "neither https nor http");
    server.set(|it| it.next_faults = [Fault::Reset; 10].into());
    fails(&link, "keeps failing");
    server.set(|it| it.redirect_to = Some(server.endpoint()));
    fails(&link, "redirects more than");

    assert_eq!(redact("https://me:SEC/RET@example.com/a?SECRET"), "https://example.com/a");
    assert_eq!(redact("https://me:SEC#RET@example.com/a"), "https://...");
}
