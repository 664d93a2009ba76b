//! Has Node's `fetch` use the proxy. `NODE_USE_ENV_PROXY` does nothing before Node 22, and there it
//! makes every run print a warning.

use std::path::Path;

use super::Outfit;
use super::outfit::keep;

const PRELOAD: &str = include_str!("proxied-fetch.cjs");

pub(super) fn adapt(outfit: &mut Outfit<'_>) {
    if let Some(option) = outfit.site.proxy_port.and_then(|_| option(&outfit.own)) {
        outfit.append("NODE_OPTIONS", &option);
    }
}

/// Puts the script in a principal's own folder, and gives the option that loads it.
pub(super) fn option(own: &Path) -> Option<String> {
    let path = own.join("proxied-fetch.cjs");
    keep(&path, PRELOAD).ok()?;
    let quoted = path.to_str()?.replace('\\', "\\\\").replace('"', "\\\"");
    Some(format!("--require \"{quoted}\""))
}
