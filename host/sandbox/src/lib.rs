//! Runs WebAssembly components under the policy.
