//! `sigsift plugin`, where it leaves the path that the guide takes.

use std::fs;

use crate::support::{Folder, Output};

fn plugin(folder: &Folder, args: &str) -> Output {
    folder.command(&["plugin"]).args(args.split(' ')).output().unwrap().into()
}

#[test]
fn missing_toolchain_gets_the_command_that_installs_it() {
    let folder = Folder::new();
    for (language, install) in
        [("rust", "sh.rustup.rs"), ("python", "pip install"), ("js", "npm install")]
    {
        plugin(&folder, &format!("new {language} --lang {language}")).exits(0);
        let mut build = folder.command(&["plugin", "build", language]);
        build.env("PATH", folder.path("nothing"));
        Output::from(build.output().unwrap()).exits(2).tells(install);
    }
}

#[test]
fn missing_target_gets_the_command_that_installs_it() {
    let folder = Folder::new();
    plugin(&folder, "new a").exits(0);
    // With no dependencies, and a sysroot that is empty.
    folder.write("a/Cargo.toml", "package.name = 'a'\n[workspace]");
    let mut build = folder.command(&["plugin", "build", "a"]);
    build.env("CARGO_TARGET_DIR", folder.path("target"));
    build.env("CARGO_ENCODED_RUSTFLAGS", format!("--sysroot={}", folder.path("").display()));
    let output = Output::from(build.output().unwrap());
    output.exits(2).tells("install it with:\n\n    rustup target add wasm32");
}

#[test]
fn new_overwrites_nothing_and_refuses_a_bad_name() {
    let folder = Folder::new();
    plugin(&folder, "new a").exits(0);
    plugin(folder.write("a/plugin.toml", "mine"), "new a").exits(2).tells("a already exists");
    assert_eq!(fs::read_to_string(folder.path("a/plugin.toml")).unwrap(), "mine");
    plugin(&folder, "new a\"b").exits(2).tells("must be 1 to 100 letters");
    plugin(&folder, "build").exits(2).tells("there is no ./plugin.toml");
    plugin(&folder, "build a").exits(2).tells("plugin.toml: ");
}

/// A folder with the prebuilt probe, and these files in `cases`.
fn with_cases(files: &[(&str, &str)]) -> Folder {
    let folder = Folder::new();
    folder.write("probe.wasm", sigsift_plugins::PROBE.wasm);
    files.iter().for_each(|(name, text)| _ = folder.write(&format!("cases/{name}"), text));
    folder
}

const TEST: &str = "test --wasm probe.wasm";

#[test]
fn case_fails_until_its_result_is_accepted_and_then_survives_an_editor() {
    let folder = with_cases(&[("a.log", "fatal error: concurrent map writes\npanic: x\n")]);
    plugin(&folder, TEST).exits(1).prints("a (it had no expected result)");
    assert!(!folder.path("cases/a.expected").exists());
    plugin(&folder, &format!("{TEST} --accept")).exits(0).prints("1 accepted");
    let expected = fs::read_to_string(folder.path("cases/a.expected")).unwrap();
    assert!(expected.starts_with("hit a.log:"), "{expected}");
    folder.write("cases/a.expected", format!("\u{feff}{}\r\n", expected.replace('\n', " \r\n")));
    plugin(&folder, TEST).exits(0).prints("1 case passed");
}

#[test]
fn cases_that_would_test_nothing_are_not_passed() {
    for (files, status, words) in [
        (&[][..], 1, "no case found"),
        (&[("a.log", ""), ("b.expected", "")], 2, "b.expected belongs to no case"),
        (&[("a.log", ""), ("a.txt", "")], 2, "would both be the case a"),
        (&[("a.log", ""), ("a.settings.toml", "onwer = 'x'")], 2, "no setting \"onwer\""),
    ] {
        plugin(&with_cases(files), TEST).exits(status).tells(words);
    }
    let folder = with_cases(&[("a.log", ""), ("a.settings.toml", "owner = 1")]);
    plugin(&folder, TEST).exits(1).prints("+problem plugin probe: refuses");
}
