//! Runs the shell blocks of the README and of every page of the manual, as a reader would.
//!
//! A block must succeed with no warning, and print what the page shows: in the block itself after
//! `$`, or in a `text` or `diff` block that comes next. A `diff` stands for status 1.

use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::process::Command;
use std::{env, fs, thread};

use regex::Regex;
use sigsift_gcs::testing::Server;

use crate::support::{Folder, Output, corpus};

/// The programs that do nothing here, and why. The rest of their blocks still runs.
const NOT_RUN: [(&str, &str); 8] = [
    ("bq", "needs Google's service"),
    ("cargo", "builds the binary under test"),
    ("docker", "needs a daemon and a registry"),
    ("gcloud", "needs Google's service"),
    ("git", "needs the reader's repository"),
    ("kubectl", "needs a cluster, as `make test-cluster` has"),
    ("make", "runs these tests, or the benchmarks"),
    ("retry", "is the reader's own"),
];

/// The only other programs that a block finds, so that none reaches the network.
const TOOLS: [&str; 7] = ["bash", "cat", "cp", "date", "gzip", "mv", "tar"];

/// Blocks in any other language are taken for commands.
const NOT_SHELL: [&str; 10] =
    ["csv", "diff", "js", "json", "python", "rust", "sql", "text", "toml", "yaml"];

/// What the demo has in place of a reader's own names and times.
const STAND_INS: [(&str, &str); 7] = [
    ("JOB/BUILD", "periodic-e2e-aws-upgrade/1900276929131446272"),
    (r"\bRUN\b", "corpus/demo/logs/periodic-e2e-aws-upgrade/1900276929131446272"),
    (r#""\$ARTIFACTS""#, "corpus/demo/pr-logs/pull/example_shop/317/pull-e2e-aws/*"),
    ("my-job", "periodic-e2e-gcp"),
    ("nightly-4.22-e2e-aws", "e2e-aws"),
    (r"--since \d+[dh]\b", "--since 2025-03-01"),
    (r"\.\./base/team", "corpus/signatures"),
];

/// Makes the files that a page takes for granted.
fn given(page: &str) -> &'static str {
    match page {
        "docs/check.md" => "cp -r corpus/signatures signatures",
        "docs/clusters.md" => "sigsift scan gs://ci/logs --job gcp -o gs://team/results",
        "docs/imports.md" => {
            "cp -r corpus/demo/logs logs
             echo \"rule = [{ name = 'Refused', pattern = 'refused' }]\" > ruleset.toml"
        }
        "docs/plugins.md" => "cp -r corpus/demo/logs logs",
        "docs/prow.md" => "cp -r corpus/demo copy-of-a-bucket",
        "docs/workbench.md" => "cp -r corpus/demo/pr-logs sample",
        _ => "",
    }
}

/// It needs Rust's toolchain and an edit between two blocks, so it has a test of its own.
const PLUGIN_GUIDE: &str = "docs/writing-plugins.md";

struct Block {
    language: String,
    text: String,
}

fn blocks(page: &str) -> Vec<Block> {
    let text = fs::read_to_string(corpus(&format!("../{page}"))).unwrap();
    let block = |fenced: &str| {
        let (language, text) = fenced.split_once('\n').unwrap();
        Block { language: language.into(), text: text.into() }
    };
    text.split("```").skip(1).step_by(2).map(block).collect()
}

impl Block {
    /// Its commands and the output that it shows, if it is for a shell.
    fn commands(&self) -> Option<(String, String)> {
        if NOT_SHELL.contains(&self.language.as_str()) {
            return None;
        }
        if self.text.starts_with("$ ") {
            let lines = || self.text.split_inclusive('\n');
            let typed = lines().filter_map(|line| line.strip_prefix("$ ")).collect();
            return Some((typed, lines().filter(|line| !line.starts_with("$ ")).collect()));
        }
        let is_shell =
            !self.language.is_empty() || self.text.lines().any(|it| it.starts_with("sigsift "));
        is_shell.then(|| (self.text.clone(), String::new()))
    }
}

/// A copy of `corpus`, and buckets that hold the demo.
struct Reader {
    folder: Folder,
    server: Server,
    /// Whether the programs on the tests' own `PATH` are found.
    has_toolchain: bool,
}

impl Reader {
    fn new() -> Reader {
        let (folder, server) = (Folder::new(), Server::start());
        for bucket in ["ci", "my-bucket", "test-platform-results"] {
            server.put_folder(bucket, corpus("demo"));
        }
        server.put("builds", "7/console.log", "no space left on device\n");
        server.put("team", "README", "");
        fs::create_dir(folder.path("bin")).unwrap();
        symlink(env!("CARGO_BIN_EXE_sigsift"), folder.path("bin/sigsift")).unwrap();
        for tool in TOOLS {
            let found = own_path().into_iter().map(|it| it.join(tool)).find(|it| it.exists());
            symlink(found.expect(tool), folder.path("bin").join(tool)).unwrap();
        }
        folder.write("team.wasm", sigsift_plugins::PROBE.wasm).write(".cwd", ".");
        let reader = Reader { folder, server, has_toolchain: false };
        reader.shell(&format!("cp -r '{}' corpus", corpus(""))).exits(0);
        reader
    }

    /// Runs `script` in the folder in which the last one ended.
    fn shell(&self, script: &str) -> Output {
        let mut path = vec![self.folder.path("bin")];
        let mut prelude = String::from(r#"cd "$(<.cwd)"; trap 'pwd > "$HERE/.cwd"' EXIT"#);
        if self.has_toolchain {
            path.extend(own_path());
        } else {
            prelude.extend(NOT_RUN.map(|(name, _)| format!("\n{name}() {{ cat > /dev/null; }}")));
        }
        // A script that looks at a status is judged by its last.
        let options = if script.contains("$?") { "-c" } else { "-ec" };
        let mut shell = Command::new(self.folder.path("bin/bash"));
        shell.args(["-o", "pipefail", options, &format!("{prelude}\n{script}")]);
        shell.env("PATH", env::join_paths(path).unwrap()).env("HERE", self.folder.path(""));
        self.folder.set_up(&mut shell).env("STORAGE_EMULATOR_HOST", self.server.endpoint());
        shell.env("SIGSIFT_CACHE_SIZE", "0");
        if script.contains("sigsift cache") {
            shell.env("XDG_CACHE_HOME", self.folder.path("cache"));
        }
        shell.output().unwrap().into()
    }

    /// Runs the page's commands, and gives each other block to `read` in its turn.
    fn follow(&self, page: &str, blocks: &[Block], mut read: impl FnMut(&Block)) {
        let endpoint = self.server.endpoint();
        for (at, block) in blocks.iter().enumerate() {
            let Some((mut script, mut shown)) = block.commands() else {
                read(block);
                continue;
            };
            for (name, stand_in) in STAND_INS.into_iter().chain([(r"https?://[^/\s]+", &*endpoint)])
            {
                script = Regex::new(name).unwrap().replace_all(&script, stand_in).into();
            }
            let next = blocks.get(at + 1).filter(|it| matches!(&*it.language, "text" | "diff"));
            shown.extend(next.map(|next| next.text.as_str()));
            let Output { status, stdout, stderr } = self.shell(&script);
            let expected = next.is_some_and(|next| next.language == "diff").into();
            assert!(
                status == Some(expected)
                    && !["warning: ", "command not found"].iter().any(|it| stderr.contains(it))
                    && shown.split("...\n").all(|part| stdout.contains(part)),
                "{page}:\n{script}\nshould print:\n{shown}\nand gave {status:?}:\n{stdout}{stderr}"
            );
        }
    }
}

fn own_path() -> Vec<PathBuf> {
    env::split_paths(&env::var_os("PATH").unwrap()).collect()
}

#[test]
fn commands_of_every_page_work_and_print_what_it_shows() {
    let names = fs::read_dir(corpus("../docs")).unwrap().map(|entry| entry.unwrap().file_name());
    let pages = names.map(|name| format!("docs/{}", name.display())).chain(["README.md".into()]);
    let pages = pages.filter(|page| page.ends_with(".md") && page != PLUGIN_GUIDE);
    let pages =
        Vec::from_iter(pages.filter(|it| blocks(it).iter().any(|b| b.commands().is_some())));
    assert!(pages.len() > 10, "{pages:?}");
    thread::scope(|scope| {
        for page in &pages {
            scope.spawn(move || {
                let reader = Reader::new();
                reader.shell(given(page)).exits(0);
                reader.follow(page, &blocks(page), |_| {});
            });
        }
    });
}

#[test]
#[should_panic = "ls: command not found"]
fn program_that_is_not_listed_fails_its_block() {
    let block = Block { language: "sh".into(), text: "ls && date\nsigsift --version".into() };
    Reader::new().follow("a page", &[block], |_| {});
}

#[test]
fn plugin_guide_leads_from_new_to_a_labelled_scan() {
    let reader = Reader { has_toolchain: true, ..Reader::new() };
    let read = |file: &str| fs::read_to_string(reader.folder.path(file)).unwrap();
    let mut has_seen_template = false;
    reader.follow(PLUGIN_GUIDE, &blocks(PLUGIN_GUIDE), |Block { language, text }| {
        match language.as_str() {
            "rust" if !has_seen_template => {
                assert!(read("retries/src/lib.rs").contains(text), "the template differs");
                has_seen_template = true;
            }
            "rust" => {
                let opening = "-> Option<Opinion> {\n";
                let edited =
                    read("retries/src/lib.rs").replace(opening, &format!("{opening}{text}"));
                reader.folder.write("retries/src/lib.rs", edited);
            }
            "python" => {
                reader.folder.run(&["plugin", "new", "other", "--lang", "python"]).exits(0);
                assert!(read("other/plugin.py").contains(text), "the template differs");
            }
            _ => {}
        }
    });
    reader.shell("sigsift plugin test").exits(0).prints("1 case passed");

    let wasm = reader.folder.path("retries/retries.wasm");
    let built = sigsift_host::Plugin::from_file(&wasm, &sigsift_host::Cache::disabled());
    let hash = built.unwrap().sha256().to_owned();
    let rows = format!("@0.1.0\nsha256       {hash}\nsignatures   retries/retry\n");
    reader.shell("sigsift plugin inspect retries.wasm").exits(0).prints(&rows);

    reader.folder.write("retries/src/lib.rs", "nonsense");
    reader.shell("sigsift plugin test").exits(2).tells("src/lib.rs:1:1");
}
