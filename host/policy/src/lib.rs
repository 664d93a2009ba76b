//! Capabilities, grants, the one function that decides, and the audit log.
//!
//! Whoever is about to do something for a package or for the agent describes it as an [`Act`] and
//! calls [`Policy::check`]. Nothing else in Pinfold compares a grant with anything.

mod act;
mod approval;
pub mod audit;
mod capability;
mod decide;
mod denial;
mod files;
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
pub mod setup;
mod survey;
mod tracked;

pub use act::{Access, Act, FileIdentity};
pub use approval::{Approval, ApprovalRequest, Approver, NoUser, Permit};
pub use capability::{Capability, CapabilityError};
pub use denial::{Denial, Reason};
pub use files::Root;
pub use grants::{Consent, GrantRecord, Grants};
pub use host::{HostPattern, is_public_address};
pub use host_sets::Expanded;
pub use limits::{Limit, LimitExceeded, LimitSettings, Limits};
pub use path_scope::PathScope;
pub use policy::Policy;
pub use principal::{PackageIdentity, Principal};
pub use protected::{has_protected_name, is_git_control_name, may_be_protected};
pub use repository::{common_folder, is_git_folder};
pub use survey::{FileJudge, UNSEARCHED};
pub use tracked::{Indexed, object_id};
