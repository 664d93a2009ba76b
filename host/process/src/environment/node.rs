//! Has Node's `fetch` use the proxy. `NODE_USE_ENV_PROXY` does nothing before Node 22, and there it
//! makes every run print a warning.

use super::Outfit;
use super::outfit::keep;

const PRELOAD: &str = include_str!("proxied-fetch.cjs");

pub(super) fn adapt(outfit: &mut Outfit<'_>) {
    let path = outfit.own.join("proxied-fetch.cjs");
    if outfit.site.proxy_port.is_some()
        && let Some(name) = path.to_str()
        && keep(&path, PRELOAD).is_ok()
    {
        let quoted = name.replace('\\', "\\\\").replace('"', "\\\"");
        outfit.append("NODE_OPTIONS", &format!("--require \"{quoted}\""));
    }
}
