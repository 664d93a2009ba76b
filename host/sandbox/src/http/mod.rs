//! `net:` and `secret:`: `wasi:http` through a sender of our own. There are no raw sockets.

mod body;
mod clients;
mod exchange;
mod secrets;

use std::sync::Arc;

use tokio::sync::Semaphore;
use wasmtime::StoreContextMut;
use wasmtime::component::{Linker, Resource};
use wasmtime_wasi_http::p2::bindings::http::types::{
    HostOutgoingRequest as _, Method, OutgoingRequest,
};
use wasmtime_wasi_http::{
    Error, RequestOptions, WasiBody, WasiHttpCtx, WasiHttpCtxView, WasiHttpHooks, WasiHttpView,
};

pub(crate) use self::clients::Clients;
use self::exchange::Exchange;
pub use self::secrets::placeholder;
use crate::calls::OpenCalls;
use crate::instance::State;
use crate::limits::HANDLE_BYTES;
use crate::package::Package;

/// Each is a socket of the host's. Further requests wait their turn.
const MOST_AT_ONCE: usize = 64;
const LONGEST_METHOD: usize = 64;
const LONGEST_AUTHORITY: usize = 512;

/// One instance's way to the network.
pub(crate) struct Sender {
    context: WasiHttpCtx,
    hooks: Hooks,
}

struct Hooks {
    package: Arc<Package>,
    calls: Arc<OpenCalls>,
    turns: Option<Arc<Semaphore>>,
    in_activate: bool,
}

impl Sender {
    pub fn new(package: Arc<Package>, calls: Arc<OpenCalls>) -> Self {
        let mut context = WasiHttpCtx::new();
        context.set_field_size_limit(HANDLE_BYTES);
        let hooks = Hooks {
            package,
            calls,
            turns: None,
            in_activate: true,
        };
        Self { context, hooks }
    }
}

impl WasiHttpView for State {
    fn http(&mut self) -> WasiHttpCtxView<'_> {
        self.http.hooks.in_activate = self.phase.is_restricted();
        WasiHttpCtxView {
            hooks: &mut self.http.hooks,
            table: &mut self.table,
            ctx: &mut self.http.context,
        }
    }
}

type Finished = Box<dyn Future<Output = Result<(), Error>> + Send>;

impl WasiHttpHooks for Hooks {
    fn send_request(
        &mut self,
        request: http::Request<WasiBody>,
        options: Option<RequestOptions>,
        _: Finished,
    ) -> Box<dyn Future<Output = Result<(http::Response<WasiBody>, Finished), Error>> + Send> {
        let exchange = Exchange {
            package: self.package.clone(),
            calls: self.calls.clone(),
            turns: self
                .turns
                .get_or_insert_with(|| Arc::new(Semaphore::new(MOST_AT_ONCE)))
                .clone(),
            options: options.unwrap_or_default(),
            in_activate: self.in_activate,
        };
        Box::new(async move {
            let finished: Finished = Box::new(async { Ok(()) });
            Ok((exchange.run(request).await?, finished))
        })
    }

    /// The header then comes from the URL that was checked, and a guest cannot set its own.
    fn set_host_header(&mut self) -> bool {
        false
    }

    fn p2_outgoing_body_chunk_size(&mut self) -> usize {
        HANDLE_BYTES / 2
    }
}

pub(crate) fn link(linker: &mut Linker<State>) -> wasmtime::Result<()> {
    wasmtime_wasi_http::p2::add_only_http_to_linker_async(linker)?;
    // Wasmtime keeps these two strings at any length, which would let one handle hold megabytes.
    let mut types = linker.instance("wasi:http/types@0.2.12")?;
    types.func_wrap(
        "[method]outgoing-request.set-method",
        |mut store: StoreContextMut<'_, State>,
         (request, method): (Resource<OutgoingRequest>, Method)| match &method {
            Method::Other(name) if name.len() > LONGEST_METHOD => Ok((Err(()),)),
            _ => Ok((store.data_mut().http().set_method(request, method)?,)),
        },
    )?;
    types.func_wrap(
        "[method]outgoing-request.set-authority",
        |mut store: StoreContextMut<'_, State>,
         (request, authority): (Resource<OutgoingRequest>, Option<String>)| {
            match &authority {
                Some(text) if text.len() > LONGEST_AUTHORITY => Ok((Err(()),)),
                _ => Ok((store.data_mut().http().set_authority(request, authority)?,)),
            }
        },
    )
}
