//! Loopback servers, throwaway homes and guest builds for Pinfold's tests.
