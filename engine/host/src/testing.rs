//! Plugins in WebAssembly's text format, for tests. Its functions panic on a mistake in that text.

use wasm_encoder::{
    ComponentExportKind, ComponentInstanceSection, ComponentSection, ComponentSectionId, RawSection,
};
use wit_component::StringEncoding;

use crate::{Cache, INTERFACE_VERSION, Limits, Plugin, pack};

/// The manifest of a [`Module`].
pub const MANIFEST: &str = "name = 'team'\nversion = '1'\nsubscribe = ['*']\n";

/// A plugin that says nothing, with instructions added to it.
///
/// Its functions reply with the bytes at address 0, and `$log` takes a level, address and length.
#[derive(Clone, Copy, Default)]
pub struct Module<'a> {
    /// Functions, memories, tables and data.
    pub items: &'a str,
    /// Runs at start-up.
    pub configure: &'a str,
    /// Runs on each hit, whose number is in `$line`.
    pub on_hit: &'a str,
    /// Runs at the end.
    pub finish: &'a str,
}

impl Module<'_> {
    /// As a core module, for this version of the interface.
    pub fn core(self, version: &str) -> Vec<u8> {
        let Module { items, configure, on_hit, finish } = self;
        let export = format!("export \"sigsift:plugin/classifier@{version}");
        let reply = "(result i32) (memory.fill (i32.const 0) (i32.const 0) (i32.const 128))";
        let text = format!(
            r#"(module
              (import "sigsift:plugin/host@{version}" "log" (func $log (param i32 i32 i32)))
              (memory (export "memory") 2)
              (func (export "cabi_realloc") (param i32 i32 i32 i32) (result i32) (i32.const 4096))
              (func ({export}#configure") (param i32 i32) {reply} {configure} (i32.const 0))
              (func ({export}#enter-run") (param i32 i32 i32 i32 i32 i32 i32 i32 i32 i64 i32))
              (func ({export}#enter-place") (param i32 i32 i32 i32 i32 i32 i32 i32 i32))
              (func ({export}#add-signature") (param i32 i32 i32 i32))
              (func ({export}#on-hit")
                (param i32) (param $line i64) (param i32 i32 i32 i64 i32 i32 i32 i32 i32)
                {reply} {on_hit} (i32.const 0))
              (func ({export}#finish") {reply} {finish} (i32.const 0))
              {items})"#
        );
        let mut module = wat::parse_str(text).unwrap();
        let mut resolve = wit_parser::Resolve::default();
        let wit = sigsift_sdk::WIT.replace(INTERFACE_VERSION, version);
        let package = resolve.push_str("plugin.wit", &wit).unwrap();
        let world = resolve.select_world(&[package], None).unwrap();
        wit_component::embed_component_metadata(&mut module, &resolve, world, StringEncoding::UTF8)
            .unwrap();
        module
    }

    /// As a plugin's file.
    pub fn packed(self) -> Vec<u8> {
        pack(&self.core(INTERFACE_VERSION), MANIFEST).unwrap()
    }

    /// As a plugin's file that makes `count` core instances more.
    pub fn packed_with_instances(self, count: usize) -> Vec<u8> {
        let instances = "(core instance (instantiate $m))".repeat(count);
        let inner = wat::parse_str(format!("(component (core module $m) {instances})")).unwrap();
        let mut file = self.packed();
        RawSection { id: ComponentSectionId::Component.into(), data: &inner }
            .append_to_component(&mut file);
        // Packing has made component 0.
        let mut section = ComponentInstanceSection::new();
        section.instantiate(1, [("", ComponentExportKind::Func, 0); 0]);
        section.append_to_component(&mut file);
        file
    }

    /// With little fuel, so that endless loops end soon.
    pub fn load(self) -> Plugin {
        self.load_with(Limits { fuel_per_call: 10_000_000, ..Limits::default() })
    }

    /// With these limits.
    pub fn load_with(self, limits: Limits) -> Plugin {
        let plugin = Plugin::from_bytes("team.wasm", self.packed(), &Cache::disabled());
        plugin.unwrap().with_limits(limits)
    }
}

/// Instructions that store 32-bit words from an address on.
pub fn store(address: usize, words: &[u32]) -> String {
    let store =
        |(n, word)| format!("(i32.store (i32.const {}) (i32.const {word}))", address + 4 * n);
    words.iter().enumerate().map(store).collect()
}
