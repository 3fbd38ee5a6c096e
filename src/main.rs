//! The `jit-report` command.

fn main() -> std::process::ExitCode {
    jit_report::run_command_line(std::env::args_os())
}
