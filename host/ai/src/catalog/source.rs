//! Makes the catalogue from the data of models.dev.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::path::Path;
use std::time::Duration;

use pinfold_base::files::{read_optional_text, read_text, write_atomic};
use pinfold_base::text::one_line;
use pinfold_base::{FileError, Problem, http};
use serde::Deserialize;
use serde_json::{Value, json};

use super::vendors::{VENDORS, VERTEX_PROVIDER, Vendor};
use super::{BUILT_IN, FILE, Header, Row, VERSION};
use crate::api::{ANTHROPIC, CHAT, GEMINI, RESPONSES};
use crate::{Model, PriceTier, Prices, Rates};

/// Where the data is published.
pub const CATALOG_SOURCE: &str = "https://models.dev/api.json";
const CREDIT: &str = "From models.dev. Copyright (c) 2025 models.dev, MIT licence";
const LARGEST_DATA: usize = 64 << 20;
const TIMEOUT: Duration = Duration::from_secs(120);

/// What [`update_catalog`] stored.
#[derive(Debug, serde::Serialize)]
#[serde(rename_all = "camelCase")]
pub struct CatalogUpdate {
    pub models: usize,
    /// The day of the latest change in the data.
    pub updated: String,
    /// False if the built-in catalogue is newer, and so still the one in use.
    pub is_used: bool,
}

/// The providers of the data, by its own ids.
type Data = BTreeMap<String, Value>;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Listing {
    id: String,
    name: String,
    tool_call: bool,
    reasoning: bool,
    reasoning_options: Vec<Value>,
    modalities: BTreeMap<String, Vec<String>>,
    limit: BTreeMap<String, u64>,
    cost: Value,
    provider: Value,
    status: String,
    release_date: String,
    last_updated: String,
    canonical_model_id: String,
}

/// Replaces the catalogue in the agent directory with one made from `source`, a URL or a file.
pub async fn update_catalog(agent_folder: &Path, source: &str) -> Result<CatalogUpdate, Problem> {
    let unusable = |cause: String| {
        Problem::new(
            format!("cannot get the list of models from {source}: {cause}"),
            "the list is unchanged; check your connection, or name a copy of models.dev's api.json with --from",
        )
    };
    let path = agent_folder.join(FILE);
    if let Ok(Some(text)) = read_optional_text(&path)
        && let Err(newer @ FileError::Newer { .. }) = Header::of(&text, &path)
    {
        return Err(newer.into());
    }
    let text = match source.starts_with("https://") || source.starts_with("http://") {
        true => download(source).await.map_err(unusable)?,
        false => read_text(Path::new(source))?,
    };
    let data = serde_json::from_str(text.trim_start_matches('\u{feff}'))
        .map_err(|error| unusable(format!("it is not a JSON object ({error})")))?;

    let mut header = Header {
        version: VERSION,
        updated: String::new(),
        credit: CREDIT.into(),
    };
    let rows = VENDORS
        .iter()
        .flat_map(|vendor| rows(vendor, &data, &mut header.updated));
    let lines: Vec<_> = rows.map(|row| format!("{}\n", json!(row))).collect();
    if lines.is_empty() {
        return Err(unusable("it lists no model of a built-in provider".into()));
    }
    write_atomic(
        &path,
        format!("{}\n{}", json!(header), lines.concat()).as_bytes(),
    )?;
    Ok(CatalogUpdate {
        models: lines.len(),
        is_used: header.updated >= Header::of(BUILT_IN, &path)?.updated,
        updated: header.updated,
    })
}

async fn download(url: &str) -> Result<String, String> {
    let failed = |error: reqwest::Error| http::describe(&error.without_url());
    let client = http::client_builder()
        .timeout(TIMEOUT)
        .build()
        .map_err(failed)?;
    let response = client.get(url).send().await.map_err(failed)?;
    let (mut response, mut body) = (response.error_for_status().map_err(failed)?, Vec::new());
    while let Some(chunk) = response.chunk().await.map_err(failed)? {
        body.extend_from_slice(&chunk);
        if body.len() > LARGEST_DATA {
            return Err(format!("it is larger than {} MiB", LARGEST_DATA >> 20));
        }
    }
    String::from_utf8(body).map_err(|_| "it is not text".into())
}

/// The data's ids for a provider. The first that lists a model counts.
fn names_in_data(provider: &'static str) -> Vec<&'static str> {
    match provider {
        "ant-ling" => vec!["bailing"],
        // Azure serves OpenAI's models under their own ids, often before the data says so.
        "azure" => vec!["azure", "openai"],
        "cloudflare-ai-gateway" => vec![provider, "cloudflare-workers-ai"],
        "fireworks" => vec!["fireworks-ai"],
        "kimi-coding" => vec!["kimi-code-plan-cn"],
        "qwen-token-plan" | "qwen-token-plan-individual" => vec!["alibaba-token-plan"],
        "qwen-token-plan-cn" | "qwen-token-plan-individual-cn" => vec!["alibaba-token-plan-cn"],
        "together" => vec!["togetherai"],
        "vercel-ai-gateway" => vec!["vercel"],
        "zai" => vec!["zai-coding-plan"],
        "zai-coding-cn" => vec!["zhipuai-coding-plan"],
        _ => vec![provider],
    }
}

/// A provider's models that can call tools: current ones before retired ones, and new before old.
fn rows(vendor: &Vendor, data: &Data, updated: &mut String) -> Vec<Row> {
    let (mut ids, mut found) = (HashSet::new(), Vec::new());
    for name in names_in_data(vendor.id) {
        let models = data
            .get(name)
            .and_then(|provider| provider["models"].as_object());
        let listings = models
            .into_iter()
            .flatten()
            .filter_map(|(_, model)| Listing::deserialize(model).ok());
        for listing in listings {
            if let Some(row) = listing
                .row(vendor, data)
                .filter(|row| ids.insert(row.id.clone()))
            {
                if listing.last_updated.parse::<jiff::civil::Date>().is_ok() {
                    *updated = listing.last_updated.max(std::mem::take(updated));
                }
                let rank = (
                    listing.status == "deprecated",
                    Reverse(listing.release_date),
                    row.id.clone(),
                );
                found.push((rank, row));
            }
        }
    }
    found.sort_by(|first, second| first.0.cmp(&second.0));
    found.into_iter().map(|(_, row)| row).collect()
}

impl Listing {
    fn row(&self, vendor: &Vendor, data: &Data) -> Option<Row> {
        let has = |side: &str, kind: &str| {
            (self.modalities.get(side)).is_some_and(|kinds| kinds.iter().any(|one| one == kind))
        };
        let limit = |name: &str| self.limit.get(name).copied().filter(|size| *size > 0);
        // Gateways' listings of Claude sometimes offer what the model refuses.
        let makers = (self.canonical_model_id.strip_prefix("anthropic/"))
            .and_then(|id| data.get("anthropic")?["models"][id]["reasoning_options"].as_array());
        let options = makers.unwrap_or(&self.reasoning_options);
        let option = |kind: &str| options.iter().find(|option| option["type"] == kind);
        let is_id = !self.id.is_empty() && self.id.bytes().all(|byte| byte.is_ascii_graphic());
        if !(is_id && self.tool_call && has("output", "text")) {
            return None;
        }
        let (id, api) = self.route(vendor.id)?;
        let cost = prices(self.list_price(vendor.id, data).unwrap_or(&self.cost));
        let mut context = limit("context")?;
        // Past this size OpenAI charges double for the whole request, so a session compacts before it.
        if vendor.id == "openai" && !id.ends_with("-pro") {
            context =
                (cost.tiers.first()).map_or(context, |tier| tier.input_tokens_above.min(context));
        }
        let efforts = option("effort").and_then(|option| option["values"].as_array());
        Some(Row {
            provider: vendor.id.into(),
            name: one_line(if self.name.is_empty() {
                &id
            } else {
                &self.name
            })
            .to_string(),
            id,
            api: api
                .filter(|api| *api != vendor.routes[0].0)
                .map(str::to_owned),
            context,
            output: limit("output").unwrap_or(Model::DEFAULT_MAX_TOKENS),
            cost,
            images: has("input", "image"),
            thinks: self.reasoning,
            efforts: (efforts.into_iter().flatten())
                .filter_map(|word| Some(word.as_str()?.to_owned()))
                .collect(),
            toggle: option("toggle").is_some(),
            budget: option("budget_tokens").is_some(),
        })
    }

    /// The model's id and protocol, unless the provider serves it in a way that we do not speak.
    fn route(&self, provider: &str) -> Option<(String, Option<&'static str>)> {
        let id = self.id.clone();
        let library = self.provider["npm"].as_str();
        let api = match library {
            Some("@ai-sdk/anthropic") => Some(ANTHROPIC),
            Some("@ai-sdk/openai") => Some(RESPONSES),
            Some("@ai-sdk/google") => Some(GEMINI),
            _ => None,
        };
        Some(match provider {
            "azure" | "vercel-ai-gateway" if self.provider["api"].is_string() => return None,
            VERTEX_PROVIDER if library.is_some() => return None,
            "azure" => (
                id,
                (self.provider["shape"] == "completions").then_some(CHAT),
            ),
            "opencode" | "opencode-go" | "github-copilot" => (id, api),
            // The gateway passes these two on untouched, under their makers' ids.
            "cloudflare-ai-gateway" => match (api, id.split_once('/')?) {
                (Some(ANTHROPIC), (_, name)) => (name.replace('.', "-"), api),
                (Some(RESPONSES), (_, name)) => (name.into(), api),
                (_, ("@cf", _)) => (format!("workers-ai/{id}"), None),
                _ => (id, None),
            },
            _ => (id, None),
        })
    }

    /// A coding plan has no price for a token, so its use is shown at the maker's list price, as Pi shows it.
    fn list_price<'a>(&self, provider: &str, data: &'a Data) -> Option<&'a Value> {
        let is_plan = ["kimi-coding", "zai", "zai-coding-cn"].contains(&provider);
        let (maker, id) = self
            .canonical_model_id
            .split_once('/')
            .filter(|_| is_plan)?;
        let maker = if maker == "zhipuai" { "zai" } else { maker };
        data.get(maker)?["models"][id].get("cost")
    }
}

fn prices(cost: &Value) -> Prices {
    let rates = |cost: &Value| {
        let rate = |name: &str| cost[name].as_f64().unwrap_or_default().max(0.0);
        Rates {
            input: rate("input"),
            output: rate("output"),
            cache_read: rate("cache_read"),
            cache_write: rate("cache_write"),
        }
    };
    let tiers = cost["tiers"]
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(|tier| {
            Some(PriceTier {
                input_tokens_above: tier["tier"]["size"].as_u64().filter(|size| *size > 0)?,
                rates: rates(tier),
            })
        });
    Prices {
        rates: rates(cost),
        tiers: tiers.collect(),
    }
}
