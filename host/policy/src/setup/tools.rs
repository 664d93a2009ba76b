//! Where each tool keeps its settings, its programs and its caches.
//!
//! A place starts with `~` or with a variable, which may have a default in [`DEFAULTS`].

use std::env;
use std::path::{Path, PathBuf};

/// What confinement must know of one tool. [`super::secrets`] says which of its keys are secret.
#[derive(Debug)]
pub struct Tool {
    /// Files of the user's settings, or folders of such files.
    pub settings: &'static [&'static str],
    /// The variable that sends it to another file of settings.
    pub redirect: Option<&'static str>,
    /// What it has downloaded and runs, which commands may read.
    pub installed: &'static [&'static str],
    /// What it writes as it works. The agent has its own, so that nothing it fetches or forges
    /// reaches the user's builds.
    pub caches: &'static [Cache],
    /// Variables that it gets unless the user has set them.
    pub defaults: &'static [(&'static str, &'static str)],
    /// The variables that tell it of a proxy, if it takes no notice of `HTTP_PROXY`.
    pub proxy: &'static [&'static str],
}

/// One cache, with the name of the agent's own in its private folder.
#[derive(Debug)]
pub enum Cache {
    /// A variable moves it.
    Moved(&'static str, &'static str),
    /// A variable moves it, but it also holds settings and downloads of the user's. The agent's
    /// has links to these, and a `*` stands for every name.
    Linked(&'static str, &'static str, &'static [&'static str]),
    /// No variable moves it alone, so the agent's is mounted at its place. A missing one is made
    /// if the workspace has the file that is named last.
    Covered(&'static str, &'static str, &'static str),
}

const NOTHING: Tool = Tool {
    settings: &[],
    redirect: None,
    installed: &[],
    caches: &[],
    defaults: &[],
    proxy: &[],
};

/// Git's settings lead to further files, and have a module of their own. So have the caches of pnpm,
/// Cargo and Maven, which depend on their settings, in `pinfold-process`.
pub const TOOLS: [Tool; 15] = [
    // Whatever follows the XDG conventions.
    Tool {
        caches: &[
            Cache::Moved("XDG_CACHE_HOME", "cache"),
            Cache::Moved("XDG_STATE_HOME", "state"),
        ],
        settings: &["~/.editorconfig"],
        ..NOTHING
    },
    Tool {
        settings: &[
            "$NPM_CONFIG_USERCONFIG",
            "$npm_config_userconfig",
            "~/.npmrc",
        ],
        redirect: Some("npm_config_userconfig"),
        caches: &[Cache::Moved("npm_config_cache", "npm")],
        ..NOTHING
    },
    Tool {
        settings: &[
            "$XDG_CONFIG_HOME/pnpm/rc",
            "$XDG_CONFIG_HOME/pnpm/config.yaml",
        ],
        ..NOTHING
    },
    Tool {
        installed: &["$COREPACK_HOME"],
        caches: &[Cache::Linked(
            "COREPACK_HOME",
            "corepack",
            &["lastKnownGood.json", "v1/*/*"],
        )],
        ..NOTHING
    },
    Tool {
        settings: &["~/.yarnrc", "~/.yarnrc.yml"],
        installed: &["~/.yarn/berry/cache", "~/.yarn/releases"],
        caches: &[Cache::Moved("YARN_GLOBAL_FOLDER", "yarn")],
        proxy: &["YARN_HTTP_PROXY", "YARN_HTTPS_PROXY"],
        ..NOTHING
    },
    Tool {
        settings: &["~/.bunfig.toml", "$XDG_CONFIG_HOME/.bunfig.toml"],
        caches: &[Cache::Moved("BUN_INSTALL_CACHE_DIR", "bun")],
        ..NOTHING
    },
    // Browsers that test runners download.
    Tool {
        installed: &[
            "$PLAYWRIGHT_BROWSERS_PATH",
            "$CYPRESS_CACHE_FOLDER",
            "$PUPPETEER_CACHE_DIR",
        ],
        ..NOTHING
    },
    Tool {
        settings: &[
            "$PIP_CONFIG_FILE",
            "$XDG_CONFIG_HOME/pip/pip.conf",
            "~/.pip/pip.conf",
        ],
        redirect: Some("PIP_CONFIG_FILE"),
        installed: &["$VIRTUAL_ENV", "$CONDA_PREFIX", "$PYTHONPATH"],
        caches: &[Cache::Moved("PIP_CACHE_DIR", "cache/pip")],
        ..NOTHING
    },
    Tool {
        settings: &[
            "$UV_CONFIG_FILE",
            "$XDG_CONFIG_HOME/uv/uv.toml",
            "~/.condarc",
        ],
        installed: &["$UV_PYTHON_INSTALL_DIR", "$UV_TOOL_DIR"],
        caches: &[
            Cache::Moved("UV_CACHE_DIR", "cache/uv"),
            Cache::Linked("UV_TOOL_DIR", "uv-tools", &["*/*"]),
        ],
        // No hard link crosses a mount, and uv would warn of that.
        defaults: &[("UV_LINK_MODE", "copy")],
        ..NOTHING
    },
    Tool {
        settings: &["$CARGO_HOME/config.toml", "$CARGO_HOME/config"],
        installed: &["$RUSTUP_HOME", "$CARGO_HOME/registry", "$CARGO_HOME/git"],
        ..NOTHING
    },
    Tool {
        settings: &["$GOENV", "$XDG_CONFIG_HOME/go/telemetry/mode"],
        redirect: Some("GOENV"),
        installed: &["$GOROOT"],
        caches: &[
            Cache::Moved("GOCACHE", "cache/go-build"),
            Cache::Moved("GOMODCACHE", "go"),
            Cache::Covered("$GOPATH/pkg/sumdb", "go-sumdb", "go.mod"),
        ],
        ..NOTHING
    },
    Tool {
        settings: &["~/.m2/settings.xml", "~/.m2/toolchains.xml", "~/.mavenrc"],
        installed: &[
            "$JAVA_HOME",
            "$ANDROID_HOME",
            "~/.m2/repository",
            "$MAVEN_USER_HOME/wrapper",
        ],
        caches: &[Cache::Linked(
            "MAVEN_USER_HOME",
            "maven",
            &["settings.xml", "wrapper/dists/*/*"],
        )],
        ..NOTHING
    },
    Tool {
        settings: &[
            "$GRADLE_USER_HOME/gradle.properties",
            "$GRADLE_USER_HOME/init.gradle",
            "$GRADLE_USER_HOME/init.gradle.kts",
            "$GRADLE_USER_HOME/init.d",
        ],
        installed: &["$GRADLE_USER_HOME/jdks", "$GRADLE_USER_HOME/wrapper"],
        caches: &[Cache::Linked(
            "GRADLE_USER_HOME",
            "gradle",
            &[
                "gradle.properties",
                "init.gradle",
                "init.gradle.kts",
                "init.d",
                "jdks/*",
                "wrapper/dists/*/*/*",
            ],
        )],
        ..NOTHING
    },
    Tool {
        caches: &[Cache::Moved("NUGET_PACKAGES", "nuget")],
        ..NOTHING
    },
    // Version managers.
    Tool {
        settings: &["$XDG_CONFIG_HOME/mise/config.toml", "~/.asdfrc"],
        installed: &["$NODE_PATH", "$GEM_HOME", "$LD_LIBRARY_PATH"],
        ..NOTHING
    },
];

/// The variables that tell clients which authorities to trust.
pub const CERTIFICATES: [&str; 8] = [
    "$SSL_CERT_FILE",
    "$NODE_EXTRA_CA_CERTS",
    "$REQUESTS_CA_BUNDLE",
    "$CURL_CA_BUNDLE",
    "$GIT_SSL_CAINFO",
    "$PIP_CERT",
    "$CARGO_HTTP_CAINFO",
    "$npm_config_cafile",
];

const DEFAULTS: [(&str, &str); 14] = [
    ("XDG_CONFIG_HOME", "~/.config"),
    ("XDG_DATA_HOME", "~/.local/share"),
    ("XDG_CACHE_HOME", "~/.cache"),
    ("CARGO_HOME", "~/.cargo"),
    ("GRADLE_USER_HOME", "~/.gradle"),
    ("MAVEN_USER_HOME", "~/.m2"),
    ("COREPACK_HOME", "$XDG_CACHE_HOME/node/corepack"),
    ("UV_TOOL_DIR", "$XDG_DATA_HOME/uv/tools"),
    ("GOENV", "$XDG_CONFIG_HOME/go/env"),
    ("GOPATH", "~/go"),
    ("PNPM_HOME", "$XDG_DATA_HOME/pnpm"),
    ("PLAYWRIGHT_BROWSERS_PATH", "$XDG_CACHE_HOME/ms-playwright"),
    ("CYPRESS_CACHE_FOLDER", "$XDG_CACHE_HOME/Cypress"),
    ("PUPPETEER_CACHE_DIR", "~/.cache/puppeteer"),
];

/// The absolute paths that a place stands for. A variable may list several, or none.
pub fn locate(place: &str, home: &Path) -> Vec<PathBuf> {
    let (start, rest) = place.split_once('/').unwrap_or((place, ""));
    let starts = match start.strip_prefix('$') {
        None => vec![home.to_owned()],
        Some(name) => match env::var_os(name).filter(|value| !value.is_empty()) {
            Some(value) => env::split_paths(&value).collect(),
            None => (DEFAULTS.iter().filter(|(known, _)| *known == name))
                .flat_map(|(_, default)| locate(default, home))
                .collect(),
        },
    };
    let absolute = starts.iter().filter(|start| start.is_absolute());
    absolute
        .map(|start| start.iter().chain(Path::new(rest)).collect())
        .collect()
}
