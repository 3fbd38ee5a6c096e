//! A linker's script may put constants among a program's code, and code among its variables.

use std::ops::Range;

use crate::source::object::arch;
use crate::source::object::image::{Image, Section, SectionKind, SymbolKind};

/// Makes a section of each run of data between a program's functions, under the name of the section that holds it.
pub fn split(image: &mut Image<'_>) {
    for whole in std::mem::take(&mut image.sections) {
        let runs = if whole.kind == SectionKind::Code { data_in(image, &whole) } else { Vec::new() };
        let data = if whole.is_writable { SectionKind::Variables } else { SectionKind::Constants };
        let mut address = whole.address;
        let ends = runs.into_iter().flat_map(|run| [(run.start, whole.kind), (run.end, data)]);
        for (end, kind) in ends.chain([(whole.end(), whole.kind)]) {
            image.sections.extend((end > address).then(|| whole.part(address..end, kind)));
            address = end;
        }
    }
}

/// What lies between two functions is data if a symbol in it says so. The padding around it stays with the code.
fn data_in(image: &Image<'_>, section: &Section<'_>) -> Vec<Range<u64>> {
    let is_padding = |range| arch::of(image.architecture).length_without_padding(section.bytes_in(&range)) == 0;
    let up_to = |run: Range<u64>, code: u64| run.start..if is_padding(run.end..code) { run.end } else { code };
    let mut runs = Vec::new();
    let mut run = None::<Range<u64>>;
    // The end of the code so far. It is unknown after a function that states no size.
    let mut code_end = Some(section.address);
    for (address, symbol) in image.symbols_in(section.range()) {
        let end = address.saturating_add(symbol.size).min(section.end());
        if code_end.is_some_and(|code_end| address < code_end) {
            continue;
        } else if symbol.kind == SymbolKind::Data || symbol.kind == SymbolKind::DataInCode && code_end.is_some() {
            let start = || code_end.filter(|&code_end| !is_padding(code_end..address)).unwrap_or(address);
            run = Some(run.map_or_else(|| start()..end, |run| run.start..run.end.max(end)));
        } else if symbol.kind == SymbolKind::Function || symbol.written.starts_with(b"$") && code_end.is_some() {
            runs.extend(run.take().map(|run| up_to(run.start..run.end.min(address), address)));
            code_end = (symbol.size > 0).then_some(end);
        }
    }
    runs.extend(run.map(|run| up_to(run, section.end())));
    runs.retain(|run| !run.is_empty());
    runs
}
