//! Which mechanism holds what, on the machine at hand.

use crate::status::{RENAMES_VERSION, SIGNALS_VERSION, TRUNCATION_VERSION, UNIX_SOCKETS_VERSION};

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Means {
    pub(super) landlock: u32,
    pub(super) has_namespaces: bool,
    pub(super) has_supervisor: bool,
    /// Whether the supervisor can take a copy of a command's descriptor.
    pub(super) can_borrow: bool,
}

impl Means {
    /// Whether the supervisor must do what namespaces would.
    pub(super) fn stands_in_for_namespaces(self) -> bool {
        self.has_supervisor && !self.has_namespaces
    }

    pub(super) fn has_internet_sockets(self) -> bool {
        self.has_namespaces || self.has_supervisor
    }

    pub(super) fn landlock_holds_sockets(self) -> bool {
        self.landlock >= UNIX_SOCKETS_VERSION
    }

    /// Whether every `connect` is made by the supervisor. One that was let go ahead could be given
    /// another socket and another address by a second thread.
    pub(super) fn supervises_connections(self) -> bool {
        self.stands_in_for_namespaces()
            || self.has_supervisor && self.can_borrow && !self.landlock_holds_sockets()
    }

    pub(super) fn has_unix_sockets(self) -> bool {
        self.landlock_holds_sockets() || self.supervises_connections()
    }

    pub(super) fn leaves_signals_open(self) -> bool {
        !self.has_namespaces && self.landlock < SIGNALS_VERSION
    }

    pub(super) fn leaves_truncation_open(self) -> bool {
        !self.has_namespaces && self.landlock < TRUNCATION_VERSION
    }

    /// The first Landlock refuses every move from one folder to another.
    pub(super) fn refuses_renames(self) -> bool {
        self.landlock < RENAMES_VERSION
    }
}
