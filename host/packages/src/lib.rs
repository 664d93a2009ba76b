//! Package sources, the store, the lock file, and the discovery of resources.
