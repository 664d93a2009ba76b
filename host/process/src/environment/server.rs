//! What an MCP server gets beyond a package's program: a way through the proxy, and its secrets.

use std::env;

use pinfold_policy::setup::tools::CERTIFICATES;
use pinfold_policy::{Act, Policy, Principal};

use super::outfit::keep;
use super::{for_package, node};
use crate::credentials::Credentials;
use crate::launch::Environment;
use crate::program::MANAGED_PYTHONS;

pub(crate) fn for_server(
    policy: &Policy,
    principal: &Principal,
    credentials: Option<&Credentials>,
) -> Environment {
    let mut variables = for_package(policy, principal);
    let own = principal.private_folder(policy.dirs());
    let certificates = CERTIFICATES.map(|name| name.trim_start_matches('$'));
    for name in certificates.into_iter().chain(["SSL_CERT_DIR"]) {
        variables.extend(env::var_os(name).map(|value| (name.into(), value)));
    }
    variables.extend(node::option(&own).map(|option| ("NODE_OPTIONS".into(), option.into())));
    let pythons = policy.dirs().home.join(MANAGED_PYTHONS);
    if pythons.is_dir() {
        variables.insert("UV_PYTHON_INSTALL_DIR".into(), pythons.into());
    }
    let Some(credentials) = credentials else {
        return variables;
    };
    let secrets = credentials.variables();
    for name in secrets
        .keys()
        .filter(|name| !policy.allows(principal, Act::Env(name)))
    {
        variables.insert(name.into(), credentials.placeholder(name).into());
    }
    let bundle = own.join("authorities.pem");
    if !credentials.granted().is_empty()
        && (credentials
            .authority()
            .and_then(|ours| keep(&bundle, &ours.bundle)))
        .is_ok()
    {
        variables.extend(certificates.map(|name| (name.into(), bundle.clone().into())));
    }
    variables
}
