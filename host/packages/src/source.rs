//! Where a package comes from, parsed from the text that names it.

use std::path::Path;
use std::str::FromStr;

use pinfold_base::files::real_path;
use pinfold_base::{Dirs, Hint};
use url::{Position, Url};

use crate::fetch::oci::Reference;
use crate::{Digest, Scope};

/// On these, two names after the host are a repository, even if the second ends in `.wasm`.
const FORGES: [&str; 4] = ["github.com", "gitlab.com", "codeberg.org", "bitbucket.org"];

/// A package source as written on the command line or in settings.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Source {
    /// `npm:name`, with a version, range or tag after `@`.
    Npm {
        name: String,
        wanted: Option<String>,
    },
    Git(GitSource),
    Oci(Reference),
    /// A tarball or a component on a web server.
    Url(Url),
    /// A tarball on this machine, as written.
    Tarball(String),
    /// A folder or a single extension, as written.
    Path(String),
    Builtin(String),
}

/// A repository and the branch, tag or commit wanted from it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct GitSource {
    /// What git is given.
    pub url: String,
    /// The same for every way to spell one repository.
    pub repository: String,
    pub reference: Option<String>,
}

/// Text that names no package source.
#[derive(Debug, thiserror::Error)]
#[error("`{text}` is not a package source: {reason}")]
pub(crate) struct SourceError {
    text: String,
    reason: &'static str,
}

impl Hint for SourceError {
    fn hint(&self) -> Option<String> {
        Some("a source is npm:<name>, git:<repository>, oci:<artifact>, builtin:<name>, a URL or a path".into())
    }
}

impl Source {
    /// Equal for two sources that name one package, whatever version each wants.
    pub fn key(&self, dirs: &Dirs, scope: Scope) -> String {
        let real = |path| real_path(&scope.resolve(dirs, path));
        match self {
            Self::Npm { name, .. } => format!("npm:{name}"),
            Self::Git(git) => format!("git:{}", git.repository),
            Self::Oci(reference) => reference.to_string(),
            Self::Url(url) => {
                format!(
                    "{}://{}",
                    url.scheme(),
                    &url[Position::BeforeHost..Position::AfterQuery]
                )
            }
            Self::Tarball(path) => format!("file:{}", real(path).display()),
            Self::Path(path) => path_id(&real(path)),
            Self::Builtin(name) => format!("builtin:{name}"),
        }
    }

    /// The identity that keys grants. One name in two registries is two packages.
    pub fn id(&self, dirs: &Dirs, scope: Scope, registry: Option<&str>) -> String {
        match self {
            Self::Npm { name, .. } => format!("npm:{name}#{}", registry.unwrap_or_default()),
            _ if let Some(registry) = registry => format!("{}#{registry}", self.key(dirs, scope)),
            _ => self.key(dirs, scope),
        }
    }

    /// The name that the source itself gives the package, which its manifest cannot change.
    pub fn given_name(&self) -> Option<&str> {
        match self {
            Self::Npm { name, .. } | Self::Builtin(name) => Some(name),
            _ => None,
        }
    }

    /// The path to name a package by when it has no manifest.
    pub fn place(&self) -> &str {
        let place = match self {
            Self::Git(git) => &git.repository,
            Self::Oci(reference) => &reference.repository,
            Self::Url(url) => url.path().trim_end_matches(".wasm"),
            Self::Npm { name: text, .. }
            | Self::Tarball(text)
            | Self::Path(text)
            | Self::Builtin(text) => text,
        };
        place.trim_end_matches(".tgz").trim_end_matches(".tar.gz")
    }

    /// Whether it is fetched into the store and pinned by a lock file.
    pub fn is_fetched(&self) -> bool {
        !matches!(self, Self::Path(_) | Self::Builtin(_))
    }
}

/// An identity without its registries.
pub(crate) fn key_of_id(id: &str) -> &str {
    let is_registry = |rest: &str| id.starts_with("npm:") || rest.contains("://");
    let parts = id.split_once('#').filter(|(_, rest)| is_registry(rest));
    parts.map_or(id, |(key, _)| key)
}

/// The identity of a package that is used in place at a real path.
pub(crate) fn path_id(real: &Path) -> String {
    format!("path:{}", real.display())
}

impl FromStr for Source {
    type Err = SourceError;

    fn from_str(text: &str) -> Result<Self, SourceError> {
        parse(text.trim()).map_err(|reason| SourceError {
            text: text.to_owned(),
            reason,
        })
    }
}

fn parse(text: &str) -> Result<Source, &'static str> {
    if text.is_empty() || text.contains(char::is_control) {
        return Err("it is empty or holds a control character");
    }
    if let Some(name) = text.strip_prefix("builtin:") {
        return Ok(Source::Builtin(name.to_owned()));
    }
    if let Some(request) = text.strip_prefix("npm:") {
        let (name, wanted) = split_npm_request(request.trim());
        if !is_npm_name(name) {
            return Err("an npm name looks like `kit` or `@acme/kit`");
        }
        let wanted = wanted.map(str::to_owned);
        return Ok(Source::Npm {
            name: name.to_owned(),
            wanted,
        });
    }
    if let Some(reference) = text.strip_prefix("oci:") {
        return Reference::parse(reference.trim().trim_start_matches("//")).map(Source::Oci);
    }
    let marked_git = text
        .strip_prefix("git+")
        .or_else(|| text.strip_prefix("git:"));
    if let Some(rest) = marked_git.filter(|_| !text.starts_with("git://")) {
        return parse_git(rest.trim()).map(Source::Git);
    }
    if let Some(repository) = text.strip_prefix("github:") {
        return parse_git(&format!("github.com/{repository}")).map(Source::Git);
    }
    if text.contains("://") {
        return match Url::parse(text) {
            Ok(url) if url.scheme() == "file" => {
                let path = url.to_file_path().map_err(|()| "a file URL has no host")?;
                let path = path.to_string_lossy();
                if path.contains(char::is_control) {
                    return Err("it holds a control character");
                }
                Ok(local(&path))
            }
            Ok(url) if url.scheme().starts_with("http") && is_download(&url) => {
                let names_a_digest = url.fragment().is_some_and(|text| text.starts_with("sha"));
                if names_a_digest && !is_tarball(url.path()) && digest_in(&url).is_none() {
                    return Err(Digest::SHAPE);
                }
                Ok(Source::Url(url))
            }
            _ => parse_git(text).map(Source::Git),
        };
    }
    if text.starts_with("git@") {
        return parse_git(text).map(Source::Git);
    }
    Ok(local(text))
}

fn local(path: &str) -> Source {
    if is_tarball(path) {
        Source::Tarball(path.to_owned())
    } else {
        Source::Path(path.to_owned())
    }
}

fn is_download(url: &Url) -> bool {
    let is_forge = url.host_str().is_some_and(|host| FORGES.contains(&host));
    let is_repository = is_forge && url.path().matches('/').count() == 2;
    is_tarball(url.path()) || url.path().ends_with(".wasm") && !is_repository
}

/// What follows `#` in the address of a download, as `sha256:<hex>` or as pip writes it.
pub(crate) fn digest_in(url: &Url) -> Option<Digest> {
    Digest::parse(&url.fragment()?.replacen('=', ":", 1))
}

pub(crate) fn is_tarball(path: &str) -> bool {
    path.ends_with(".tgz") || path.ends_with(".tar.gz")
}

/// Splits `@scope/name@range` at the `@` that follows the name.
pub(crate) fn split_npm_request(request: &str) -> (&str, Option<&str>) {
    match request.match_indices('@').find(|(at, _)| *at > 0) {
        Some((at, _)) => {
            let wanted = request[at + 1..].trim();
            (
                &request[..at],
                Some(wanted).filter(|wanted| !wanted.is_empty()),
            )
        }
        None => (request, None),
    }
}

/// Whether this is an npm package name, and so safe in a URL and under `node_modules`.
pub(crate) fn is_npm_name(name: &str) -> bool {
    let is_part = |part: &str| {
        !part.is_empty()
            && !part.starts_with('.')
            && part != "node_modules"
            && part
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || b"-._~".contains(&byte))
    };
    name.len() <= 214
        && match name.strip_prefix('@') {
            Some(scoped) => scoped
                .split_once('/')
                .is_some_and(|(scope, name)| is_part(scope) && is_part(name)),
            None => is_part(name),
        }
}

fn parse_git(text: &str) -> Result<GitSource, &'static str> {
    const SHAPE: &str = "a repository looks like `git:host/team/repository@ref`";
    let (scheme, rest) = text
        .split_once("://")
        .map_or((None, text), |(a, b)| (Some(a), b));
    if scheme.is_some_and(|scheme| !["file", "git", "http", "https", "ssh"].contains(&scheme)) {
        return Err("git is used over https, http, ssh, git and file URLs only");
    }
    let separators: &[char] = if scheme.is_some() {
        &['/']
    } else {
        &['/', ':']
    };
    let host_end = rest.find(separators).ok_or(SHAPE)?;
    let (authority, path) = rest.split_at(host_end);
    // A ref may hold `/` and `@`, so it starts at the first mark after the host.
    let mark = path.find('#').or_else(|| path.find('@'));
    let (path, reference) = mark.map_or((path, None), |at| (&path[..at], Some(&path[at + 1..])));
    if reference.is_some_and(|reference| !is_reference(reference)) {
        return Err("its ref is not the name of a branch, tag or commit");
    }

    let host = authority
        .rsplit('@')
        .next()
        .unwrap_or_default()
        .to_ascii_lowercase();
    let name = path[1..].trim_matches('/');
    let name = name
        .strip_suffix(".git")
        .unwrap_or(name)
        .trim_end_matches('/');
    // Git would end the host at these, and so reach another one than the identity names.
    let login = authority.rsplit_once('@').map_or("", |(login, _)| login);
    let is_decoded_first = !matches!(scheme, Some("http" | "https"));
    if name.is_empty()
        || authority.contains(['?', '#', '\\'])
        || login.contains(['[', ']'])
        || is_decoded_first && authority.contains('%')
        || host.is_empty() != (scheme == Some("file"))
        || [authority, &host, name]
            .iter()
            .any(|part| part.starts_with('-'))
        || name.split('/').any(|part| part == "..")
    {
        return Err(SHAPE);
    }
    // A port of ssh is a way to the same server; a port of HTTP is another server.
    let host = match scheme {
        Some("ssh") => host.split(':').next().unwrap_or_default(),
        Some("https") => host.trim_end_matches(":443"),
        _ => &host,
    };
    let url = match scheme {
        Some(scheme) => format!("{scheme}://{authority}{path}"),
        None if path.starts_with(':') => format!("{authority}{path}"),
        None => format!("https://{authority}{path}"),
    };
    let reference = reference.map(str::to_owned);
    Ok(GitSource {
        url,
        repository: format!("{host}/{name}"),
        reference,
    })
}

/// Refuses what git would read as an option, a refspec or a revision expression.
fn is_reference(reference: &str) -> bool {
    !reference.is_empty()
        && !reference.starts_with(['-', '+'])
        && !reference.contains([' ', ':', '~', '^', '?', '*', '[', '\\'])
        && !reference.contains("..")
        && !reference.contains("@{")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn git(text: &str) -> GitSource {
        match text.parse().unwrap() {
            Source::Git(git) => git,
            other => panic!("{text} is {other:?}"),
        }
    }

    #[test]
    fn every_spelling_of_a_repository_has_one_identity() {
        for (text, url, reference) in [
            ("git:host/t/r@feat/x", "https://host/t/r", Some("feat/x")),
            ("git@host:t/r.git", "git@host:t/r.git", None),
            ("git:git@host:t/r@v@2", "git@host:t/r", Some("v@2")),
            (
                "ssh://git@host:2222/t/r.git@v1",
                "ssh://git@host:2222/t/r.git",
                Some("v1"),
            ),
            ("git+https://Host/t/r.git", "https://Host/t/r.git", None),
            ("https://host/t/r/#v1", "https://host/t/r/", Some("v1")),
            ("git://host/t/r", "git://host/t/r", None),
        ] {
            let source = git(text);
            assert_eq!(source.repository, "host/t/r", "{text}");
            assert_eq!(
                (source.url.as_str(), source.reference.as_deref()),
                (url, reference)
            );
        }
        assert_eq!(git("git:file:///srv/r.git@main").repository, "/srv/r");
    }

    #[test]
    fn options_and_other_transports_are_refused() {
        for text in [
            "git:host/t/r@--upload-pack=x",
            "git:host/t/r#a:b",
            "git:host/t/r@",
            "git:-oProxyCommand=x:t/r",
            "ssh://user@-host/r",
            "git:ext://sh/x",
            "git:host/t/../r",
            "npm:../x",
            "file:///a%10b",
            "npm:@scope",
            "",
        ] {
            assert!(text.parse::<Source>().is_err(), "{text}");
        }
    }

    #[test]
    fn no_host_passes_for_another() {
        for text in [
            "git:https://other?@host/t/r",
            "git:https://other#@host/t/r",
            "git:other\\@host/t/r",
            "ssh://other%2f@host/t/r",
            "ssh://[other]@host/t/r",
        ] {
            assert!(text.parse::<Source>().is_err(), "{text}");
        }
        assert_eq!(git("git:https://me:p%40ss@host/t/r").repository, "host/t/r");
    }

    #[test]
    fn other_sources() {
        let npm = Source::Npm {
            name: "@acme/kit".into(),
            wanted: Some("next".into()),
        };
        assert_eq!(" npm:@acme/kit@next ".parse::<Source>().unwrap(), npm);
        assert!(matches!(
            "https://host/a.tgz?x=1".parse(),
            Ok(Source::Url(_))
        ));
        assert!(matches!(
            "https://host/t/a.wasm".parse(),
            Ok(Source::Url(_))
        ));
        assert!(matches!(
            "https://github.com/t/a.wasm".parse(),
            Ok(Source::Git(_))
        ));
        assert!(matches!("a.tar.gz".parse(), Ok(Source::Tarball(_))));
        assert!(matches!("./a@b".parse(), Ok(Source::Path(_))));
    }

    #[test]
    fn fuzz_sources() {
        let seeds = [
            "npm:@acme/kit@^1.2",
            "git:host/t/r@feat/x",
            "git@host:t/r.git#v-1",
            "github:t/r",
            "builtin:todo",
            "oci://r.test:5000/t/r:v1",
            "ssh://git@host:22/t/r",
            "git:file:///srv/r",
            "https://host/a.tgz?x=1",
            "file:///a%20b",
            "../kit-é",
        ];
        pinfold_test_support::fuzz(&seeds, |input| {
            let Ok(source) = String::from_utf8_lossy(input).parse::<Source>() else {
                return;
            };
            match &source {
                Source::Git(git) => {
                    assert!(!git.url.starts_with('-') && !git.url.starts_with("ext::"));
                    assert!(
                        !git.reference
                            .as_ref()
                            .is_some_and(|name| name.starts_with('-'))
                    );
                }
                Source::Npm { name, .. } => {
                    assert!(name.split('/').all(|part| !part.starts_with('.')))
                }
                _ => {}
            }
            assert!(!source.place().contains(char::is_control));
        });
    }
}
