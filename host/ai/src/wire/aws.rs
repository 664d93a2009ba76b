//! AWS credentials and request signing.

use std::time::{Duration, SystemTime};

use aws_config::default_provider::credentials::DefaultCredentialsChain;
use aws_config::meta::region::ProvideRegion;
use aws_config::profile::ProfileFileRegionProvider;
use aws_config::provider_config::ProviderConfig;
use aws_credential_types::Credentials;
use aws_credential_types::provider::ProvideCredentials;
use aws_sigv4::http_request::{SignableBody, SignableRequest, SigningSettings};
use aws_smithy_runtime_api::client::http::{
    HttpConnector, HttpConnectorFuture, SharedHttpConnector, http_client_fn,
};
use aws_smithy_runtime_api::client::orchestrator::{HttpRequest, HttpResponse};
use aws_smithy_runtime_api::client::result::ConnectorError;
use aws_smithy_types::body::SdkBody;

use super::Failure;

type AnyError = Box<dyn std::error::Error + Send + Sync>;

/// Credentials that are about to expire are fetched again.
const EXPIRY_MARGIN: Duration = Duration::from_secs(300);
/// The chain may end at the instance metadata service, which is silent off EC2.
const LOOKUP_TIMEOUT: Duration = Duration::from_secs(10);

/// The usual chain: variables, profiles (with SSO and `credential_process`), web identity, container, instance.
#[derive(Default)]
pub(crate) struct Chain(tokio::sync::Mutex<Option<(Option<String>, Credentials)>>);

impl Chain {
    pub async fn credentials(
        &self,
        client: &reqwest::Client,
        profile: Option<String>,
        region: &str,
    ) -> Result<Credentials, Failure> {
        let mut cached = self.0.lock().await;
        let lasts = |credentials: &Credentials| {
            credentials
                .expiry()
                .is_none_or(|end| end > SystemTime::now() + EXPIRY_MARGIN)
        };
        if let Some((_, credentials)) = cached
            .as_ref()
            .filter(|(name, credentials)| *name == profile && lasts(credentials))
        {
            return Ok(credentials.clone());
        }
        let connector = SharedHttpConnector::new(Connector(client.clone()));
        let configuration = ProviderConfig::without_region()
            .with_http_client(http_client_fn(move |_, _| connector.clone()));
        let mut chain = DefaultCredentialsChain::builder()
            .configure(configuration)
            .region(aws_config::Region::new(region.to_owned()));
        if let Some(profile) = &profile {
            chain = chain.profile_name(profile);
        }
        let credentials = chain.build().await.provide_credentials().await;
        let credentials = credentials
            .map_err(|error| Failure::caused("no AWS credentials for `amazon-bedrock`", &error))?;
        *cached = Some((profile, credentials.clone()));
        Ok(credentials)
    }
}

/// The region of a profile in the AWS configuration files.
pub(crate) async fn profile_region(profile: Option<&str>) -> Option<String> {
    let provider = ProfileFileRegionProvider::builder()
        .profile_name(profile.unwrap_or("default"))
        .build();
    Some(ProvideRegion::region(&provider).await?.to_string())
}

/// Signs a Bedrock request with Signature Version 4.
pub(crate) fn sign(
    request: &mut http::Request<Vec<u8>>,
    credentials: Credentials,
    region: &str,
) -> Result<(), AnyError> {
    let identity = credentials.into();
    let parameters = aws_sigv4::sign::v4::SigningParams::builder()
        .identity(&identity)
        .region(region)
        .name("bedrock")
        .time(SystemTime::now())
        .settings(SigningSettings::default())
        .build()?;
    let headers = request
        .headers()
        .iter()
        .filter_map(|(name, value)| Some((name.as_str(), value.to_str().ok()?)));
    let signable = SignableRequest::new(
        "POST",
        request.uri().to_string(),
        headers,
        SignableBody::Bytes(request.body()),
    )?;
    let (instructions, _) =
        aws_sigv4::http_request::sign(signable, &parameters.into())?.into_parts();
    instructions.apply_to_request_http1x(request);
    Ok(())
}

/// Lends the AWS libraries our HTTP client, with its roots and proxies.
#[derive(Debug)]
struct Connector(reqwest::Client);

impl HttpConnector for Connector {
    fn call(&self, request: HttpRequest) -> HttpConnectorFuture {
        let client = self.0.clone();
        let exchange = async move {
            let request = request
                .try_into_http1x()?
                .map(|body| body.bytes().unwrap_or_default().to_vec());
            let mut request = reqwest::Request::try_from(request)?;
            *request.timeout_mut() = Some(LOOKUP_TIMEOUT);
            let answer = client.execute(request).await?;
            let (status, headers) = (answer.status(), answer.headers().clone());
            let mut response = http::Response::new(SdkBody::from(answer.bytes().await?));
            (*response.status_mut(), *response.headers_mut()) = (status, headers);
            Ok::<_, AnyError>(HttpResponse::try_from(response)?)
        };
        HttpConnectorFuture::new(async move { exchange.await.map_err(ConnectorError::io) })
    }
}
