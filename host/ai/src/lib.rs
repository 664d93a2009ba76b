//! Messages, stream events, model providers and their registry.
