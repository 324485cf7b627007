//! Collects the sources of a set.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::files::{self, Format};
use crate::loader::Loader;
use crate::source::Source;
use crate::{SignatureSet, lint, list, table};

/// Collects signatures in the order they are added. Mistakes wait for [`Builder::build`], which
/// reports them all.
#[derive(Default)]
pub struct Builder {
    inputs: Vec<Input>,
    paths: HashSet<PathBuf>,
    texts: HashSet<(String, String)>,
    expressions: usize,
}

enum Input {
    File(Format, Arc<Source>),
    Expression(Arc<Source>),
    Manifest(String, Arc<Source>),
    Refused(Box<Diagnostic>),
}

impl Builder {
    /// Adds a `.toml` or `.txt` file, or all those at any depth of a folder, sorted by name.
    /// A file that was added before, under any name, is not added again.
    pub fn add_path(&mut self, path: impl AsRef<Path>) -> &mut Builder {
        for found in files::find(path.as_ref()) {
            if let Ok(path) = &found
                && !self.paths.insert(path.canonicalize().unwrap_or_else(|_| path.clone()))
            {
                continue;
            }
            let source = found.and_then(|path| files::read(&path));
            self.inputs.push(source.map_or_else(Input::Refused, file));
        }
        self
    }

    /// Adds the text of a file called `name`, whose extension gives the format. The same text
    /// under the same name is not added again.
    pub fn add_text(&mut self, name: &str, text: &str) -> &mut Builder {
        if self.texts.insert((name.to_owned(), text.to_owned())) {
            self.inputs.push(file(Source::new(name, text)));
        }
        self
    }

    /// Adds a regex from the command line. The first has the id `-e:1`.
    pub fn add_expression(&mut self, regex: &str) -> &mut Builder {
        self.expressions += 1;
        let id = format!("{}{}", sigsift_model::QUERY, self.expressions);
        self.inputs.push(Input::Expression(Source::new(&id, regex)));
        self
    }

    /// Adds the `[[signature]]` tables of a plugin's manifest, if it has any, with ids that start
    /// with `<plugin>/`. Its other keys are left to the plugin host.
    pub fn add_plugin(&mut self, plugin: &str, manifest: &str) -> &mut Builder {
        let source = Source::new(&format!("{plugin}/plugin.toml"), manifest);
        self.inputs.push(Input::Manifest(plugin.to_owned(), source));
        self
    }

    /// Parses and validates all that was added.
    pub fn build(self) -> Result<SignatureSet, Diagnostics> {
        let (set, errors) = self.load();
        if errors.is_empty() { Ok(set) } else { Err(Diagnostics(errors)) }
    }

    /// Gives as much of the set as can be loaded, with its mistakes and what looks like one.
    /// A set with errors is fit only for [`Diagnostics::try_examples`].
    pub fn review(self) -> (SignatureSet, Diagnostics) {
        let (set, mut found) = self.load();
        lint::run(&set, &mut found);
        (set, Diagnostics(found))
    }

    fn load(self) -> (SignatureSet, Vec<Diagnostic>) {
        let lists = self.inputs.iter().filter_map(|input| match input {
            Input::File(Format::List, source) => Some(source.name.clone()),
            _ => None,
        });
        let stems = list::stems(lists.collect());
        let texts = self.inputs.iter().filter_map(|input| match input {
            Input::File(_, source) | Input::Expression(source) | Input::Manifest(_, source) => {
                Some(source.at(0..source.text.len()))
            }
            Input::Refused(_) => None,
        });
        let texts = texts.collect();
        let mut loader = Loader::default();
        for input in self.inputs {
            match input {
                Input::File(Format::Toml, source) => table::read(&source, None, &mut loader),
                Input::File(Format::List, source) => {
                    list::read(&source, &stems[&source.name], &mut loader);
                }
                Input::Expression(source) => list::read_expression(&source, &mut loader),
                Input::Manifest(plugin, source) => table::read(&source, Some(&plugin), &mut loader),
                Input::Refused(error) => loader.errors.push(*error),
            }
        }
        let (mut set, errors) = loader.finish();
        set.texts = texts;
        (set, errors)
    }
}

fn file(source: Arc<Source>) -> Input {
    let name = Path::new(&source.name);
    match Format::of(name) {
        Some(_) if name.ends_with(files::CONFIG_FILE) => {
            let error = Diagnostic::new(format!("{} is not a signature file", source.name));
            Input::Refused(error.help("a file of this name is read with `--config`").into())
        }
        Some(format) => Input::File(format, source),
        None => {
            let error = Diagnostic::new(format!("cannot tell the format of {}", source.name));
            let help = format!("{}; `sigsift import` converts other tools' rules", files::FORMATS);
            Input::Refused(error.help(help).into())
        }
    }
}
