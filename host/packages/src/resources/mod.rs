//! Everything that a session is made from, built anew at each start and reload.

mod context;
mod discovered;
mod inventory;
mod loose;
mod packages;
mod unloaded;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use pinfold_base::{Diagnostic, Dirs, Problem};

pub use context::ContextFile;
pub(crate) use inventory::{Item, inventory};
pub(crate) use packages::{Opened, Opener};
pub use unloaded::Unloaded;

pub use self::discovered::Discovered;
use crate::discover::{Found, Kind};
use crate::{Origin, Package, PromptTemplate, Scope, Settings, Skill, Theme, Trust, arguments};

/// What the command line adds and takes away. What a flag names loads in spite of its `no_` flag.
#[derive(Debug, Clone, Default)]
pub struct ResourceOptions {
    /// `-e`: sources. Remote ones must first be fetched with [`crate::fetch_for_run`].
    pub extensions: Vec<String>,
    /// `--skill`
    pub skills: Vec<PathBuf>,
    /// `--prompt-template`
    pub prompts: Vec<PathBuf>,
    /// `--theme`
    pub themes: Vec<PathBuf>,
    /// `--no-extensions`
    pub no_extensions: bool,
    /// `--no-skills`
    pub no_skills: bool,
    /// `--no-prompt-templates`
    pub no_prompts: bool,
    /// `--no-themes`
    pub no_themes: bool,
    /// `--no-context-files`
    pub no_context_files: bool,
    /// `--approve` or `--no-approve`
    pub approve: Option<bool>,
    /// `--system-prompt`: text, or the path of a file.
    pub system_prompt: Option<String>,
    /// `--append-system-prompt`: each is text, or the path of a file.
    pub append_system_prompt: Vec<String>,
}

impl ResourceOptions {
    fn of(&self, kind: Kind) -> (&[PathBuf], bool) {
        match kind {
            Kind::Extensions => (&[], self.no_extensions),
            Kind::Skills => (&self.skills, self.no_skills),
            Kind::Prompts => (&self.prompts, self.no_prompts),
            Kind::Themes => (&self.themes, self.no_themes),
        }
    }
}

/// One consistent reading of settings, packages and loose files.
#[derive(Debug, Clone, Default)]
pub struct Resources {
    /// The settings in force.
    pub settings: Settings,
    /// Whether the project's own settings and resources were loaded.
    pub project_trusted: bool,
    /// Those named by flags, then the project's, then the user's.
    pub packages: Vec<Arc<Package>>,
    /// Those whose code ought to run, and cannot.
    pub unloaded: Vec<Unloaded>,
    /// With unique names.
    pub skills: Vec<Skill>,
    /// With unique names.
    pub prompts: Vec<PromptTemplate>,
    /// With unique names.
    pub themes: Vec<Theme>,
    /// From the most general to the nearest.
    pub context_files: Vec<ContextFile>,
    /// Replaces the default system prompt.
    pub system_prompt: Option<String>,
    /// Follows the system prompt.
    pub append_system_prompt: Vec<String>,
    /// What was skipped or repaired, the settings' warnings included.
    pub diagnostics: Vec<Diagnostic>,
}

/// The settings in force, and the trust that decided whether the project's are among them.
pub(crate) fn settings_and_trust(
    dirs: &Dirs,
    approve: Option<bool>,
) -> Result<(Settings, Trust), Problem> {
    let mut settings = Settings::load(dirs, false)?;
    let trust = Trust::of(dirs, &settings, approve)?;
    if trust == Trust::Trusted {
        settings.add_project(dirs)?;
    }
    Ok((settings, trust))
}

impl Resources {
    /// Reads everything, with no network request and nothing compiled.
    ///
    /// Fails for settings that do not parse and for an `-e` that cannot load. Anything else that
    /// is wrong is skipped, with a diagnostic.
    pub fn load(dirs: &Dirs, options: &ResourceOptions) -> Result<Self, Problem> {
        let _reading = crate::install::reading(dirs);
        let (settings, trust) = settings_and_trust(dirs, options.approve)?;
        let project_trusted = trust == Trust::Trusted;
        let diagnostics = settings.diagnostics.clone();
        let mut resources = Self {
            settings,
            project_trusted,
            diagnostics,
            ..Self::default()
        };
        if trust == Trust::Undecided {
            resources.diagnostics.push(
                Diagnostic::new("this project's settings, skills and packages are not loaded, because it is not trusted")
                    .with_hint("pass --approve to trust it for one run, or --no-approve to go without"),
            );
        }
        let mut opener = Opener::new(dirs);
        resources.add_loose(&mut opener, options);
        resources.add_packages(&mut opener, trust, options)?;
        opener.cache.save();
        resources.drop_shadowed();
        resources.add_instructions(dirs, options)?;
        Ok(resources)
    }

    /// The message that `/skill:name request` or `/template arguments` stands for, if it is one.
    pub fn expand(&self, input: &str) -> Result<Option<String>, Problem> {
        let Some((name, rest)) = arguments::split_command(input) else {
            return Ok(None);
        };
        if let Some(name) = name.strip_prefix("skill:") {
            let skill = self.skills.iter().find(|skill| skill.name == name);
            return skill.map(|skill| skill.expand(rest)).transpose();
        }
        Ok(self
            .prompts
            .iter()
            .find(|prompt| prompt.name == name)
            .map(|prompt| prompt.expand(rest)))
    }

    /// The real paths of skills and packages, which the agent may read wherever they are.
    pub fn readable_paths(&self) -> Vec<PathBuf> {
        let roots = self.packages.iter().map(|package| package.root.as_path());
        roots
            .chain(self.skills.iter().map(Skill::extent))
            .map(Path::to_owned)
            .collect()
    }

    fn add_loose(&mut self, opener: &mut Opener, options: &ResourceOptions) {
        let (dirs, cache) = (opener.dirs, &mut opener.cache);
        for kind in [Kind::Skills, Kind::Prompts, Kind::Themes] {
            let (flagged, is_off) = options.of(kind);
            let mut places = loose::flagged(dirs, cache, kind, flagged);
            for scope in inventory::scopes(dirs, self.project_trusted, kind).filter(|_| !is_off) {
                places.extend(loose::configured(dirs, cache, &self.settings, scope, kind));
            }
            places
                .into_iter()
                .for_each(|(origin, found)| self.add(&origin, found));
        }
    }

    fn add_packages(
        &mut self,
        opener: &mut Opener,
        trust: Trust,
        options: &ResourceOptions,
    ) -> Result<(), Problem> {
        let (items, diagnostics) = inventory(opener, &self.settings, self.project_trusted, options);
        self.diagnostics.extend(diagnostics);
        self.unloaded = unloaded::find(opener.dirs, &self.settings, trust, options, &items);
        for Item {
            declaration,
            opened,
            problem,
            is_replaced,
            ..
        } in items
        {
            if let Some(Problem { message, hint }) = problem {
                let name = opened.map_or(declaration.source, |opened| opened.package.name);
                let message = format!("`{name}` is not loaded: {message}");
                if declaration.scope == Scope::Run {
                    return Err(Problem { message, hint });
                }
                self.diagnostics.push(Diagnostic {
                    message,
                    path: None,
                    hint,
                });
            } else if let Some(mut opened) = opened.filter(|_| !is_replaced) {
                for kind in Kind::ALL {
                    if options.of(kind).1 && declaration.scope != Scope::Run {
                        opened.retain(kind, |_| false);
                    }
                }
                // The flaws of a fetched package were shown at install, and are not the user's to mend.
                if !opened.package.is_local() {
                    opened.found.diagnostics.clear();
                }
                self.add(&opened.package.origin, opened.found);
                self.packages.push(Arc::new(opened.package));
            }
        }
        Ok(())
    }

    fn add(&mut self, origin: &Origin, found: Found) {
        let Found {
            skills,
            prompts,
            themes,
            diagnostics,
            ..
        } = found;
        let origin = || origin.clone();
        self.skills.extend(skills.into_iter().map(|skill| Skill {
            origin: origin(),
            ..skill
        }));
        self.prompts
            .extend(prompts.into_iter().map(|prompt| PromptTemplate {
                origin: origin(),
                ..prompt
            }));
        self.themes.extend(themes.into_iter().map(|theme| Theme {
            origin: origin(),
            ..theme
        }));
        self.diagnostics.extend(diagnostics);
    }

    fn drop_shadowed(&mut self) {
        let diagnostics = &mut self.diagnostics;
        keep_first("skill", &mut self.skills, diagnostics, |one| {
            (&one.name, &one.path, &one.origin)
        });
        keep_first("prompt", &mut self.prompts, diagnostics, |one| {
            (&one.name, &one.path, &one.origin)
        });
        keep_first("theme", &mut self.themes, diagnostics, |one| {
            (&one.name, &one.path, &one.origin)
        });
    }

    fn add_instructions(&mut self, dirs: &Dirs, options: &ResourceOptions) -> Result<(), Problem> {
        if !options.no_context_files {
            self.context_files = context::context_files(dirs, &mut self.diagnostics);
        }
        let mut file =
            |name| context::system_file(dirs, name, self.project_trusted, &mut self.diagnostics);
        self.system_prompt = match &options.system_prompt {
            Some(value) => Some(context::text_or_file(dirs, value)?),
            None => file("SYSTEM.md"),
        };
        self.append_system_prompt = match options.append_system_prompt.as_slice() {
            [] => Vec::from_iter(file("APPEND_SYSTEM.md")),
            values => values
                .iter()
                .map(|value| context::text_or_file(dirs, value))
                .collect::<Result<_, _>>()?,
        };
        Ok(())
    }
}

/// Of resources with one name, keeps the flag's, else the project's, the user's, a package's.
fn keep_first<T>(
    noun: &str,
    resources: &mut Vec<T>,
    diagnostics: &mut Vec<Diagnostic>,
    parts: fn(&T) -> (&String, &PathBuf, &Origin),
) {
    resources.sort_by_key(|resource| {
        let origin = parts(resource).2;
        (origin.scope != Scope::Run, origin.package.is_some())
    });
    let mut winners: HashMap<String, PathBuf> = HashMap::with_capacity(resources.len());
    resources.retain(|resource| {
        let (name, path, _) = parts(resource);
        let Some(winner) = winners.get(name) else {
            winners.insert(name.clone(), path.clone());
            return true;
        };
        if winner != path {
            let message = format!(
                "skipped: the {noun} `{name}` in {} comes first",
                winner.display()
            );
            diagnostics.push(Diagnostic::new(message).at(path));
        }
        false
    });
}
