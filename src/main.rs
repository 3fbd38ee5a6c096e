//! The `jit-report` command.

/// A comparison makes and frees millions of small values on several threads, which glibc's allocator is slow at.
#[cfg(target_os = "linux")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    jit_report::run_command_line(std::env::args_os())
}
