//! The tools that look through folders: `grep`, `find` and `ls`.

mod find;
mod grep;
mod list;
mod report;
mod walk;

pub(crate) use find::Find;
pub(crate) use grep::Grep;
pub(crate) use list::List;
