//! Adds signatures and diffs to the changed contexts of a SuperPMI run, from wherever their listings are kept.

use rayon::prelude::*;

use crate::compare::{CONTEXT_LINES, MAX_LINES, Rules, diff, signature};
use crate::model::{Caveat, Diff, DiffBasis, DiffLine, Extent, LineRole, Measurement, Method, Pair, Side};
use crate::source::dotnet::file::only_listing;
use crate::source::dotnet::line::Line;
use crate::source::dotnet::listing::Listing;

/// `fetch` gives a context's two files, if there are any. Those that keep their diff are fetched twice, so that no
/// more than a few are in memory at once.
pub fn attach_listings(
    measurement: &mut Measurement,
    rules: Rules,
    fetch: impl Fn(&Method) -> Result<Option<Pair<Vec<u8>>>, String> + Sync,
) {
    let with_listings = |method: &mut Method, action: &dyn Fn(&mut Method, Pair<&Listing<'_>>)| {
        let Some(texts) = fetch(method)? else { return Ok(()) };
        let listings = Pair::of(|side: Side| {
            only_listing(&texts[side]).map_err(|reason| format!("{} side: {reason}", side.name()))
        });
        action(method, listings.try_map(|listing| listing)?.as_ref());
        Ok(())
    };
    let sign = |method: &mut Method| {
        let signed = with_listings(method, &|method, listings| {
            method.signature = Some(Box::new(signature(listings)));
            if method.name.is_empty() {
                method.name = listings.diff.name_and_tier().0.into();
            }
        });
        signed.err().map(|reason| Caveat::UnusableListing { context: method.context, reason })
    };
    measurement.caveats.par_extend(measurement.methods.par_iter_mut().filter_map(sign));
    let keep = measurement.diffs_to_keep();
    let kept = measurement.methods.par_iter_mut().enumerate().filter(|(at, _)| keep.binary_search(at).is_ok());
    measurement.caveats.par_extend(kept.filter_map(|(_, method)| {
        let made = with_listings(method, &|method, listings| method.diff = Some(Box::new(diff(listings, rules, &[]))));
        made.err().map(|reason| Caveat::UnusableListing { context: method.context, reason })
    }));
}

/// The example that superpmi.py embeds in its summary, without the comment lines that crowd it.
pub fn excerpt_diff(text: &str) -> Option<Diff> {
    if text.trim() == "No diffs found?" {
        return Some(Diff { basis: DiffBasis::Identical, ..Diff::default() });
    }
    let all: Vec<DiffLine<'_>> = text
        .lines()
        .filter_map(|line| match line.trim_end().split_at_checked(1)? {
            ("-", rest) => Some(DiffLine::plain(LineRole::Removed, rest)),
            ("+", rest) => Some(DiffLine::plain(LineRole::Added, rest)),
            (" ", rest) => Some(DiffLine::plain(LineRole::Same, rest)),
            ("@", _) => Some(DiffLine::plain(LineRole::Gap(0), "")),
            _ => None,
        })
        .collect();
    let is_code = |line: &DiffLine<'_>| matches!(line.role, LineRole::Gap(_)) || Line::parse(line.text).is_some();
    let code: Vec<DiffLine<'_>> = all.iter().copied().filter(is_code).collect();
    let is_cut = text.trim_end().ends_with("\n...");
    let versions = [(code, DiffBasis::Code), (all, DiffBasis::Comments)];
    let (lines, basis) = versions.into_iter().find(|(lines, _)| lines.iter().any(|line| line.is_change()))?;
    Some(Diff::cut(
        &lines,
        if is_cut { DiffBasis::Excerpt } else { basis },
        Extent { context: CONTEXT_LINES, max_lines: MAX_LINES },
    ))
}
