//! Listings and metadata, as JSON.

use std::ops::Bound;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::{Behaviour, Bucket, Request, Stored};

pub(super) fn metadata(name: &str, stored: &Stored) -> Value {
    json!({
        "name": name,
        "generation": stored.generation.to_string(),
        "size": stored.bytes.len().to_string(),
        "crc32c": BASE64_STANDARD.encode(stored.crc32c.to_be_bytes()),
        "updated": "2025-01-01T00:00:00.000Z",
    })
}

/// A page's token is the name at which it starts, after `+` if an empty page has gone before.
pub(super) fn page(bucket: &Bucket, request: &Request, behaviour: &Behaviour) -> Value {
    let parameter = |name: &str| request.query.get(name).map_or("", String::as_str);
    let [prefix, delimiter, end] = ["prefix", "delimiter", "endOffset"].map(parameter);
    let (mark, resume) = parameter("pageToken").split_at_checked(1).unwrap_or_default();
    if behaviour.empty_pages && mark != "+" {
        return json!({ "nextPageToken": format!("+{resume}") });
    }
    let start = prefix.max(parameter("startOffset")).max(resume);
    let names = bucket.range::<str, _>((Bound::Included(start), Bound::Unbounded)).take_while(
        |(name, _)| name.starts_with(prefix) && (end.is_empty() || name.as_str() < end),
    );

    let (mut items, mut prefixes, mut page) = (Vec::new(), Vec::new(), json!({}));
    for (name, stored) in names {
        let cut = name[prefix.len()..].find(delimiter).filter(|_| !delimiter.is_empty());
        let folder = cut.map(|at| &name[..prefix.len() + at + delimiter.len()]);
        if folder.is_some() && folder == prefixes.last().copied() {
            continue;
        }
        if items.len() + prefixes.len() == behaviour.page_size.unwrap_or(1000) {
            page["nextPageToken"] = format!("-{name}").into();
            break;
        }
        match folder {
            Some(folder) => prefixes.push(folder),
            None => items.push(metadata(name, stored)),
        }
    }
    if let Some(updated) = behaviour.updated {
        items.iter_mut().for_each(|item| item["updated"] = updated.to_string().into());
    }
    if !items.is_empty() {
        page["items"] = items.into();
    }
    if !prefixes.is_empty() {
        page["prefixes"] = prefixes.into();
    }
    if let (Some(fields), Some(page)) = (request.query.get("fields"), page.as_object_mut()) {
        page.retain(|field, _| fields.contains(field));
    }
    page
}
