//! Raw sockets, which no grant opens. Wasmtime would refuse them too, but tell the user nothing.

use pinfold_policy::Act;
use wasmtime::component::{Linker, Resource};
use wasmtime::{Result, StoreContextMut};
use wasmtime_wasi::p2::bindings::sockets::ip_name_lookup::ResolveAddressStream;
use wasmtime_wasi::p2::bindings::sockets::network::{ErrorCode, IpAddressFamily};
use wasmtime_wasi::p2::{Network, TcpSocket, UdpSocket};

use crate::Refusal;
use crate::instance::State;

pub(crate) fn link(linker: &mut Linker<State>) -> Result<()> {
    linker
        .instance("wasi:sockets/tcp-create-socket@0.2.12")?
        .func_wrap("create-tcp-socket", refuse::<(IpAddressFamily,), TcpSocket>)?;
    linker
        .instance("wasi:sockets/udp-create-socket@0.2.12")?
        .func_wrap("create-udp-socket", refuse::<(IpAddressFamily,), UdpSocket>)?;
    linker
        .instance("wasi:sockets/ip-name-lookup@0.2.12")?
        .func_wrap(
            "resolve-addresses",
            refuse::<(Resource<Network>, String), ResolveAddressStream>,
        )
}

fn refuse<Parameters, Made>(
    store: StoreContextMut<'_, State>,
    _: Parameters,
) -> Result<(Result<Resource<Made>, ErrorCode>,)> {
    let State { package, calls, .. } = store.data();
    // The refusal below says more than the policy's.
    drop(package.check(Act::Forbidden("use a raw socket")));
    calls.report(Refusal::Closed(format!(
        "`{}` tried to use a raw socket; a guest reaches the network only through `wasi:http`",
        package.name()
    )));
    Ok((Err(ErrorCode::AccessDenied),))
}
