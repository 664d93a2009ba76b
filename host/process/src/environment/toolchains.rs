//! Does what the table of tools says: their caches, their variables, and their settings without
//! the credentials.

use std::ffi::OsStr;
use std::path::Path;

use pinfold_policy::setup::tools::{Cache, TOOLS};
use pinfold_policy::{Act, Principal, object_id};

use super::outfit::keep;
use super::{Outfit, links, proxy_address};

/// These are found from `XDG_CACHE_HOME`, which is moved.
const DOWNLOADS: [&str; 2] = ["PLAYWRIGHT_BROWSERS_PATH", "CYPRESS_CACHE_FOLDER"];

pub(super) fn adapt(outfit: &mut Outfit<'_>) {
    for name in DOWNLOADS {
        let usual = outfit.locate(&format!("${name}"));
        if let Some(usual) = usual.filter(|path| path.exists()) {
            outfit.set(name, usual);
        }
    }
    for tool in &TOOLS {
        tool.caches.iter().for_each(|cache| provide(outfit, cache));
        for (name, value) in tool.defaults {
            (outfit.variables.entry(name.into())).or_insert_with(|| value.into());
        }
        if let Some(port) = outfit.site.proxy_port {
            (tool.proxy.iter()).for_each(|name| outfit.set(name, proxy_address(port)));
        }
    }
    if !outfit.site.has_stand_ins {
        redirect_settings(outfit);
    }
}

pub(super) fn provide(outfit: &mut Outfit<'_>, cache: &Cache) {
    match *cache {
        Cache::Moved(name, own) => {
            // npm takes its settings in either case.
            outfit.variables.remove(OsStr::new(&name.to_uppercase()));
            outfit.set(name, outfit.own.join(own));
        }
        Cache::Linked(name, own, patterns) => {
            let own = outfit.own.join(own);
            if let Some(usual) = outfit.locate(&format!("${name}")) {
                // Then it is the project's or was granted, and commands could lead us anywhere.
                if outfit.is_writable(&usual) {
                    return;
                }
                if usual.exists() || own.exists() {
                    let usual = usual.canonicalize().unwrap_or(usual);
                    (patterns.iter()).for_each(|pattern| links::mirror(&usual, &own, pattern));
                }
            }
            outfit.set(name, own);
        }
        Cache::Covered(place, own, manifest) => {
            if let Some(usual) = outfit.locate(place) {
                let is_used = outfit.policy.dirs().workspace.join(manifest).exists();
                if is_used || usual.parent().is_some_and(Path::exists) {
                    outfit.cover(&usual, own, true);
                }
            }
        }
    }
}

/// Without stand-ins, a tool must be sent to the copy of its settings.
fn redirect_settings(outfit: &mut Outfit<'_>) {
    let policy = outfit.policy;
    for (original, copy) in &policy.setup().settings.filtered {
        let is_granted = policy.allows(&Principal::Agent, Act::Read(original));
        if let Some(name) = copy.redirect.filter(|_| !is_granted) {
            let id = object_id("blob", copy.text.as_bytes(), "");
            let path = outfit.site.temporary.join(format!("settings-{id}"));
            let _ = keep(&path, &copy.text);
            outfit.set(name, path);
        }
    }
}
