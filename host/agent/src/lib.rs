//! The agent loop, its queues, and the traits for tools and hooks.
