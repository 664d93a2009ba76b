//! `/packages`, `/reload` and `/trust`.

use std::collections::BTreeSet;

use pinfold_base::Problem;
use pinfold_packages::{Trust, typed_capabilities};
use pinfold_policy::audit::{self, Record};
use pinfold_policy::{Capability, Grants, Principal};

use super::wording::{count, excerpt, home_relative};
use super::{Choice, Commands, Field, Item, Outcome};

const RECENT_USES: usize = 5;

/// Reads everything again, keeping the conversation.
pub(super) async fn reload(context: &Commands) -> Outcome {
    let Commands { session, screen } = context;
    let work = async {
        session
            .reload()
            .await?
            .into_iter()
            .for_each(|diagnostic| screen.warn(diagnostic));
        let resources = session.resources();
        let counts = [
            ("package", resources.packages.len()),
            ("skill", resources.skills.len()),
            ("prompt", resources.prompts.len()),
        ];
        screen.say(format!(
            "Reloaded {}",
            counts.map(|(noun, number)| count(number, noun)).join(", ")
        ));
        Ok(())
    };
    screen.busy("Reloading", work).await
}

/// Asks whether the project is trusted, and remembers the answer.
pub(super) async fn trust(context: &Commands) -> Outcome {
    let dirs = context.session.dirs();
    let message = format!(
        "Trusting {} loads its own settings, skills and prompts, which steer the model. \
         Its packages still get only what you grant them.",
        home_relative(&dirs.workspace, &dirs)
    );
    let question = Choice::options("Trust this project?", ["No", "Yes"]).explained(message);
    let Some(trusted) = context
        .screen
        .choose(question)
        .await
        .map(|choice| choice == 1)
    else {
        return Ok(());
    };
    Trust::save(&dirs, &dirs.workspace, trusted)?;
    if trusted == context.session.resources().project_trusted {
        Ok(())
    } else {
        reload(context).await
    }
}

/// Lists the packages and the agent, and opens the one chosen.
pub(super) async fn manage(context: &Commands) -> Outcome {
    let Commands { session, screen } = context;
    let (mut selected, mut changed) = (0, false);
    loop {
        let (principals, policy) = (context.principals(), session.policy());
        let item = |principal: &Principal| {
            let granted: Vec<_> = policy
                .capabilities(principal)
                .iter()
                .map(ToString::to_string)
                .collect();
            let detail = match (granted.is_empty(), principal) {
                (true, Principal::Agent) => "its defaults".into(),
                (true, _) => "no grants".into(),
                (false, _) => granted.join(", "),
            };
            Item::new(principal.name(), detail)
        };
        let question = Choice::new(
            "Packages and their grants",
            principals.iter().map(item).collect(),
            selected,
        );
        let Some(chosen) = screen.choose(question).await else {
            break;
        };
        selected = chosen;
        loop {
            match change_one_grant(context, &principals[chosen]).await {
                Ok(true) => changed |= principals[chosen] != Principal::Agent,
                Ok(false) => break,
                Err(problem) => screen.fail(problem),
            }
        }
    }
    // A hook is only loaded while its package holds the grant that it needs.
    if changed {
        reload(context).await
    } else {
        Ok(())
    }
}

/// Shows what `principal` holds, wants and has used. Returns false once the user leaves.
async fn change_one_grant(context: &Commands, principal: &Principal) -> Result<bool, Problem> {
    let Commands { session, screen } = context;
    let (policy, dirs, name) = (session.policy(), session.dirs(), principal.name());
    let records = audit::read(&dirs, Some(name)).unwrap_or_else(|error| {
        screen.fail(error.into());
        Vec::new()
    });
    let recent = &records[records.len().saturating_sub(RECENT_USES)..];
    let granted: BTreeSet<_> = policy.capabilities(principal).into_iter().collect();
    let mut listed = granted.clone();
    let consent = policy
        .grants()
        .get(principal.id())
        .and_then(|record| record.consent.clone());
    listed.extend(consent.into_iter().flat_map(|consent| consent.asked));
    let refused = recent
        .iter()
        .filter(|record| record.outcome == audit::Outcome::Refused);
    listed.extend(
        refused.filter_map(|record| record.capability.as_ref()?.parse::<Capability>().ok()),
    );

    let item = |capability: &Capability| {
        let mark = if granted.contains(capability) {
            'x'
        } else {
            ' '
        };
        Item::new(format!("[{mark}] {capability}"), capability.describe())
    };
    let items = listed
        .iter()
        .map(item)
        .chain([Item::new("Grant something else…", "")])
        .collect();
    let question = Choice::new(format!("What {name} may do"), items, 0).explained(uses(recent));
    let Some(chosen) = screen.choose(question).await else {
        return Ok(false);
    };
    let capabilities = match listed.into_iter().nth(chosen) {
        Some(capability) if granted.contains(&capability) => {
            return context.revoke(principal, &capability).map(|()| true);
        }
        Some(capability) => vec![capability],
        None => match screen
            .read(Field::text(
                "Capability",
                "",
                "such as read:~/notes or net:example.com",
            ))
            .await
        {
            Some(text) => typed_capabilities(&[text], &dirs)?,
            None => return Ok(true),
        },
    };
    for capability in capabilities {
        grant(context, principal, capability).await?;
    }
    Ok(true)
}

async fn grant(context: &Commands, principal: &Principal, capability: Capability) -> Outcome {
    let name = principal.name();
    let options = ["No", "In this workspace", "Everywhere"];
    let question = Choice::options(format!("Grant {capability} to {name}?"), options);
    let question = question.explained(format!("It may {}.", capability.describe()));
    let Some(place @ 1..) = context.screen.choose(question).await else {
        return Ok(());
    };
    context.grant(principal, &capability, place == 1)
}

#[doc(hidden)]
impl Commands {
    /// Whoever can be granted something under this name.
    pub fn principal(&self, name: &str) -> Result<Principal, Problem> {
        let found = self.principals().into_iter().find(|one| one.name() == name);
        found.ok_or_else(|| no_longer_loaded(name))
    }

    fn principals(&self) -> Vec<Principal> {
        let resources = self.session.resources();
        let packages = resources.packages.iter().map(|package| package.principal());
        packages.chain([Principal::Agent]).collect()
    }

    /// Stores a grant, for this workspace or for all.
    pub fn grant(&self, principal: &Principal, capability: &Capability, is_local: bool) -> Outcome {
        let (name, resources) = (principal.name(), self.session.resources());
        let package = (resources.packages.iter()).find(|package| package.id == principal.id());
        if package.is_none() && *principal != Principal::Agent {
            return Err(no_longer_loaded(name));
        }
        let (policy, package) = (self.session.policy(), package.map(|package| &**package));
        pinfold_packages::grant(&policy, package, std::slice::from_ref(capability), is_local)?;
        self.screen.say(format!("Granted {capability} to {name}"));
        Ok(())
    }

    /// Takes a stored grant back, in every workspace.
    pub fn revoke(&self, principal: &Principal, capability: &Capability) -> Outcome {
        let name = principal.name();
        Grants::update(&self.session.dirs(), |grants| {
            grants.entry(principal.id(), name).revoke(capability)
        })?;
        if (self.session.policy().capabilities(principal)).contains(capability) {
            let message = format!(
                "{name} holds {capability} for this run, from the command line or a prompt"
            );
            return Err(Problem::new(message, "start Pinfold again without it"));
        }
        self.screen.say(format!("Revoked {capability} from {name}"));
        Ok(())
    }
}

fn no_longer_loaded(name: &str) -> Problem {
    Problem::new(
        format!("`{name}` is no longer loaded"),
        "open /packages again",
    )
}

fn uses(records: &[Record]) -> String {
    let line = |record: &Record| {
        let time = record.time.get(..16).unwrap_or_default().replace('T', " ");
        format!("\n{time} UTC  {}  {}", record.outcome, excerpt(&record.act))
    };
    match records {
        [] => "No use is on record.".into(),
        _ => format!(
            "Recent use:{}",
            records.iter().map(line).collect::<String>()
        ),
    }
}
