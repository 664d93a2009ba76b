//! From a component's bytes to code that is ready to instantiate.

mod cache;
mod engine;
mod preview1;
mod source;

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Weak};

use parking_lot::Mutex;
use pinfold_policy::Limits;
use tokio::sync::OnceCell;
use wasmtime::component::{Component, InstancePre};

pub(crate) use self::cache::{Cache, check_private};
use self::engine::Runtime;
pub(crate) use self::engine::{advance_epoch, free_slot};
pub use self::source::{ComponentError, Source};
use crate::foreign::Foreign;
use crate::handlers::Exports;
use crate::instance::State;
use crate::package::Package;
use crate::{Failure, Guest, Services};

/// Loaded code by cache folder and digest, so that packages on one engine load it once.
static LOADED: LazyLock<Mutex<HashMap<CodeKey, Weak<Code>>>> = LazyLock::new(Mutex::default);

type CodeKey = (std::path::PathBuf, [u8; 32]);

/// A component whose imports and exports have been matched with ours.
pub(crate) struct Linked {
    pub pre: InstancePre<State>,
    pub kind: Kind,
}

/// Whose world a component was built for.
pub(crate) enum Kind {
    Own(Exports),
    Foreign(Foreign),
}

impl Linked {
    pub fn own_exports(&self, package: &Package) -> Result<&Exports, Failure> {
        match &self.kind {
            Kind::Own(exports) => Ok(exports),
            Kind::Foreign(_) => Err(Failure::Activation {
                package: package.name().to_owned(),
                message: "it does not export `activate`".into(),
            }),
        }
    }
}

/// One component, loaded for each engine when that first needs it.
pub(crate) struct Code {
    key: CodeKey,
    pooled: OnceCell<Option<Linked>>,
    on_demand: OnceCell<Linked>,
    /// Held while loading, so that the second engine finds what the first compiled.
    loading: tokio::sync::Mutex<()>,
}

impl Code {
    pub fn shared(cache: &Cache, source: &Source) -> Arc<Self> {
        let key = (cache.folder().to_owned(), source.sha256());
        let mut loaded = LOADED.lock();
        let code = loaded.get(&key).and_then(Weak::upgrade).unwrap_or_else(|| {
            Arc::new(Self {
                key: key.clone(),
                pooled: OnceCell::new(),
                on_demand: OnceCell::new(),
                loading: tokio::sync::Mutex::new(()),
            })
        });
        loaded.insert(key, Arc::downgrade(&code));
        code
    }

    /// None if there is no pool, or the component does not fit its slots.
    pub async fn pooled(
        &self,
        guest: &Guest,
        services: &Arc<dyn Services>,
    ) -> Result<Option<&Linked>, Failure> {
        let load = || {
            self.load(guest, services, |loader| {
                match Runtime::pooled().map(|runtime| loader.link(runtime)) {
                    Some(Err(Failure::Component(ComponentError::Engine(_)))) => Ok(None),
                    other => other.transpose(),
                }
            })
        };
        Ok(self.pooled.get_or_try_init(load).await?.as_ref())
    }

    pub async fn on_demand(
        &self,
        guest: &Guest,
        services: &Arc<dyn Services>,
    ) -> Result<&Linked, Failure> {
        let link =
            |loader: Loader| loader.link(Runtime::on_demand().map_err(ComponentError::Engine)?);
        self.on_demand
            .get_or_try_init(|| self.load(guest, services, link))
            .await
    }

    async fn load<T: Send + 'static>(
        &self,
        guest: &Guest,
        services: &Arc<dyn Services>,
        link: fn(Loader) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let _loading = self.loading.lock().await;
        let loader = Loader {
            source: guest.source.clone(),
            cache: guest.cache.clone(),
            limits: guest.package.limits.clone(),
            services: services.clone(),
        };
        tokio::task::spawn_blocking(move || link(loader))
            .await
            .map_err(|error| ComponentError::Engine(error.to_string()))?
    }
}

impl Drop for Code {
    fn drop(&mut self) {
        let mut loaded = LOADED.lock();
        if loaded
            .get(&self.key)
            .is_some_and(|code| code.strong_count() == 0)
        {
            loaded.remove(&self.key);
        }
    }
}

struct Loader {
    source: Source,
    cache: Arc<Cache>,
    limits: Limits,
    services: Arc<dyn Services>,
}

impl Loader {
    fn link(&self, runtime: &Runtime) -> Result<Linked, Failure> {
        let component = self.component(runtime)?;
        let name = || self.source.name();
        let mismatch = |error: wasmtime::Error| ComponentError::Mismatch {
            name: name(),
            cause: source::cause(&error),
        };
        let pre = runtime
            .linker
            .instantiate_pre(&component)
            .map_err(mismatch)?;
        let kind = if is_ours(&component) {
            Kind::Own(Exports::find(&pre).map_err(mismatch)?)
        } else {
            let foreign = Foreign::find(&component);
            let foreign = foreign.ok_or_else(|| ComponentError::ForeignWorld { name: name() })?;
            if foreign.is_useless() {
                let names = foreign.left_out.join("`, `");
                return Err(mismatch(wasmtime::format_err!(
                    "all that it exports uses a resource, or is too large for a tool: `{names}`"
                ))
                .into());
            }
            Kind::Foreign(foreign)
        };
        Ok(Linked { pre, kind })
    }

    fn component(&self, runtime: &Runtime) -> Result<Component, Failure> {
        let engine_error =
            |error: wasmtime::Error| Failure::from(ComponentError::Engine(format!("{error:#}")));
        let compiled = self.cache.compiled(&runtime.engine, &self.source);
        match compiled.load() {
            Ok(Some(component)) => return component.map_err(engine_error),
            Ok(None) => {}
            Err(problem) => self
                .services
                .warn(format!("{problem}; compiling {} again", self.source.name())),
        }
        let mut bytes = self.source.read(&self.limits)?;
        if wasmparser::Parser::is_core_wasm(&bytes) {
            bytes = preview1::adapt(&bytes, self.source.name())?.into();
        }
        let code = runtime
            .engine
            .precompile_component(&bytes)
            .map_err(|error| ComponentError::invalid(self.source.name(), source::cause(&error)))?;
        let (component, saved) = compiled.save(code);
        if let Err(error) = saved {
            self.services.warn(format!(
                "{error}; {} must be compiled at every start",
                self.source.name()
            ));
        }
        component.map_err(engine_error)
    }
}

/// Another world may have a function called `activate` too, so that alone does not decide.
fn is_ours(component: &Component) -> bool {
    let (kind, engine) = (component.component_type(), component.engine());
    let mut names = (kind.imports(engine).chain(kind.exports(engine))).map(|(name, _)| name);
    let mut exports = kind.exports(engine).map(|(name, _)| name);
    kind.get_export(engine, "activate").is_some()
        && (names.any(|name| name.starts_with("pinfold:extension/"))
            || exports.all(|name| name == "activate" || name == "run"))
}
