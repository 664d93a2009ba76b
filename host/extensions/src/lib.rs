//! Turns sandboxed components into the tools, commands and hooks of a session.
