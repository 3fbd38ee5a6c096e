//! The `jit-report` command.

/// A comparison makes and frees millions of small values on several threads, which glibc's allocator is slow at.
#[cfg(target_os = "linux")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    // By default it keeps freed memory for a second, which adds a third to the peak of a run that is over by then.
    #[cfg(target_os = "linux")]
    mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, 20);
    jit_report::run_command_line(std::env::args_os())
}
