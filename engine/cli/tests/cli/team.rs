//! A team's folder, with plugins and a cache of its own.

use std::ops::Deref;

use crate::support::{Folder, Output};

/// The probe plugin acts on the id of a signature, and these hit the lines that name them.
const SIGNATURES: [&str; 4] = ["label", "echo", "panic", "conclude"];

pub struct Team(Folder);

impl Team {
    /// With the signatures in `probe.toml`, and `log` in `a.log`.
    pub fn new(log: &str) -> Team {
        let team = Team(Folder::new());
        let tables = SIGNATURES.map(|id| format!("[[signature]]\nid = '{id}'\nliteral = '{id}'\n"));
        team.write("probe.toml", tables.concat()).write("a.log", log);
        team
    }

    /// Writes the probe's code with a manifest of another name, and `keys`.
    pub fn plugin(&self, file: &str, name: &str, keys: &str) -> Vec<u8> {
        let mut code = sigsift_plugins::PROBE.wasm.to_vec();
        let section = b"sigsift-manifest";
        let at = code.windows(section.len()).rposition(|bytes| bytes == section).unwrap();
        code[at] = b'_';
        let manifest = format!("name = '{name}'\nversion = '1'\nsettings.owner = '{name}'\n{keys}");
        let plugin = sigsift_host::pack(&code, &manifest).unwrap();
        self.write(file, &plugin);
        plugin
    }

    pub fn scan(&self, args: &str) -> Output {
        let mut command = self.command(&["scan"]);
        command.env("XDG_CACHE_HOME", self.path("cache")).env("HOME", self.path(""));
        command.args(args.split_whitespace()).output().unwrap().into()
    }
}

impl Deref for Team {
    type Target = Folder;

    fn deref(&self) -> &Folder {
        &self.0
    }
}
