pub use sigsift_host::testing::{MANIFEST, Module, store};
use sigsift_host::{Plugin, Session, Subscription};
use sigsift_model::{Hit, Run, SignatureId};

pub fn session(plugin: &Plugin) -> Session {
    let run = Run { id: "run-1".into(), ..Run::default() };
    let subscriptions =
        ["oom", "team/own"].map(|id| Subscription { id: id.into(), captures: vec![] });
    plugin.session(&run, subscriptions.into()).unwrap()
}

pub fn hit(line: u64) -> Hit<'static> {
    Hit {
        signature: SignatureId(0),
        path: "a.log",
        line,
        text: "killed",
        captures: &[],
        before: &[],
        after: &[],
        time: None,
        step: None,
        test: None,
    }
}

#[track_caller]
pub fn assert_says(message: impl ToString, start: &str, cause: &str) {
    let message = message.to_string();
    assert!(message.starts_with(start) && message.contains(cause), "{message}");
}
