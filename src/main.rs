//! renga's three front ends. Each parses a request, calls a library crate and renders the result.

mod cli;
mod demo;
mod mcp;
mod web;

fn main() -> std::process::ExitCode {
    cli::main()
}
