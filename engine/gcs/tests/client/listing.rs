use sigsift_gcs::testing::Server;
use sigsift_gcs::{Client, Endpoint, Error, Query};

use crate::{BUCKET, read};

fn bucket(names: &[&str]) -> (Server, Client) {
    let server = Server::start();
    names.iter().for_each(|name| server.put(BUCKET, name, name));
    let client = Client::new(server.options());
    (server, client)
}

fn names(client: &Client, query: Query) -> Vec<String> {
    let pages = client.list(BUCKET, query).map(Result::unwrap);
    pages.flat_map(|page| page.objects.into_iter().map(|it| it.name).chain(page.prefixes)).collect()
}

#[test]
fn listing_goes_on_past_empty_pages_and_pages_of_prefixes() {
    let (server, client) = bucket(&["j/1/a", "j/1/b", "j/2/a", "j/3/a/b", "j/latest", "k"]);
    server.set(|it| (it.page_size, it.empty_pages) = (Some(1), true));
    assert_eq!(names(&client, Query::children("j/")), ["j/1/", "j/2/", "j/3/", "j/latest"]);
    assert_eq!(client.pages_listed(), 8);
}

#[test]
fn pages_are_asked_for_only_when_needed() {
    let (server, client) = bucket(&["a", "b", "c"]);
    server.set(|it| it.page_size = Some(1));
    let mut pages = client.list(BUCKET, Query::default());
    assert_eq!(server.take_requests().len(), 0);
    pages.next().unwrap().unwrap();
    assert_eq!(server.take_requests().len(), 1);
}

#[test]
fn offsets_reach_the_server() {
    let (_server, client) = bucket(&["1/a.txt", "2/a.txt", "2/b.xml", "3/a.txt"]);
    let window =
        Query { start_offset: "2/a.txt".into(), end_offset: "3/a.txt".into(), ..Query::default() };
    assert_eq!(names(&client, window), ["2/a.txt", "2/b.xml"]);
}

#[test]
fn any_name_is_listed_described_and_fetched() {
    let odd = ["a//b", "../../up", "/root", "x/./y", "sp ace+%2F?alt=json#&", "tab\t\\", "日志/é"];
    let (_server, client) = bucket(&odd);
    for name in odd {
        let object = client.stat(BUCKET, name).unwrap().unwrap();
        let page = client.list(BUCKET, Query::under(name)).next().unwrap().unwrap();
        assert_eq!(page.objects, std::slice::from_ref(&object));
        assert_eq!(read(client.fetch(BUCKET, &object).unwrap()), name.as_bytes());
    }
}

#[test]
fn metadata_holds_the_standard_checksum() {
    let (_server, client) = bucket(&["123456789"]);
    let object = client.stat(BUCKET, "123456789").unwrap().unwrap();
    assert_eq!((object.size, object.crc32c), (9, Some(0xE306_9283)));
    assert_eq!(object.updated.unwrap().to_string(), "2025-01-01T00:00:00Z");
}

#[test]
fn missing_object_is_none_but_missing_bucket_is_an_error() {
    let (_server, client) = bucket(&["a"]);
    for name in ["b", "", ".", ".."] {
        assert_eq!(client.stat(BUCKET, name).unwrap(), None);
    }
    assert!(matches!(client.stat("typo", "a"), Err(Error::NoBucket { .. })));
    let pages: Vec<_> = client.list("typo", Query::default()).collect();
    assert!(matches!(pages[..], [Err(Error::NoBucket { .. })]));
}

#[test]
fn bucket_name_cannot_steer_the_request() {
    let (server, client) = bucket(&["a"]);
    for name in ["", "..", "ci/o/a?", "c i", "é"] {
        assert!(matches!(client.stat(name, "a"), Err(Error::BucketName(_))), "{name}");
    }
    assert!(server.take_requests().is_empty());
}

#[test]
fn endpoint_is_taken_as_people_write_it() {
    let plain: Endpoint = "http://localhost:4443".parse().unwrap();
    for text in ["localhost:4443", " localhost:4443/", "HTTP://LOCALHOST:4443/storage/v1/"] {
        assert_eq!(text.parse::<Endpoint>().unwrap(), plain);
    }
    for text in ["ftp://localhost", "localhost:port", "http://", "localhost?a"] {
        let message = text.parse::<Endpoint>().unwrap_err().to_string();
        assert!(message.starts_with("STORAGE_EMULATOR_HOST is"), "{message}");
    }
}

#[test]
fn page_past_the_limit_is_an_error() {
    let (_server, client) = bucket(&[&"a".repeat(17 << 20)]);
    let error = client.list(BUCKET, Query::default()).next().unwrap().unwrap_err();
    assert!(error.to_string().contains("over 16 MiB"), "{error}");
}
