//! Capabilities, grants, the one function that decides, and the audit log.
//!
//! Whoever is about to do something for a package or for the agent describes it as an [`Act`] and
//! calls [`Policy::check`]. Nothing else in Pinfold compares a grant with anything.

mod act;
mod approval;
#[doc(hidden)]
pub mod audit;
mod capability;
mod decide;
mod denial;
mod doors;
mod files;
#[doc(hidden)]
pub mod git_config;
mod git_index;
mod grants;
mod host;
mod host_sets;
mod limits;
mod path_scope;
mod policy;
mod principal;
mod protected;
mod repository;
#[doc(hidden)]
pub mod setup;
mod survey;
mod tracked;

#[doc(hidden)]
pub use act::{Access, Act, FileIdentity};
#[doc(hidden)]
pub use approval::{Approval, ApprovalRequest, Approver, NoUser, Permit};
pub use capability::{Capability, CapabilityError};
#[doc(hidden)]
pub use denial::{Denial, Reason};
#[doc(hidden)]
pub use doors::Door;
#[doc(hidden)]
pub use files::Root;
#[doc(hidden)]
pub use grants::{Consent, GrantRecord, Grants};
#[doc(hidden)]
pub use host::{HostPattern, is_public_address};
#[doc(hidden)]
pub use host_sets::Expanded;
#[doc(hidden)]
pub use limits::{Limit, LimitExceeded, LimitSettings, Limits};
#[doc(hidden)]
pub use path_scope::PathScope;
#[doc(hidden)]
pub use policy::Policy;
#[doc(hidden)]
pub use principal::{PackageIdentity, Principal};
#[doc(hidden)]
pub use protected::{has_protected_name, is_git_control_name, may_be_protected};
#[doc(hidden)]
pub use repository::{common_folder, is_git_folder};
#[doc(hidden)]
pub use survey::{FileJudge, UNSEARCHED};
#[doc(hidden)]
pub use tracked::{Indexed, object_id};
