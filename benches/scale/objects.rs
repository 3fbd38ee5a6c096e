//! Real object code that is on the machine already. `--scale` does not apply to it.

use std::fs;
use std::io;
use std::path::Path;
use std::process::Command;

use object::{Object, ObjectSection, ObjectSymbol, SymbolKind};

pub const OBJDUMP: &[&str] = &["objdump", "-dr", "in/base", "in/diff"];

fn absent(what: &str) -> io::Error {
    io::Error::new(io::ErrorKind::NotFound, format!("it needs {what}"))
}

fn ask(program: &str, question: &str) -> io::Result<String> {
    let output = Command::new(program).arg(question).output().map_err(|_| absent(program))?;
    Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

/// The C++ library of gcc 11 and that of gcc 12, between which much has changed.
pub fn two_compilers(into: &Path) -> io::Result<()> {
    fs::create_dir_all(into)?;
    for (side, compiler) in [("base", "g++-11"), ("diff", "g++-12")] {
        fs::copy(ask(compiler, "-print-file-name=libstdc++.a")?, into.join(side))?;
    }
    Ok(())
}

/// The Rust compiler's own library, and a copy in which a few functions start with another byte.
pub fn large_program(into: &Path) -> io::Result<()> {
    let mut files = fs::read_dir(Path::new(&ask("rustc", "--print=sysroot")?).join("lib"))?.flatten();
    let library = files.find(|file| file.file_name().to_string_lossy().starts_with("librustc_driver"));
    let base = fs::read(library.ok_or_else(|| absent("librustc_driver"))?.path())?;
    let file = object::File::parse(&*base).map_err(io::Error::other)?;
    let mut diff = base.clone();
    let functions = file.symbols().filter(|symbol| symbol.kind() == SymbolKind::Text && symbol.size() > 0);
    for function in functions.step_by(20_000) {
        let section = function.section_index().and_then(|index| file.section_by_index(index).ok());
        if let Some((section, (offset, _))) =
            section.and_then(|section| Some((section.address(), section.file_range()?)))
        {
            diff[(function.address() - section + offset) as usize] ^= 1;
        }
    }
    fs::create_dir_all(into)?;
    fs::write(into.join("base"), &base)?;
    fs::write(into.join("diff"), diff)
}
