//! Token counts and what they cost.

use std::ops::AddAssign;

use serde::{Deserialize, Serialize, Serializer};

use crate::Extra;

/// The tokens of one reply. `input` leaves out what was read from or written to the cache.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Usage {
    pub input: u64,
    pub output: u64,
    pub cache_read: u64,
    pub cache_write: u64,
    /// The part of `cache_write` that is kept for an hour.
    #[serde(rename = "cacheWrite1h", skip_serializing_if = "Option::is_none")]
    pub cache_write_hour: Option<u64>,
    /// The part of `output` spent on thinking.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reasoning: Option<u64>,
    pub total_tokens: u64,
    pub cost: Cost,
    #[serde(flatten)]
    pub extra: Extra,
}

impl Usage {
    /// The tokens of the request, cached or not.
    pub fn prompt_tokens(&self) -> u64 {
        self.input
            .saturating_add(self.cache_read)
            .saturating_add(self.cache_write)
    }

    /// Fills in the total and the cost from the counts.
    pub fn price(&mut self, prices: &Prices) {
        let prompt = self.prompt_tokens();
        let tier = prices
            .tiers
            .iter()
            .filter(|tier| prompt > tier.input_tokens_above);
        let rates = tier
            .max_by_key(|tier| tier.input_tokens_above)
            .map_or(&prices.rates, |tier| &tier.rates);
        let dollars = |tokens: u64, rate: f64| tokens as f64 * rate / 1e6;
        let hour = self.cache_write_hour.unwrap_or(0).min(self.cache_write);
        let cost = &mut self.cost;
        cost.input = dollars(self.input, rates.input);
        cost.output = dollars(self.output, rates.output);
        cost.cache_read = dollars(self.cache_read, rates.cache_read);
        // An hour's retention costs twice the input rate.
        cost.cache_write =
            dollars(self.cache_write - hour, rates.cache_write) + dollars(hour, rates.input * 2.0);
        cost.total = cost.input + cost.output + cost.cache_read + cost.cache_write;
        self.total_tokens = prompt.saturating_add(self.output);
    }
}

impl AddAssign<&Usage> for Usage {
    fn add_assign(&mut self, other: &Usage) {
        self.input = self.input.saturating_add(other.input);
        self.output = self.output.saturating_add(other.output);
        self.cache_read = self.cache_read.saturating_add(other.cache_read);
        self.cache_write = self.cache_write.saturating_add(other.cache_write);
        self.total_tokens = self.total_tokens.saturating_add(other.total_tokens);
        for (sum, more) in [
            (&mut self.reasoning, other.reasoning),
            (&mut self.cache_write_hour, other.cache_write_hour),
        ] {
            *sum = more
                .map(|more| more.saturating_add(sum.unwrap_or(0)))
                .or(*sum);
        }
        self.cost.input += other.cost.input;
        self.cost.output += other.cost.output;
        self.cost.cache_read += other.cost.cache_read;
        self.cost.cache_write += other.cost.cache_write;
        self.cost.total += other.cost.total;
    }
}

/// US dollars spent.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Cost {
    #[serde(serialize_with = "as_javascript")]
    pub input: f64,
    #[serde(serialize_with = "as_javascript")]
    pub output: f64,
    #[serde(serialize_with = "as_javascript")]
    pub cache_read: f64,
    #[serde(serialize_with = "as_javascript")]
    pub cache_write: f64,
    #[serde(serialize_with = "as_javascript")]
    pub total: f64,
    #[serde(flatten)]
    pub extra: Extra,
}

/// JavaScript writes `0`, never `0.0`.
fn as_javascript<S: Serializer>(number: &f64, serializer: S) -> Result<S::Ok, S::Error> {
    let whole = *number as i64;
    if whole as f64 == *number {
        serializer.serialize_i64(whole)
    } else {
        serializer.serialize_f64(*number)
    }
}

/// US dollars for a million tokens.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Rates {
    #[serde(serialize_with = "as_javascript")]
    pub input: f64,
    #[serde(serialize_with = "as_javascript")]
    pub output: f64,
    #[serde(serialize_with = "as_javascript")]
    pub cache_read: f64,
    #[serde(serialize_with = "as_javascript")]
    pub cache_write: f64,
}

/// What a model charges.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Prices {
    #[serde(flatten)]
    pub rates: Rates,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tiers: Vec<PriceTier>,
}

/// Rates for the whole of a request that is larger than a threshold.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PriceTier {
    pub input_tokens_above: u64,
    #[serde(flatten)]
    pub rates: Rates,
}
