//! Child processes confined by the operating system.
