//! Sippy's symptoms, as `/api/jobs/symptoms` gives them.

use std::collections::{BTreeMap, HashMap};

use serde::Deserialize;
use serde_json::Value;

use crate::cel::Condition;
use crate::dialect::{Dialect, Translated};
use crate::sheet::{Patterns, Sheet};
use crate::table::Table;
use crate::{Error, Imported};

/// Fields that say which runs a symptom is for, in terms that only Sippy's database knows.
const FILTERS: [&str; 5] =
    ["filter_releases", "filter_release_statuses", "filter_products", "valid_from", "valid_until"];

#[derive(Deserialize)]
struct Symptom {
    id: String,
    summary: Option<String>,
    matcher_type: String,
    file_pattern: Option<String>,
    match_string: Option<String>,
    label_ids: Option<Vec<String>>,
    #[serde(flatten)]
    other: BTreeMap<String, Value>,
}

/// Imports the JSON list of Sippy's symptoms.
pub fn sippy(file: &[u8]) -> Result<Imported, Error> {
    let symptoms: Vec<Symptom> = serde_json::from_str(&crate::decode(file)?)
        .map_err(|error| Error::format("a JSON list of Sippy's symptoms", error))?;
    let mut sheet = Sheet::new(&[
        "Imported from Sippy's symptoms.",
        "Each symptom that holds is a finding, and so is each of its labels, as `label:<id>`.",
    ]);
    let ids: Vec<_> = symptoms.iter().map(|symptom| sheet.id(&symptom.id)).collect();
    let (mut labels, mut expressions) = (Labels::default(), Vec::new());
    for (symptom, id) in symptoms.iter().zip(&ids) {
        if !symptom.matcher_type.trim().eq_ignore_ascii_case("cel") {
            if symptom.add_signature(&mut sheet, id) {
                labels.apply(&mut sheet, symptom, id);
            }
            continue;
        }
        match Condition::parse(symptom.match_string.as_deref().unwrap_or_default()) {
            Ok(condition) => expressions.push((symptom, id, condition)),
            Err(why) => sheet.leave_out(&format!("`{id}`"), &why),
        }
    }
    labels.add_expressions(&mut sheet, &expressions);
    for (id, symptoms) in labels.0.values() {
        sheet.rule(id, Table::default().list("any", symptoms).text("role", "signal"));
    }
    sheet.finish()
}

impl Symptom {
    fn labels(&self) -> impl Iterator<Item = &str> {
        self.label_ids.iter().flatten().map(String::as_str)
    }

    fn add_signature(&self, sheet: &mut Sheet, id: &str) -> bool {
        let text = self.match_string.clone().unwrap_or_default();
        let files = self.file_pattern.as_deref().filter(|files| !files.is_empty()).map(glob);
        let kind = self.matcher_type.trim().to_lowercase();
        let source = match (&kind[..], &files) {
            (_, None) => Err("it has no `file_pattern`".into()),
            ("none" | "file", Some(files)) => {
                let mut table = Table::default();
                self.describe(sheet, table.text("exists", files), id, true);
                return sheet.checked(id, &table);
            }
            ("string", _) => Ok(text),
            ("regex", _) => Translated::new(&text, Dialect::Go).map(|regex| regex.to_string()),
            _ => Err(format!("the matcher type `{kind}` is unknown")),
        };
        let patterns =
            Patterns { sources: vec![source], literal: kind == "string", ..Patterns::default() };
        sheet.signature(id, patterns, |sheet, table, _| {
            table.list("files", files.as_slice()).set("anywhere", true);
            self.describe(sheet, table, id, false);
        })
    }

    fn describe(&self, sheet: &mut Sheet, table: &mut Table, id: &str, is_signal: bool) {
        table.summary(self.summary.as_deref().unwrap_or_default());
        // Sippy skips a symptom that applies no label.
        if is_signal || self.labels().next().is_none() {
            table.text("role", "signal");
        }
        for (key, value) in FILTERS.iter().filter_map(|&key| self.other.get_key_value(key)) {
            if !value.is_null() && value.as_array().is_none_or(|items| !items.is_empty()) {
                sheet.note(table, id, &format!("it applies to all runs, despite `{key}` {value}"));
            }
        }
    }
}

/// For each label, the id of its rule and those of the symptoms that apply it.
#[derive(Default)]
struct Labels<'a>(BTreeMap<&'a str, (String, Vec<&'a str>)>);

impl<'a> Labels<'a> {
    fn apply(&mut self, sheet: &mut Sheet, symptom: &'a Symptom, id: &'a str) {
        for label in symptom.labels() {
            let new = || (sheet.id(&format!("label:{label}")), Vec::new());
            self.0.entry(label).or_insert_with(new).1.push(id);
        }
    }

    /// Adds each expression once all that can apply its labels is settled, which a cycle never is.
    fn add_expressions(&mut self, sheet: &mut Sheet, all: &[(&'a Symptom, &'a String, Condition)]) {
        let (mut unsettled, mut users) = (HashMap::<_, usize>::new(), HashMap::<_, Vec<_>>::new());
        for label in all.iter().flat_map(|(symptom, ..)| symptom.labels()) {
            *unsettled.entry(label).or_default() += 1;
        }
        let mut waiting = vec![0; all.len()];
        for (at, (_, _, condition)) in all.iter().enumerate() {
            for label in
                condition.labels().into_iter().filter(|label| unsettled.contains_key(label))
            {
                users.entry(label).or_default().push(at);
                waiting[at] += unsettled[label];
            }
        }
        let mut ready: Vec<_> = (0..all.len()).rev().filter(|&at| waiting[at] == 0).collect();
        while let Some(at) = ready.pop() {
            let (symptom, id, condition) = &all[at];
            if let Some(label) =
                condition.labels().iter().find(|&label| !self.0.contains_key(label))
            {
                let why = format!("no imported symptom applies the label `{label}`");
                sheet.leave_out(&format!("`{id}`"), &why);
            } else {
                let mut table = self.table(sheet, id, condition);
                table.comment(symptom.match_string.as_deref().unwrap_or_default());
                symptom.describe(sheet, &mut table, id, false);
                sheet.rule(id, &table);
                self.apply(sheet, symptom, id);
            }
            for &user in symptom.labels().filter_map(|label| users.get(label)).flatten() {
                waiting[user] -= 1;
                ready.extend((waiting[user] == 0).then_some(user));
            }
        }
        for ((_, id, _), _) in all.iter().zip(waiting).filter(|&(_, waiting)| waiting > 0) {
            sheet.leave_out(&format!("`{id}`"), "it depends on a cycle of labels");
        }
    }

    /// The keys of a rule for `condition`. Parts that do not fit in one rule get their own.
    fn table(&self, sheet: &mut Sheet, id: &str, condition: &Condition) -> Table {
        let (mut wanted, mut unwanted) = (Vec::new(), Vec::new());
        let (key, parts) = match condition {
            Condition::Any(parts) => ("any", &parts[..]),
            Condition::All(parts) => ("all", &parts[..]),
            single => ("all", std::slice::from_ref(single)),
        };
        for part in parts {
            let (list, part) = match part {
                Condition::Not(inner) if key == "all" => (&mut unwanted, &**inner),
                _ => (&mut wanted, part),
            };
            list.push(if let Condition::Label(label) = part {
                self.0[label].0.clone()
            } else {
                let (name, mut table) =
                    (sheet.id(&format!("{id}:part")), self.table(sheet, id, part));
                sheet.rule(&name, table.text("role", "signal"));
                name
            });
        }
        let mut table = Table::default();
        table.list(key, &wanted).list("none", &unwanted);
        table
    }
}

/// In Cloud Storage `**` crosses folders wherever it stands, and here only between slashes.
fn glob(pattern: &str) -> String {
    let mut parts = pattern.split("**");
    let mut glob = parts.next().unwrap_or_default().to_owned();
    for after in parts {
        let starts_name = glob.is_empty() || glob.ends_with('/');
        glob += match (starts_name, after.is_empty() || after.starts_with('/')) {
            (true, true) => "**",
            (true, false) => "**/*",
            (false, _) => "{*,*/**/*}",
        };
        glob += after;
    }
    glob
}
