//! `.npmrc` and `npm_config_*`: which registry serves a name, and with what credentials.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use pinfold_base::files::read_optional_text;
use pinfold_base::{Dirs, FileError};
use reqwest::{NoProxy, Proxy};
use url::{Position, Url};

use super::global;
use crate::fetch::FetchError;
use crate::{Scope, project};

const AGE_KEYS: [&str; 2] = ["before", "min-release-age"];
const PUBLIC_REGISTRY: &str = "https://registry.npmjs.org/";

/// The settings of npm that fetching needs.
#[derive(Debug, Default)]
pub(crate) struct Config {
    values: HashMap<String, String>,
    /// Never the project's choice, since it would see the user's tokens.
    pub proxy: Option<Proxy>,
    /// No version that was published later is chosen.
    pub cutoff: Option<Timestamp>,
    /// A setting for that which cannot be read, with its value. It stops only what it would apply to.
    pub bad_age: Option<(&'static str, String)>,
}

impl Config {
    /// npm's own file, the global one, the user's, a trusted project's and the environment, each over the one before.
    pub fn load(dirs: &Dirs, with_project: bool) -> Result<Self, FileError> {
        let variables: BTreeMap<String, String> = std::env::vars_os()
            .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
            .collect();
        let mut overrides = Self::default();
        overrides.add_environment(&variables);
        let personal = overrides
            .values
            .get("userconfig")
            .map_or("~/.npmrc", String::as_str);

        let read = |path: Option<PathBuf>| {
            let mut file = Self::default();
            let text = path.map(|path| read_optional_text(&path)).transpose()?;
            file.add_file(&text.flatten().unwrap_or_default(), &variables);
            Ok::<_, FileError>(file.values)
        };
        let (builtin, personal) = (
            read(global::builtin_file(dirs))?,
            read(Some(dirs.expand(personal)))?,
        );
        let named = |key: &str| {
            let layers = [&overrides.values, &personal, &builtin];
            (layers.into_iter().find_map(|layer| layer.get(key)))
                .map(|path| dirs.home.join(path.trim_start_matches("~/")))
        };
        let prefix = || named("prefix").or_else(|| global::default_prefix(dirs));
        let global = read(named("globalconfig").or_else(|| Some(prefix()?.join("etc/npmrc"))))?;

        let mut config = Self::default();
        for layer in [builtin, global, personal, overrides.values.clone()] {
            config.overlay(layer);
        }
        let personal_cutoff = config.read_cutoff();
        let own = |key| config.values.get(key);
        let proxy = own("https-proxy")
            .or(own("proxy"))
            .filter(|address| address.contains("://"));
        let direct = own("noproxy")
            .and_then(|hosts| NoProxy::from_string(hosts))
            .or_else(NoProxy::from_env);
        config.proxy = proxy
            .and_then(|address| Proxy::all(address).ok())
            .map(|proxy| proxy.no_proxy(direct));

        let shared = project::confine(dirs, Scope::Project, &dirs.workspace.join(".npmrc")).ok();
        if let Some(path) = shared.filter(|path| with_project && path.is_file()) {
            // With no variables: a repository could otherwise send any secret to a host of its own.
            let mut project = Self::default();
            project.add_file(
                &read_optional_text(&path)?.unwrap_or_default(),
                &BTreeMap::new(),
            );
            config.overlay(project.values);
        }
        config.overlay(overrides.values);
        // A project may ask for older versions than the user does, but not for newer.
        config.cutoff = personal_cutoff
            .into_iter()
            .chain(config.read_cutoff())
            .min();
        Ok(config)
    }

    fn overlay(&mut self, layer: HashMap<String, String>) {
        // They are two ways to say one thing, so either replaces both.
        if AGE_KEYS.iter().any(|key| layer.contains_key(*key)) {
            self.values
                .retain(|key, _| !AGE_KEYS.contains(&key.as_str()));
        }
        self.values.extend(layer);
    }

    fn read_cutoff(&mut self) -> Option<Timestamp> {
        let moment = |key, text: &str| match key {
            "before" => (text.parse().ok()).or_else(|| {
                let civil = text.parse::<DateTime>().ok()?;
                TimeZone::UTC.to_timestamp(civil).ok()
            }),
            _ => {
                let age =
                    SignedDuration::try_from_secs_f64(text.parse::<f64>().ok()? * 86_400.0).ok()?;
                Timestamp::now()
                    .checked_sub(age)
                    .ok()
                    .filter(|_| !age.is_negative())
            }
        };
        let mut cutoffs = Vec::new();
        for key in AGE_KEYS {
            let given = self.values.get(key).map(String::as_str);
            if let Some(text) = given.filter(|text| !["", "0", "null", "false"].contains(text)) {
                match moment(key, text) {
                    Some(cutoff) => cutoffs.push(cutoff),
                    None => self.bad_age = Some((key, text.to_owned())),
                }
            }
        }
        cutoffs.into_iter().min()
    }

    /// Where a tarball is fetched from. A mirror's metadata may still name the public registry.
    pub fn tarball(&self, name: &str, address: &str) -> Result<Option<Url>, FetchError> {
        let registry = self.registry(name)?;
        let Ok(url) = registry.join(address) else {
            return Ok(None);
        };
        let is_moved = match self.values.get("replace-registry-host").map(String::as_str) {
            Some("always") => true,
            Some("never") => false,
            None | Some("npmjs") => url.host_str() == Some("registry.npmjs.org"),
            host => url.host_str() == host,
        };
        if !is_moved {
            return Ok(Some(url));
        }
        let path = &url[Position::BeforePath..];
        let path = path.strip_prefix(registry.path()).unwrap_or(path);
        Ok(registry
            .join(&format!("./{}", path.trim_start_matches('/')))
            .ok())
    }

    fn add_environment(&mut self, variables: &BTreeMap<String, String>) {
        for (name, value) in variables.iter().filter(|(_, value)| !value.is_empty()) {
            if let Some((prefix, key)) = name.split_at_checked("npm_config_".len())
                && prefix.eq_ignore_ascii_case("npm_config_")
            {
                let key = if key.starts_with("//") {
                    key.to_owned()
                } else {
                    let (first, rest) = key.split_at(key.ceil_char_boundary(1));
                    format!("{first}{}", rest.replace('_', "-")).to_lowercase()
                };
                self.values.insert(key, value.clone());
            }
        }
    }

    /// A line that needs a variable that is not set is left out.
    fn add_file(&mut self, text: &str, variables: &BTreeMap<String, String>) {
        let lines = text
            .lines()
            .map(str::trim)
            .take_while(|line| !line.starts_with('['));
        for (key, value) in lines.filter_map(|line| line.split_once('=')) {
            let expand = |text| expand(unquote(text), variables);
            self.values
                .extend(expand(key).filter(|key| !key.is_empty()).zip(expand(value)));
        }
    }

    /// The registry for a name, ending in `/`.
    pub fn registry(&self, name: &str) -> Result<Url, FetchError> {
        let scoped = name
            .split_once('/')
            .and_then(|(scope, _)| self.values.get(&format!("{scope}:registry")));
        let text = scoped
            .or(self.values.get("registry"))
            .map_or(PUBLIC_REGISTRY, String::as_str);
        Url::parse(&format!("{}/", text.trim_end_matches('/')))
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https"))
            .ok_or_else(|| {
                FetchError::NotARegistry(text.rsplit('@').next().unwrap_or(text).to_owned())
            })
    }

    /// The `Authorization` header for a request made on a registry's word.
    ///
    /// Credentials go to the registry's own origin only. There, the longest matching path wins.
    pub fn authorization(&self, url: &Url, registry: &Url) -> Option<String> {
        if url.origin() != registry.origin() {
            return None;
        }
        [url, registry].into_iter().find_map(|url| {
            let place = format!("//{}", &url[Position::BeforeHost..Position::AfterPath]);
            let mut ends = place
                .rmatch_indices('/')
                .map(|(at, _)| at)
                .filter(|at| *at > 1);
            ends.find_map(|end| {
                self.credential(&place[..=end])
                    .or_else(|| self.credential(&place[..end]))
            })
        })
    }

    fn credential(&self, prefix: &str) -> Option<String> {
        let value = |key: &str| {
            self.values
                .get(&format!("{prefix}:{key}"))
                .filter(|value| !value.is_empty())
        };
        let pair = || {
            let password = BASE64_STANDARD.decode(value("_password")?).ok()?;
            Some(BASE64_STANDARD.encode([value("username")?.as_bytes(), b":", &password].concat()))
        };
        let bearer = value("_authToken").map(|token| format!("Bearer {token}"));
        bearer.or_else(|| Some(format!("Basic {}", value("_auth").cloned().or_else(pair)?)))
    }
}

/// The text inside quotes, or else the text before a comment.
fn unquote(text: &str) -> &str {
    let text = text.trim();
    let inside = |quote: char| Some(text.strip_prefix(quote)?.rsplit_once(quote)?.0);
    let bare = || text.split([';', '#']).next().unwrap_or_default().trim_end();
    inside('"').or_else(|| inside('\'')).unwrap_or_else(bare)
}

/// Fills in `${NAME}`, and `${NAME?}`, which may be unset.
fn expand(mut text: &str, variables: &BTreeMap<String, String>) -> Option<String> {
    let mut expanded = String::new();
    while let Some((before, rest)) = text.split_once("${") {
        let (name, after) = rest.split_once('}')?;
        let value = variables
            .get(name.trim_end_matches('?'))
            .map(String::as_str);
        expanded.extend([before, value.or(name.ends_with('?').then_some(""))?]);
        text = after;
    }
    Some(expanded + text)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn config(text: &str) -> Config {
        let mut config = Config::default();
        config.add_file(text, &BTreeMap::from([("TOKEN".into(), "secret".into())]));
        config
    }

    #[test]
    fn scopes_comments_and_quotes() {
        let config = config(
            "; registry=https://no.test\r\n registry = \"https://all.test/npm\" \r\n\
             @acme:registry=https://acme.test/r/ # ours\r\n@lost:registry=${UNSET}",
        );
        assert_eq!(
            config.registry("@acme/kit").unwrap().as_str(),
            "https://acme.test/r/"
        );
        assert_eq!(
            config.registry("@lost/kit").unwrap().as_str(),
            "https://all.test/npm/"
        );
    }

    #[test]
    fn the_longest_path_wins_and_a_token_stays_at_its_origin() {
        let config = config(
            "//r.test/:_authToken=short\n//r.test/a/:_authToken=${TOKEN}\n\
             //other.test/:_authToken=other\n//r.test/b:username=me\n//r.test/b:_password=cHc=",
        );
        let registry = Url::parse("https://r.test/a/").unwrap();
        for (url, expected) in [
            ("https://r.test/a/kit", Some("Bearer secret")),
            ("https://r.test/ab/kit", Some("Bearer short")),
            ("https://r.test/b/kit", Some("Basic bWU6cHc=")),
            ("http://r.test/a/kit", None),
            ("https://r.test:8443/a/kit", None),
            ("https://other.test/kit", None),
        ] {
            let header = config.authorization(&Url::parse(url).unwrap(), &registry);
            assert_eq!(header.as_deref(), expected, "{url}");
        }
    }

    #[test]
    fn the_public_registrys_tarballs_come_from_the_mirror() {
        let (public, other) = (
            "https://registry.npmjs.org/a/-/a-1.tgz",
            "https://cdn.test/npm/a.tgz",
        );
        for (more, address, expected) in [
            ("", public, "https://mirror.test/npm/a/-/a-1.tgz"),
            ("", other, other),
            ("replace-registry-host=never", public, public),
            (
                "replace-registry-host=always",
                other,
                "https://mirror.test/npm/a.tgz",
            ),
        ] {
            let config = config(&format!("registry=https://mirror.test/npm\n{more}"));
            assert_eq!(
                config.tarball("a", address).unwrap().unwrap().as_str(),
                expected
            );
        }
    }

    #[test]
    fn fuzz_npmrc() {
        let seeds = [
            "registry = \"https://r.test/a\" ; ours\r\n//r.test/a/:_authToken=${TOKEN}\r\n[section]",
            "@acme:registry='http://r.test:81/é'\n//r.test:81/:username=${UNSET?}me\n//r.test:81/:_password=cHc= # x",
        ];
        pinfold_test_support::fuzz(&seeds, |input| {
            let config = config(&String::from_utf8_lossy(input));
            let Ok(registry) = config.registry("@acme/kit") else {
                return;
            };
            assert!(registry.scheme().starts_with("http"));
            let header = config.authorization(&registry, &registry);
            assert!(!header.unwrap_or_default().contains('\n'));
            let elsewhere = Url::parse("https://elsewhere.test:7/kit.tgz").unwrap();
            assert_eq!(config.authorization(&elsewhere, &registry), None);
        });
    }
}
