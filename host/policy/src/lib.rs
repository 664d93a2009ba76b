//! Capabilities, grants, the one function that decides, and the audit log.
