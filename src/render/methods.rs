//! Methods' code for a terminal.

use anstyle::{AnsiColor, Style};

use super::document::CodeLine;
use crate::escape;
use crate::model::Diff;
use crate::report::Report;

/// Each changed or one-sided method whose name holds `text`: a line with its name, and then all its lines.
pub fn whole_methods(report: &Report<'_>, text: &str) -> String {
    let changed = report.changed.iter().map(|changed| changed.method);
    let changed = changed.map(|method| (&*method.name, method.tier_name.as_deref(), method.diff.as_deref()));
    let one_sided = report.asm.iter().flat_map(|merged| &merged.measurement.one_sided);
    let one_sided = one_sided.map(|method| (&*method.name, method.tier_name.as_deref(), method.diff.as_deref()));
    let write = |(name, tier, diff): (&str, Option<&str>, Option<&Diff>)| {
        let (style, tier) =
            (AnsiColor::Cyan.on_default().bold(), tier.map(|tier| format!(" ({tier})")).unwrap_or_default());
        let title = escape::visible(&format!("@@ {name}{tier} @@")).into_owned();
        Some(format!("{style}{title}{style:#}\n{}", painted(&CodeLine::all(diff?))))
    };
    changed.chain(one_sided).filter(|(name, ..)| name.contains(text)).filter_map(write).collect()
}

/// Lines that differ only in registers are dimmed.
pub(super) fn painted(lines: &[CodeLine]) -> String {
    let paint = |line: &CodeLine| {
        let style = match line.mark {
            '-' => AnsiColor::Red.on_default(),
            '+' => AnsiColor::Green.on_default(),
            '@' => Style::new().dimmed(),
            _ => Style::new(),
        };
        let style = if line.only_registers { style.dimmed() } else { style };
        format!("{style}{}{}{style:#}\n", line.mark, line.code)
    };
    lines.iter().map(paint).collect()
}
