//! Everyday jobs, each run unconfined and confined.

mod changed_secrets;
mod git_basics;
mod git_layouts;
mod git_settings;
mod git_trusted_files;
mod hidden_folders;
mod moves;
mod package_managers;
mod programs;
mod scratch_files;
mod tool_settings;
mod users_git;
mod variables;
