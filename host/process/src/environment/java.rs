//! Java takes no notice of `HTTP_PROXY` or `TMPDIR`, and Maven and Gradle are told things in its way.
//!
//! `JAVA_TOOL_OPTIONS` is the last resort, since every run then prints it.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use pinfold_policy::{Access, Principal};

use super::Outfit;
use super::outfit::read;

/// Where a JDK has its defaults for the network: since Java 9, and before.
const NETWORK_SETTINGS: [&str; 3] = [
    "conf/net.properties",
    "jre/lib/net.properties",
    "lib/net.properties",
];
/// Maven 3.9 has an HTTP client of its own, and Maven 4 another name for it.
const MAVEN_PROXY: &str = "-Daether.connector.http.useSystemProperties=true \
    -Daether.transport.apache.useSystemProperties=true";
const MAVEN_REPOSITORY: &str = "-Dmaven.repo.local=";

pub(super) fn adapt(outfit: &mut Outfit<'_>) {
    if let Some(port) = outfit.site.proxy_port {
        use_proxy(outfit, port);
    }
    if !outfit.site.has_mounts {
        let option = format!("-Djava.io.tmpdir='{}'", outfit.site.temporary.display());
        outfit.append("JAVA_TOOL_OPTIONS", &option);
    }
    move_maven_repository(outfit);
    separate_gradle_daemons(outfit);
}

fn use_proxy(outfit: &mut Outfit<'_>, port: u16) {
    let properties = ["http", "https"].into_iter().flat_map(|scheme| {
        let host = format!("{scheme}.proxyHost=127.0.0.1");
        [host, format!("{scheme}.proxyPort={port}")]
    });
    let properties: Vec<_> = properties.collect();
    let options = format!("-D{}", properties.join(" -D"));
    // These two may choose a JDK that we do not know of.
    outfit.append("MAVEN_OPTS", &format!("{options} {MAVEN_PROXY}"));
    outfit.append("GRADLE_OPTS", &options);
    let has_proxy = |options: &str| options.contains(".proxyHost");
    if !outfit.site.has_mounts || outfit.get("JAVA_TOOL_OPTIONS").is_some_and(has_proxy) {
        return outfit.append("JAVA_TOOL_OPTIONS", &options);
    }
    let java = outfit.program("java").and_then(|at| at.canonicalize().ok());
    let around = java.and_then(|java| Some(java.parent()?.parent()?.to_owned()));
    for home in [around, outfit.locate("$JAVA_HOME")].into_iter().flatten() {
        let mut files = NETWORK_SETTINGS.iter();
        // A link that a command made must not have us cover some other file.
        if let Some(file) = files.find_map(|name| home.join(name).canonicalize().ok())
            && file.ends_with("net.properties")
            && !outfit.furnishing.files.contains_key(&file)
            && outfit.is_read_only(&file)
            && let Some(text) = read(&file)
        {
            let text = format!("{text}\n{}\n", properties.join("\n"));
            outfit.furnishing.files.insert(file, text);
        }
    }
}

/// From Maven 3.9 on, what the user has fetched is still found, read-only.
fn move_maven_repository(outfit: &mut Outfit<'_>) {
    let usual = maven_repository(outfit);
    if outfit.is_writable(&usual) {
        return;
    }
    let own = outfit.own.join("maven/repository");
    for (option, path) in [(MAVEN_REPOSITORY, own), ("-Dmaven.repo.local.tail=", usual)] {
        // Maven's script splits its options at spaces, whatever their quotes.
        if let Some(path) = path
            .to_str()
            .filter(|path| !path.contains(char::is_whitespace))
        {
            outfit.append("MAVEN_OPTS", &format!("{option}{path}"));
        }
    }
}

fn maven_repository(outfit: &Outfit<'_>) -> PathBuf {
    let dirs = outfit.policy.dirs();
    let mut options = outfit.get("MAVEN_OPTS").unwrap_or_default().split(' ');
    if let Some(path) = options.find_map(|option| option.strip_prefix(MAVEN_REPOSITORY)) {
        return dirs.workspace.join(path);
    }
    let settings = outfit.settings(&dirs.home.join(".m2/settings.xml"));
    let settings = settings.unwrap_or_default();
    let mut uncommented = (settings.split("-->")).filter_map(|part| part.split("<!--").next());
    let named =
        uncommented.find_map(|part| part.split_once("<localRepository>")?.1.split('<').next());
    let named = Path::new(named.map_or(".m2/repository", str::trim));
    dirs.home
        .join(named.strip_prefix("${user.home}").unwrap_or(named))
}

/// A daemon keeps the view of the command that started it, so it serves only those with the same.
fn separate_gradle_daemons(outfit: &mut Outfit<'_>) {
    let mut view = DefaultHasher::new();
    for root in outfit.policy.roots(&Principal::Agent) {
        (root.path, root.access == Access::Write).hash(&mut view);
    }
    let registry = (outfit.site.temporary).join(format!("gradle-daemons-{:x}", view.finish()));
    let option = format!(
        "\"-Dorg.gradle.daemon.registry.base={}\"",
        registry.display()
    );
    outfit.append("GRADLE_OPTS", &option);
}
