fn main() -> std::process::ExitCode {
    renga::cli::main()
}
