//! Adds descriptions and diffs to the changed contexts of a SuperPMI run, from wherever their listings are kept.

use rayon::prelude::*;

use crate::compare::{self, Rules, Source};
use crate::model::{Among, Caveat, Diff, DiffBasis, DiffLine, Keep, LineRole, Measurement, Method, Pair, Side};
use crate::source::dotnet::file::only_listing;
use crate::source::dotnet::listing::{Layout, Listing};
use crate::source::dotnet::syntax;

/// `fetch` gives a context's two listings, if there are any. The methods that keep their diff are fetched twice, so
/// that only a few listings are in memory at once.
///
/// The measurement may be a shard, so it keeps every diff that a merged result may want. If not, the caller trims it.
pub fn attach_listings(
    measurement: &mut Measurement,
    rules: Rules,
    fetch: impl Fn(&Method) -> Result<Option<Pair<Vec<u8>>>, String> + Sync,
) {
    let with_listings = |method: &mut Method, action: &dyn Fn(&mut Method, Pair<&Listing<'_>>)| {
        let mut read = || {
            let Some(texts) = fetch(method)? else { return Ok(()) };
            let listings = Pair::of(|side: Side| {
                only_listing(&texts[side]).map_err(|reason| format!("{} side: {reason}", side.name()))
            });
            let listings = listings.try_map(|listing| listing)?;
            let sizes = listings.as_ref().map(|listing| listing.bytes);
            let wanted = method.bytes;
            if sizes != wanted {
                return Err(format!(
                    "they have {} and {} bytes of code, not {} and {}, so they are from another run",
                    sizes.base, sizes.diff, wanted.base, wanted.diff
                ));
            }
            action(method, listings.as_ref());
            Ok(())
        };
        read().err().map(|reason| Caveat::UnusableListing { context: method.context, reason })
    };
    let describe = |method: &mut Method, listings: Pair<&Listing<'_>>| {
        compare::describe(listings, rules, Vec::new()).add_to(method);
        let identity = Layout::identify(listings.diff);
        method.tier = method.tier.or(Some(identity.tier));
        method.tier_name = method.tier_name.take().or(identity.own_tier_name());
        if method.name.is_empty() {
            method.name = identity.name.into();
        }
    };
    measurement
        .caveats
        .par_extend(measurement.methods.par_iter_mut().filter_map(|method| with_listings(method, &describe)));
    let keep = measurement.diffs_to_keep(Among::Part);
    let kept = measurement.methods.par_iter_mut().zip(keep).filter(|(_, keep)| *keep != Keep::Nothing);
    measurement.caveats.par_extend(kept.filter_map(|(method, keep)| {
        with_listings(method, &|method, listings| method.diff = keep.apply(compare::diff(listings, rules, &[])))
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
    let is_code = |line: &DiffLine<'_>| matches!(line.role, LineRole::Gap(_)) || syntax::is_code(line.text);
    let code: Vec<DiffLine<'_>> = all.iter().copied().filter(is_code).collect();
    // superpmi.py ends an example that it cut short with a line of three dots.
    let is_cut = text.lines().any(|line| line.trim_end() == "...");
    let versions = [(code, DiffBasis::Code), (all, DiffBasis::Comments)];
    let (mut lines, basis) = versions.into_iter().find(|(lines, _)| lines.iter().any(DiffLine::is_change))?;
    // Even an example that is not cut holds only the lines near its changes.
    lines.push(DiffLine::plain(LineRole::Gap(0), ""));
    Keep::NearChanges.apply(Diff::whole(lines, if is_cut { DiffBasis::Excerpt } else { basis })).map(|diff| *diff)
}
