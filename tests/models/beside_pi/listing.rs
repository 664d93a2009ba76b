//! How many of Pi's models are listed alike.

use std::collections::{BTreeMap, HashMap};

use pinfold_ai::{Model, Registry};
use pinfold_test_support::Home;

/// The built-in catalogue is from data 25 days older than Pi's, and Pi takes the lists of OpenRouter, Vercel,
/// Hugging Face and others from those gateways themselves. So this is a floor against regress; the aim is 95%.
const LEAST_PERCENT_ALIKE: usize = 60;

fn is_alike(ours: &Model, theirs: &Model) -> bool {
    let prices = |model: &Model| {
        let rates = model.cost.rates;
        [
            rates.input,
            rates.output,
            rates.cache_read,
            rates.cache_write,
        ]
        .map(|rate| (rate * 1e5).round())
    };
    ours.context_window == theirs.context_window && prices(ours) == prices(theirs)
}

#[test]
#[ignore = "needs Node"]
fn the_share_of_pis_models_listed_with_the_same_window_and_price_does_not_fall() {
    let registry = Registry::load(&Home::new().agent).unwrap();
    let ours = registry.models();
    let ours: HashMap<_, _> = ours
        .iter()
        .map(|model| (model.reference(), model))
        .collect();
    let mut counts = BTreeMap::<_, [usize; 3]>::new();
    for theirs in super::pi_models(&registry) {
        let found = ours.get(&theirs.reference());
        for provider in [theirs.provider.clone(), "~all".into()] {
            let [all, listed, alike] = counts.entry(provider).or_default();
            *all += 1;
            *listed += usize::from(found.is_some());
            *alike += usize::from(found.is_some_and(|ours| is_alike(ours, &theirs)));
        }
    }
    for (provider, [all, listed, alike]) in &counts {
        println!("{provider:<32} {all:>5} in Pi {listed:>5} listed {alike:>5} alike");
    }
    let [all, _, alike] = counts["~all"];
    assert!(alike * 100 >= all * LEAST_PERCENT_ALIKE, "{alike} of {all}");
}
