//! Methods' code for a terminal.

use anstyle::{AnsiColor, Style};

use super::content::image::changed_data;
use super::document::CodeLine;
use crate::escape;
use crate::model::{Diff, Method, name_holds};
use crate::report::Report;

/// A name, the compiler's own name for the tier, and the code.
type Listed<'a> = (&'a str, Option<&'a str>, Option<&'a Diff>);

/// Each changed, one-sided or hot method or datum whose name holds `text`, the hottest first: its name, and then
/// all its lines. If there is none, it gives those whose text differs without being a diff, and a remark that says so.
pub fn whole_methods(report: &Report<'_>, text: &str) -> (String, Option<String>) {
    fn listed(method: &Method) -> Listed<'_> {
        (&method.name, method.tier_name.as_deref(), method.diff.as_deref())
    }
    let write = |(name, tier, diff): Listed<'_>| {
        let style = AnsiColor::Cyan.on_default().bold();
        let tier = tier.map(|tier| format!(" ({tier})")).unwrap_or_default();
        let title = escape::visible(&format!("@@ {name}{tier} @@")).into_owned();
        Some(format!("{style}{title}{style:#}\n{}", painted(&CodeLine::all(diff.filter(|_| name_holds(name, text))?))))
    };
    let measurements = || report.asm.iter().map(|merged| &merged.measurement);
    let one_sided = measurements().flat_map(|measurement| &measurement.one_sided);
    let one_sided = one_sided.map(|method| (&*method.name, method.tier_name.as_deref(), method.diff.as_deref()));
    let data = changed_data(report).into_iter().map(|datum| (&*datum.name, None, datum.diff.as_deref()));
    let excused = || measurements().flat_map(|measurement| &measurement.excused).map(listed);
    let unchanged_and_hot = excused().filter(|(.., diff)| diff.is_some_and(|diff| diff.heat > 0));
    let mut all: Vec<_> = report
        .changed
        .iter()
        .map(|changed| listed(changed.method))
        .chain(one_sided)
        .chain(data)
        .chain(unchanged_and_hot)
        .collect();
    all.sort_by_key(|(.., diff)| std::cmp::Reverse(diff.map_or(0, |diff| diff.heat)));
    let stale = all
        .iter()
        .find(|(name, _, diff)| report.known.is_some() && diff.is_none() && name_holds(name, text))
        .map(|(name, ..)| {
            format!("{name} changed, but has no diff to show, since the baseline is stale: compare with the right one")
        });
    let changed: String = all.into_iter().filter_map(write).collect();
    if !changed.is_empty() || stale.is_some() {
        return (changed, stale);
    }
    let excused: String = excused().filter_map(write).collect();
    let why = if excused.is_empty() {
        ""
    } else {
        ". Those shown differ only in comments, spelling or addresses, which is no diff"
    };
    (excused, Some(format!("no changed {} has \"{text}\" in its name{why}", report.noun())))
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
