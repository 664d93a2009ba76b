//! Compiles a package's components and checks what they register, before it is installed.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;
use std::sync::Arc;

use async_trait::async_trait;
use pinfold_ai::Registry;
use pinfold_base::files::DraftFolder;
use pinfold_base::{Dirs, Problem};
use pinfold_packages::{
    Checked, Checker, Libraries, Package, Registered, ResourceOptions, Resources,
};
use pinfold_policy::{Capability, LimitSettings, Policy};
use pinfold_process::Confinement;

use crate::convert::line;
use crate::extension::Extension;
use crate::offers::{Kind, Offer};
use crate::protections::{Record, protections};
use crate::{Extensions, Options, Reserved, Silent, scripts};

/// The [`Checker`] for `install`, `update` and `inspect`. Nothing that it runs has any grant.
pub struct ComponentChecker {
    /// Where the compiled code goes, and where the other packages are.
    pub dirs: Dirs,
    /// The host's own names.
    pub reserved: Reserved,
}

/// A name that is in use: its kind, the name, and who has it.
type Taken = (&'static str, String, String);

#[async_trait]
impl Checker for ComponentChecker {
    async fn check(&self, package: &Package, libraries: &Libraries) -> Result<Checked, Problem> {
        let mut checked = Checked::default();
        if !package.has_code() {
            return Ok(checked);
        }
        if !package.scripts.is_empty() {
            self.expect_scripts();
        }
        scripts::survey(package, &mut checked);
        let (package, limits) = (Arc::new(package.clone()), LimitSettings::load(&self.dirs)?);
        // A resident's `activate` can use its grants and state, and an update must not get those of
        // the version before it. So it starts under an agent directory that holds nothing.
        let empty = DraftFolder::temporary()?;
        let apart = self.runner(
            &Dirs::new(&self.dirs.home, empty.path(), &self.dirs.workspace),
            empty.path(),
        )?;
        let usual = self.runner(&self.dirs, empty.path())?;
        let mut taken = self.taken(&usual, &package, &limits).await;
        let (account, bare) = (
            usual.host.account(&package, &limits),
            apart.host.account(&package, &limits),
        );
        let (mut hooks, mut are_all_known) = (BTreeSet::new(), true);
        for (source, arguments) in apart.host.programs(&package, &self.dirs, libraries).await? {
            let spec = usual.host.spec(&account, source.clone(), arguments.clone());
            let mut extension = Extension::describe(&package, &account, spec).await?;
            if extension.is_resident() {
                extension =
                    Extension::describe(&package, &bare, apart.host.spec(&bare, source, arguments))
                        .await?;
                // It may need the grants or the config that it has yet to get.
                if let Err(failure) = extension.start().await {
                    checked.warnings.push(format!("with no grants, {failure}"));
                    are_all_known = false;
                }
                extension.shut_down().await;
            }
            if let Some(problem) = extension.take_problems().into_iter().next() {
                return Err(problem);
            }
            if let Some(names) = extension
                .left_out
                .as_ref()
                .filter(|names| !names.is_empty())
            {
                checked.warnings.push(format!(
                    "left out, for using a resource or a stream, or being too large for a tool: `{}`",
                    line(&names.join("`, `"))
                ));
            }
            let is_foreign = extension.left_out.is_some();
            hooks.extend(protections(&extension.offers()));
            are_all_known &= !extension.may_register_later();
            for (_, offer) in extension.offers().0 {
                offer.check_fully()?;
                check_name(&offer, &package, is_foreign, &taken, &mut checked)?;
                list(&offer, &package, &mut checked);
                taken.push((
                    offer.kind.word(),
                    offer.name.clone(),
                    format!("another component of `{}`", package.name),
                ));
            }
        }
        let hooks = (are_all_known || !hooks.is_empty()).then_some(hooks);
        Record::new(&package, hooks).save_as_checked(&self.dirs, &package.principal());
        Ok(checked)
    }

    fn expect_scripts(&self) {
        tokio::spawn(scripts::compile_engine(self.dirs.clone()));
    }
}

impl ComponentChecker {
    /// A runner with no session and no user, which keeps its compiled code in the usual cache.
    fn runner(&self, dirs: &Dirs, empty: &Path) -> Result<Extensions, Problem> {
        let policy = Policy::load(dirs)?;
        let options = Options {
            confinement: Confinement::new(policy.clone(), pinfold_process::Options::default()),
            policy,
            models: Arc::new(Registry::load(empty)?.with_environment(HashMap::new())),
            // A package that has no consent yet has no way to the user either.
            ui: Arc::new(Silent),
            reserved: self.reserved.clone(),
            limit_text: Arc::new(|text, _, _| text),
            offline: true,
        };
        Ok(Extensions::with_cache(options, self.dirs.cache()))
    }

    /// The names of the host, and of the installed packages as far as they are known without
    /// starting a resident. A clash that is missed here is reported at load.
    async fn taken(
        &self,
        runner: &Extensions,
        package: &Package,
        limits: &LimitSettings,
    ) -> Vec<Taken> {
        let Reserved {
            tools,
            commands,
            flags,
        } = &self.reserved;
        let own = [("tool", tools), ("command", commands), ("flag", flags)].into_iter();
        let mut taken: Vec<_> = own
            .flat_map(|(word, names)| {
                names
                    .iter()
                    .map(move |name| (word, name.clone(), "Pinfold".to_owned()))
            })
            .collect();
        let installed = Resources::load(&self.dirs, &ResourceOptions::default())
            .map(|resources| resources.packages);
        for other in installed
            .iter()
            .flatten()
            .filter(|other| other.id != package.id && other.name != package.name)
        {
            let account = runner.host.account(other, limits);
            for source in crate::load::sources(other) {
                let spec = runner.host.spec(&account, source, Vec::new());
                let offers = Extension::describe(other, &account, spec)
                    .await
                    .map(|extension| extension.offers());
                for (_, offer) in offers.unwrap_or_default().0 {
                    taken.push((
                        offer.kind.word(),
                        offer.name.clone(),
                        format!("`{}`", other.name),
                    ));
                }
            }
        }
        taken
    }
}

fn check_name(
    offer: &Offer,
    package: &Package,
    is_foreign: bool,
    taken: &[Taken],
    checked: &mut Checked,
) -> Result<(), Problem> {
    let (word, name) = (offer.kind.word(), &offer.name);
    let clash = taken
        .iter()
        .find(|(kind, other, _)| word != "hook" && offer.is(kind, other));
    let Some((.., holder)) = clash else {
        return Ok(());
    };
    let message = format!(
        "the {word} `{name}` of `{}` has the name of one that {holder} already offers",
        package.name
    );
    let capability = Capability::Tool(name.clone());
    match &package.capabilities {
        None if word == "tool" && !package.scripts.is_empty() => checked.proposal.push(capability),
        Some(asked) if word == "tool" && asked.contains(&capability) => {}
        _ if is_foreign => checked.warnings.push(format!(
            "{message}, and will be left out unless you run `pinfold grant {} {capability}`",
            package.name
        )),
        // Pi's packages were named with no thought of ours, and the rest of one may still be of use.
        _ if !package.scripts.is_empty() => checked
            .warnings
            .push(format!("{message}, and will be left out")),
        _ if word == "tool" => {
            return Err(Problem::new(
                message,
                format!("rename it, or ask for `{capability}` in package.json to replace that one"),
            ));
        }
        _ => {
            return Err(Problem::new(
                message,
                "rename it, or remove the package that has the name",
            ));
        }
    }
    Ok(())
}

fn list(offer: &Offer, package: &Package, checked: &mut Checked) {
    let entry = |description: &str| Registered {
        name: offer.name.clone(),
        description: description.to_owned(),
    };
    match &offer.kind {
        Kind::Tool(spec, _) => checked.tools.push(entry(&spec.description)),
        Kind::Command { description, .. } => checked.commands.push(entry(description)),
        Kind::Flag { description, .. } => checked.flags.push(entry(description)),
        Kind::Hook {
            calling: Some(_), ..
        } => checked.hooks.push(offer.name.clone()),
        Kind::Hook { calling: None, .. } => {
            checked.warnings.push(format!(
                "`{}` hooks `{}`, an event that Pinfold never sends",
                package.name, offer.name
            ));
        }
        Kind::Provider(_) => checked.proposal.push(Capability::Provider),
    }
}
