//! The agent's built-in tools.
