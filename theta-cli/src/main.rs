//! The `theta` command.

fn main() -> std::process::ExitCode {
    theta_cli::main(theta_cli::registry())
}
