//! Applies the `[plugin.NAME]` tables of `sigsift.toml`.

use anyhow::{Context, bail};
use sigsift_host::Plugin;
use sigsift_signatures::suggestion;

use super::find::{Found, Origin, is_shipped, origin_of};
use crate::config::{Config, PluginOptions};
use crate::output;

/// A plugin chooses its own name. If a table could name no plugin, one that took a new name would
/// be free of its pin, its limits and its job filter.
pub fn check_names(config: &Config, found: &[Found], is_set_aside: bool) -> anyhow::Result<()> {
    let is_unknown = |found: &Found| {
        found.origin != Origin::Shipped && !config.plugin.contains_key(found.plugin.name())
    };
    for (key, options) in &config.plugin {
        let (name, place) = (key.get_ref(), config.place(key.span()));
        if origin_of(found, name).is_some() {
            continue;
        }
        let is_optional =
            options.sha256.is_none() && (is_shipped(name) || options.enabled == Some(false));
        if !is_set_aside && !is_optional {
            let advice = suggestion(name, &Vec::from_iter(found.iter().map(|it| it.plugin.name())));
            bail!("{place}: no plugin is called `{}`; {advice}", name.escape_debug());
        }
        if is_set_aside && found.iter().any(is_unknown) || !is_set_aside && is_shipped(name) {
            output::warn(&format!(
                "{place}: plugin {name} is not loaded, so its table is not used"
            ));
        }
    }
    Ok(())
}

/// The plugins that are enabled, each with its options, and known to start.
pub fn apply(config: &Config, found: Vec<Found>) -> anyhow::Result<Vec<Found>> {
    let mut enabled = Vec::new();
    for Found { mut plugin, origin } in found {
        if let Some((name, options)) = config.plugin.get_key_value(plugin.name()) {
            if options.enabled == Some(false) {
                continue;
            }
            if let Some(pin) = &options.sha256 {
                plugin.check_pin(&pin.0).with_context(|| config.place(name.span()))?;
            }
            plugin = configure(plugin, options, config)?;
        }
        enabled.push(Found { plugin, origin });
    }
    // Only now, when every pin holds, does any code run.
    for Found { plugin, origin } in &enabled {
        match config.plugin.get_key_value(plugin.name()) {
            Some((name, _)) => plugin.compile().with_context(|| config.place(name.span()))?,
            None if *origin == Origin::Shipped => {}
            None => plugin.compile()?,
        }
    }
    Ok(enabled)
}

fn configure(
    mut plugin: Plugin,
    options: &PluginOptions,
    config: &Config,
) -> anyhow::Result<Plugin> {
    let known = &plugin.manifest().settings;
    if let Some(key) = options.settings.keys().find(|key| !known.contains_key(key.get_ref())) {
        bail!(
            "{}: plugin {} has no setting `{}`; {}",
            config.place(key.span()),
            plugin.name(),
            key.get_ref().escape_debug(),
            suggestion(key.get_ref(), &Vec::from_iter(known.keys().map(String::as_str)))
        );
    }
    if let Some(jobs) = &options.jobs {
        plugin = plugin.with_jobs(jobs.0.clone());
    }
    if let Some(limits) = options.limits {
        plugin = plugin.with_limits(limits);
    }
    let settings = options.settings.iter().map(|(key, v)| (key.get_ref().clone(), v.clone()));
    Ok(plugin.with_settings(settings.collect())?)
}
