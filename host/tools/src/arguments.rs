//! Reading the arguments that tools have in common.

use serde::Deserialize;

/// A count, which the schemas give as any number since Pi's do.
#[derive(Debug, Clone, Copy, Deserialize)]
pub(crate) struct Count(f64);

impl Count {
    /// Fractions are dropped, and what is below zero counts as zero.
    pub(crate) fn or(count: Option<Self>, default: usize) -> usize {
        count.map_or(default, |count| count.0 as usize)
    }
}
