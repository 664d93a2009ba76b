//! A plain program: prints the files that it is given in capitals, or else its input.

use std::process::ExitCode;
use std::{env, fs, io};

fn main() -> ExitCode {
    let texts: io::Result<Vec<_>> = match env::args().len() {
        1 => io::read_to_string(io::stdin()).map(|text| vec![text]),
        _ => env::args().skip(1).map(fs::read_to_string).collect(),
    };
    match texts {
        Ok(texts) => print!("{}", texts.concat().to_uppercase()),
        Err(error) => {
            eprintln!("{}: {error}", env::args().next().unwrap_or_default());
            return ExitCode::FAILURE;
        }
    }
    ExitCode::SUCCESS
}
