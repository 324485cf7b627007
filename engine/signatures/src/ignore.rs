//! `[[ignore]]` tables, and the sharing of their lines between files.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::diagnostic::Diagnostic;
use crate::fields::Fields;
use crate::loader::used_twice;
use crate::source::Place;
use crate::spelling::suggestion;
use crate::table::{Placed, REGEX, id, placed, regexes_and_literals};
use crate::{Region, Signature};

/// What the tables of one file say of single lines.
#[derive(Default)]
pub(crate) struct Ignored {
    lines: Vec<Placed>,
    /// The ids of other tables, whose lines it ignores too.
    uses: Vec<(String, Place)>,
}

/// The ignored lines of all files. One can use a table of a file that is read after it.
#[derive(Default)]
pub(crate) struct Ignores {
    named: BTreeMap<String, (Place, Vec<Placed>)>,
    /// Each file's, with the positions of its signatures.
    pub files: Vec<(Ignored, Range<usize>)>,
}

impl Ignored {
    /// Takes a table's single lines, and adds its region to the set.
    pub fn read(&mut self, mut fields: Fields, header: Place) {
        let (id, lines) = (id(&mut fields), regexes_and_literals(&mut fields, REGEX));
        self.uses.extend(fields.texts("use").into_iter().map(|it| (it.value.into(), it.place)));
        let [begin, end] = ["begin", "end"]
            .map(|key| fields.text(key).and_then(|text| placed(&mut fields, text, REGEX)));
        if let Some(((begin, first), (end, last))) = begin.zip(end) {
            fields.loader.set.regions.push(Region { begin, end, places: [first, last] });
        }
        fields.refuse_unknown(suggestion);
        let [regex, literal, uses, begin, end] =
            ["regex", "literal", "use", "begin", "end"].map(|key| fields.mentions(key));
        if begin != end || !(regex || literal || uses || begin) {
            let help = "give `regex` or `literal` for single lines, or both `begin` and `end`";
            fields.error::<()>(header.span, "the table does not say what to ignore", help);
        }
        self.lines.extend_from_slice(&lines);
        let Some((id, place)) = id else { return };
        if begin || uses {
            let message = "other files can use only the `regex` and `literal` of a table";
            fields.error::<()>(place.span.clone(), message, "give those a table of their own");
        }
        let earlier = fields.loader.ignores.named.insert(id.clone(), (place.clone(), lines));
        fields.loader.errors.extend(earlier.map(|(first, _)| used_twice(&id, place, &first)));
    }
}

impl Ignores {
    /// Adds each file's lines to the `unless` of its signatures.
    pub fn apply(self, signatures: &mut [Signature], errors: &mut Vec<Diagnostic>) {
        let ids: Vec<_> = self.named.keys().map(String::as_str).collect();
        for (Ignored { mut lines, uses }, own) in self.files {
            let mut is_faulty = false;
            for (id, place) in uses {
                let Some((_, more)) = self.named.get(&id) else {
                    let error = Diagnostic::new(format!("no `[[ignore]]` table has the id `{id}`"));
                    let help = match ids[..] {
                        [] => "load the file that has it too".into(),
                        _ => suggestion(&id, &ids),
                    };
                    errors.push(error.at(place).help(help));
                    is_faulty = true;
                    continue;
                };
                lines.extend_from_slice(more);
            }
            for Signature { unless, written, .. } in &mut signatures[own] {
                unless.extend(lines.iter().map(|(pattern, _)| pattern.clone()));
                written.unless.extend(lines.iter().map(|(_, place)| place.clone()));
                written.is_faulty |= is_faulty;
            }
        }
    }
}
