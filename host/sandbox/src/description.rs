//! What a guest offers, remembered so that start-up instantiates nothing.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use futures::StreamExt as _;
use pinfold_base::files::{self, Stamp};
use pinfold_policy::Limit;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::{Digest as _, Sha256};
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use crate::calls::OpenCalls;
use crate::compile::{Kind, Linked};
use crate::imports::Recording;
use crate::instance::{self, Phase, SoleCall, activate};
use crate::{Failure, Guest, Handler, Registration, Services, Step, wit};

const VERSION: u32 = 1;

/// How a guest is run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum World {
    /// A fresh instance for every call.
    Extension,
    /// One instance that serves an inbox.
    Resident,
}

/// What a component is and offers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Description {
    /// How it is run.
    pub world: World,
    /// The calls it can answer; for a resident, all of them.
    pub handlers: Vec<Handler>,
    /// What `activate` registered. A resident registers only once it is started.
    pub registrations: Vec<Registration>,
}

/// A description, and what only an install needs to know.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Survey {
    /// What it is and offers.
    pub description: Description,
    /// Only for a component of another world: its functions that cannot be tools.
    #[serde(default)]
    pub left_out: Option<Vec<String>>,
}

/// A description, with all that `activate` read to give it.
#[derive(Serialize, Deserialize)]
struct Entry {
    version: u32,
    #[serde(flatten)]
    survey: Survey,
    /// A digest of the config, if it was read.
    config: Option<String>,
    /// Where the package was, if any of its files were looked at.
    root: Option<PathBuf>,
    files: Vec<(PathBuf, Option<Stamp>)>,
}

fn stamp(path: &Path) -> Option<Stamp> {
    std::fs::symlink_metadata(path)
        .ok()
        .as_ref()
        .map(files::stamp)
}

fn config_digest(config: &Result<Value, wit::Error>) -> String {
    hex::encode(Sha256::digest(json!(config).to_string()))
}

impl Guest {
    /// Checks and compiles the component and runs `activate`, or recalls what came of that.
    ///
    /// Of `services`, only `config.get` and `warn` are used.
    pub async fn describe(&self, services: Arc<dyn Services>) -> Result<Description, Failure> {
        Ok(self.survey(services).await?.description)
    }

    /// [`Self::describe`], with more.
    pub async fn survey(&self, services: Arc<dyn Services>) -> Result<Survey, Failure> {
        let source = &self.source;
        let key = json!([
            source.digest(),
            self.package.name(),
            self.arguments,
            source.label()
        ]);
        let name = format!("{}.json", hex::encode(Sha256::digest(key.to_string())));
        if let Some(entry) = self.cache.read_json::<Entry>(&name)
            && self.is_current(&entry, &*services).await
        {
            return Ok(entry.survey);
        }
        let entry = self.describe_afresh(&services).await?;
        if let Err(error) = self.cache.write_json(&name, &entry) {
            services.warn(format!(
                "{error}; `{}` will be slower to load",
                self.package.name()
            ));
        }
        Ok(entry.survey)
    }

    async fn is_current(&self, entry: &Entry, services: &dyn Services) -> bool {
        let files_are_same = entry.version == VERSION
            && entry
                .root
                .as_ref()
                .is_none_or(|root| root == self.package.own_files())
            && entry
                .files
                .iter()
                .all(|(path, known)| stamp(path) == *known);
        let Some(known) = entry.config.as_ref().filter(|_| files_are_same) else {
            return files_are_same;
        };
        let mut request = services.start("config.get", json!({}), mpsc::channel(1).1);
        matches!(request.steps.next().await, Some(Step::Done(config)) if config_digest(&config) == *known)
    }

    async fn describe_afresh(&self, services: &Arc<dyn Services>) -> Result<Entry, Failure> {
        let linked = self.code.on_demand(self, services).await?;
        let (mut recording, mut left_out) = (Recording::default(), None);
        let (world, handlers) = match &linked.kind {
            Kind::Own(exports) if exports.run.is_some() => (World::Resident, Handler::ALL.to_vec()),
            Kind::Own(exports) => {
                recording = self.record_activation(linked, services).await?;
                let handlers = exports.handlers.iter().map(|(handler, _)| *handler);
                (World::Extension, handlers.collect())
            }
            Kind::Foreign(foreign) => {
                let (registrations, files) = foreign.registrations(self)?;
                recording.registrations = registrations;
                recording.files.extend(files);
                left_out = Some(foreign.left_out.clone());
                (World::Extension, vec![Handler::Tool])
            }
        };
        Ok(Entry {
            version: VERSION,
            config: recording.config.as_ref().map(config_digest),
            root: (!recording.files.is_empty()).then(|| self.package.own_files().to_owned()),
            files: recording
                .files
                .into_iter()
                .map(|path| (path.clone(), stamp(&path)))
                .collect(),
            survey: Survey {
                description: Description {
                    world,
                    handlers,
                    registrations: recording.registrations,
                },
                left_out,
            },
        })
    }

    async fn record_activation(
        &self,
        linked: &Linked,
        services: &Arc<dyn Services>,
    ) -> Result<Recording, Failure> {
        let calls = Arc::new(OpenCalls::new(services.clone()));
        let phase = Phase::Describing(Box::default());
        let mut store = instance::store(self, linked, services.clone(), calls, phase)?;
        let (activated, refusals) = SoleCall::new(&store, (Limit::HookCpu, Limit::HookTime))
            .run(&CancellationToken::new(), activate(&mut store, linked))
            .await;
        for refusal in refusals {
            services.warn(refusal.to_string());
        }
        activated?;
        Ok(match store.into_data().phase {
            Phase::Describing(recorded) => *recorded,
            _ => Recording::default(),
        })
    }
}
