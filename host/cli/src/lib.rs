//! The command line: subcommands and the print, JSON and RPC modes.

pub fn main() -> std::process::ExitCode {
    std::process::ExitCode::SUCCESS
}
