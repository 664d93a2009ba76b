//! The session tree, compaction, and the AgentSession that wires everything together.
