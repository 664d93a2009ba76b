//! Where a built-in provider's server is, when that depends on the user's account.

use url::Url;

use super::RegistryError;
use super::access::Access;
use crate::Model;
use crate::api::VERTEX;
use crate::catalog::vendors::{AZURE_URL, BEDROCK_URL, VERTEX_URL};
use crate::wire::{Failure, aws};

/// What an error calls it.
pub(super) const ADDRESS: &str = "the address";
const AZURE_HOSTS: [&str; 3] = [
    ".openai.azure.com",
    ".cognitiveservices.azure.com",
    ".ai.azure.com",
];

impl Access {
    /// The model's base URL, with everything filled in but Bedrock's region.
    pub fn base_url(&self, model: &Model) -> Result<String, RegistryError> {
        let url = &model.base_url;
        let address = match url.as_str() {
            // An extension's strings never reach the environment.
            _ if self.entry.owner.is_some() => Ok(url.clone()),
            BEDROCK_URL => Ok(url.clone()),
            VERTEX_URL => self.vertex_url(),
            _ if model.api == VERTEX && !url.contains("/v1") => {
                Ok(format!("{}/v1", url.trim_end_matches('/')))
            }
            _ if self.entry.builtin.is_none() => Ok(url.clone()),
            _ if self.entry.id == "azure" => self.azure_url(url),
            _ => self.fill(url),
        };
        address.map_err(self.unresolved(ADDRESS))
    }

    /// Replaces each `{VARIABLE}` by its value, which must be one label of a host or a path.
    fn fill(&self, template: &str) -> Result<String, String> {
        let Some((before, (name, rest))) = template
            .split_once('{')
            .and_then(|(before, rest)| Some((before, rest.split_once('}')?)))
        else {
            return Ok(template.into());
        };
        let value = self
            .variable(name)
            .ok_or_else(|| format!("{name} is not set"))?;
        if !value.bytes().all(crate::wire::tools::is_name_byte) {
            return Err(format!(
                "{name} may hold only letters, digits, dashes and underscores"
            ));
        }
        Ok(format!("{before}{value}{}", self.fill(rest)?))
    }

    fn azure_url(&self, described: &str) -> Result<String, String> {
        let text = match self
            .variable("AZURE_OPENAI_BASE_URL")
            .filter(|_| described == AZURE_URL)
        {
            Some(given) => given,
            None => self
                .fill(described)
                .map_err(|cause| cause + ", and there is no AZURE_OPENAI_BASE_URL")?,
        };
        let url = Url::parse(&text)
            .ok()
            .filter(|url| url.scheme().starts_with("http"));
        let mut url = url.ok_or("AZURE_OPENAI_BASE_URL is no http or https URL")?;
        // The portal shows the endpoint in each of these forms.
        let is_azure = url
            .host_str()
            .is_some_and(|host| AZURE_HOSTS.iter().any(|end| host.ends_with(end)));
        let path = url.path().trim_end_matches('/');
        if is_azure && ["", "/openai", "/openai/responses", "/openai/v1/responses"].contains(&path)
        {
            url.set_path("/openai/v1");
            url.set_query(None);
        }
        if url.query().is_none() {
            let version = self.variable("AZURE_OPENAI_API_VERSION");
            url.query_pairs_mut()
                .append_pair("api-version", version.as_deref().unwrap_or("v1"));
        }
        Ok(url.into())
    }

    /// The name under which the user deployed `model` on Azure.
    pub fn deployment(&self, model: &Model) -> Option<String> {
        let map = self
            .variable("AZURE_OPENAI_DEPLOYMENT_NAME_MAP")
            .filter(|_| self.entry.is_builtin("azure"))?;
        let mut pairs = map.split(',').filter_map(|pair| pair.split_once('='));
        let (_, name) = pairs.find(|(id, _)| id.trim() == model.id)?;
        Some(name.trim().to_owned())
    }

    fn vertex_url(&self) -> Result<String, String> {
        let project = ["GOOGLE_CLOUD_PROJECT", "GCLOUD_PROJECT"]
            .into_iter()
            .find(|name| self.variable(name).is_some());
        // An API key names its project itself. What a command prints may be a token, which does not.
        let is_placed = project.is_some() && self.variable("GOOGLE_CLOUD_LOCATION").is_some();
        if self.is_plain_key() && !(self.is_from_command() && is_placed) {
            return Ok("https://aiplatform.googleapis.com/v1".into());
        }
        let project = self.fill(&format!(
            "{{{}}}",
            project.unwrap_or("GOOGLE_CLOUD_PROJECT")
        ))?;
        let location = self.fill("{GOOGLE_CLOUD_LOCATION}")?;
        let host = match location.as_str() {
            "global" => "aiplatform".into(),
            "us" | "eu" => format!("aiplatform.{location}.rep"),
            region => format!("{region}-aiplatform"),
        };
        Ok(format!(
            "https://{host}.googleapis.com/v1/projects/{project}/locations/{location}"
        ))
    }
}

/// The region of the endpoint, the model's ARN, the variables or the profile, in that order.
pub(super) async fn region(access: &Access, model: &Model) -> Result<String, Failure> {
    let is_name = |name: &str| {
        !name.is_empty()
            && name
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
    };
    let endpoint = model
        .base_url
        .split_once("bedrock-runtime")
        .and_then(|(_, rest)| rest.split('.').nth(1));
    let endpoint =
        endpoint.filter(|name| is_name(name) && model.base_url.contains(".amazonaws.com"));
    let arn = model
        .id
        .strip_prefix("arn:")
        .and_then(|rest| rest.split(':').nth(2))
        .filter(|name| !name.is_empty());
    let mut region = endpoint
        .or(arn)
        .map(str::to_owned)
        .or_else(|| access.variable("AWS_REGION"))
        .or_else(|| access.variable("AWS_DEFAULT_REGION"));
    if region.is_none() && access.is_ambient() {
        region = aws::profile_region(access.variable("AWS_PROFILE").as_deref()).await;
    }
    let region = region.unwrap_or_else(|| "us-east-1".into());
    // It becomes part of a host name, and an extension may choose the model id.
    let is_region = is_name(&region)
        && region.split('-').count() >= 3
        && region
            .split('-')
            .next()
            .is_some_and(|area| area.bytes().all(|byte| byte.is_ascii_lowercase()));
    if is_region {
        Ok(region)
    } else {
        Err(Failure::new(format!(
            "`{region}` is not the name of an AWS region"
        )))
    }
}

#[cfg(test)]
mod tests {
    use crate::Registry;

    #[test]
    fn an_account_gives_its_address() {
        let google =
            "GOOGLE_APPLICATION_CREDENTIALS=file GOOGLE_CLOUD_PROJECT=p GOOGLE_CLOUD_LOCATION";
        let azure = "https://r.openai.azure.com/openai/v1?api-version=v1";
        #[rustfmt::skip]
        let cases = [
            ("google-vertex", &*format!("{google}=eu GOOGLE_CLOUD_API_KEY=k"), "https://aiplatform.googleapis.com/v1"),
            ("google-vertex", &*format!("{google}=global"), "https://aiplatform.googleapis.com/v1/projects/p/locations/global"),
            ("google-vertex", &*format!("{google}=eu"), "https://aiplatform.eu.rep.googleapis.com/v1/projects/p/locations/eu"),
            ("google-vertex", &*format!("{google}=us-east5"), "https://us-east5-aiplatform.googleapis.com/v1/projects/p/locations/us-east5"),
            ("azure", "AZURE_OPENAI_API_KEY=k AZURE_OPENAI_RESOURCE_NAME=r", azure),
            ("azure", "AZURE_OPENAI_API_KEY=k AZURE_OPENAI_BASE_URL=https://r.openai.azure.com/", azure),
            ("azure", "AZURE_OPENAI_API_KEY=k AZURE_OPENAI_BASE_URL=https://r.openai.azure.com/openai/responses?api-version=2025", azure),
        ];
        let folder = tempfile::tempdir().unwrap();
        for (provider, variables, address) in cases {
            let pairs = variables.split(' ').filter_map(|pair| pair.split_once('='));
            let variables = pairs
                .map(|(name, value)| (name.into(), value.into()))
                .collect();
            let registry = Registry::load(folder.path())
                .unwrap()
                .with_environment(variables);
            let model = registry.model_of(provider).unwrap();
            assert_eq!(
                registry.access(&model).unwrap().base_url(&model).unwrap(),
                address
            );
        }
    }
}
