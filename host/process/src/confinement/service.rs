//! A program that runs for long and answers many requests, such as an MCP server.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use pinfold_policy::{Capability, Denial, Principal};

use super::{Confinement, start_error};
use crate::enclosure::Enclosure;
use crate::network::Network;
use crate::view::{Access, View};
use crate::{Child, Command, Hindrance, Level, SpawnError};

/// It has an enclosure of its own. Dropping it ends all that runs there.
pub struct Service {
    /// The program itself.
    pub child: Child,
    enclosure: Arc<Enclosure>,
}

/// What a service has been kept from.
#[derive(Default)]
pub struct Obstructions {
    /// The connections and secrets that the proxy refused.
    pub refusals: Vec<Denial>,
    /// What else it tried, as far as the system tells.
    pub hindrances: Vec<Hindrance>,
    /// The hidden files and folders in whose place it found an empty one.
    pub opened: Vec<PathBuf>,
    view: Option<Arc<View>>,
}

impl Obstructions {
    /// Whether it can read a real path, which for the system's folders takes no grant.
    pub fn readable(&self, path: &Path) -> bool {
        (self.view.as_ref()).is_some_and(|view| view.access(path) > Access::None)
    }
}

impl Service {
    /// What it has run into since the last time.
    pub fn take_obstructions(&self) -> Obstructions {
        let enclosure = &self.enclosure;
        let refusals = enclosure.network.as_ref().map(Network::take_refusals);
        let obstacles = std::mem::take(&mut *enclosure.obstacles.lock());
        let mut found = Obstructions {
            refusals: refusals.unwrap_or_default(),
            hindrances: obstacles.hindrances.into_iter().collect(),
            opened: enclosure.cell.take_opened(),
            view: enclosure.latest_view(),
        };
        if let Some(exit) = self.child.group.exit.borrow().clone() {
            found.refusals.extend(exit.refusals);
            found.hindrances.extend(exit.hindrances);
        }
        found
    }

    /// Kills it, with whatever it has started.
    pub fn end(&self) {
        self.enclosure.close();
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        self.end();
    }
}

impl Confinement {
    /// Starts a server that the user has consented to, which may lie in the workspace.
    ///
    /// `stand_in` gives what `command.env` holds where the placeholder of a secret belongs.
    pub async fn serve(
        &self,
        principal: &Principal,
        mut command: Command,
        stand_in: fn(&str) -> String,
    ) -> Result<Service, SpawnError> {
        if self.mechanisms().level() == Level::Unavailable {
            return Err(SpawnError::Unavailable);
        }
        let place = match command.program.starts_with('/') {
            true => (command.program.clone().into(), self.folder_of(&command)),
            false => self.locate(principal, &command)?,
        };
        // For the record. Its consent was to this very command.
        let permit = (self.policy).permit(principal, Capability::Exec(command.program.clone()));
        (self.policy).check(principal, pinfold_policy::Act::Exec(&command.program))?;
        drop(permit);
        // An earlier one may hold leftovers that have what has been revoked since.
        let earlier = self.enclosures.lock().remove(principal);
        earlier.iter().for_each(|earlier| earlier.close());
        let enclosure = self.enclosure(principal).map_err(start_error(&command))?;
        if let Some(credentials) = enclosure.network.as_ref().and_then(Network::secrets) {
            for name in credentials.variables().keys() {
                for (_, value) in &mut command.env {
                    *value = value.replace(&stand_in(name), &credentials.placeholder(name));
                }
            }
        }
        let child = self.start(None, principal, &command, place).await?;
        Ok(Service { child, enclosure })
    }
}
