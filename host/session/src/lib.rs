//! The session tree, compaction, and the AgentSession that wires everything together.

mod compaction;
pub mod export;
pub mod tree;
