use std::sync::Arc;

use sigsift_gcs::testing::{Fault, Kind, Server};
use sigsift_gcs::{Client, Error, Options};

use crate::{BUCKET, content, describe, put, read};

#[test]
fn upload_outlives_a_refusal_to_serve_and_a_lost_reply() {
    let server = Server::start();
    put(&server, "other", b"");
    let client = Client::new(server.options());
    for fault in [Fault::Status(503), Fault::Reset, Fault::Cut] {
        let name = format!("a b/é?{fault:?}");
        server.set(|it| it.next_faults.push_back(fault));
        client.create(BUCKET, &name, &content(100_000)).unwrap();
        assert_eq!(server.take_requests().iter().filter(|it| it.kind == Kind::Write).count(), 2);
        assert_eq!(
            read(client.fetch(BUCKET, &describe(&server, &name)).unwrap()),
            content(100_000)
        );
    }
}

#[test]
fn upload_never_replaces_an_object() {
    let server = Server::start();
    let old = put(&server, "taken", b"old");
    let outcome = Client::new(server.options()).create(BUCKET, "taken", b"new");
    assert!(matches!(outcome, Err(Error::Exists)), "{outcome:?}");
    assert_eq!(describe(&server, "taken"), old);
}

#[test]
fn upload_turns_to_credentials_and_names_the_role_that_they_lack() {
    let server = Server::start();
    put(&server, "other", b"");
    server.set(|it| it.token = Some("secret".into()));
    let tokens = Arc::new(|| Ok("secret".to_owned()));
    let client = Client::new(Options { tokens: Some(tokens), ..server.options() });
    client.create(BUCKET, "first", b"1").unwrap();
    server.set(|it| it.read_only = true);
    let error = client.create(BUCKET, "second", b"2").unwrap_err();
    assert!(error.to_string().contains("roles/storage.objectCreator"), "{error}");
}
