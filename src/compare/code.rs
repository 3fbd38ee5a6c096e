//! Whether two listings of one method have the same code.

use super::noise::Moves;
use crate::model::{Pair, Side};
use crate::source::dotnet::line::{Line, Token};
use crate::source::dotnet::listing::{Decoded, Listing};
use crate::source::dotnet::names;

/// What may differ without making a diff.
#[derive(Debug, Clone, Copy)]
pub struct Rules {
    /// Addresses, profile probes and the stack-guard cookie.
    pub filter_noise: bool,
    /// The spelling of names.
    pub fold_names: bool,
}

impl Default for Rules {
    fn default() -> Self {
        Self { filter_noise: true, fold_names: false }
    }
}

impl Rules {
    /// Respelled names leave methods without a partner on both sides.
    pub fn should_suggest_folding(self, one_sided: Pair<usize>) -> bool {
        const MANY: usize = 3;
        !self.fold_names && one_sided.base.min(one_sided.diff) >= MANY
    }

    /// Where one JIT is older than .NET 10 and the other is not, a callee's types are spelled differently though the
    /// call is the same.
    pub(super) fn callees(self, listings: Pair<&Listing<'_>>) -> Callees {
        let respelled =
            listings.map(Listing::spells_declared_types).both().is_some_and(|spellings| spellings.differs());
        Callees(if self.fold_names { Some(names::fold) } else { respelled.then_some(names::fold_types) })
    }
}

/// How the callees' names of one pair of listings are folded, if they are.
#[derive(Clone, Copy)]
pub(super) struct Callees(Option<fn(&str) -> String>);

impl Callees {
    /// The line with its callee's name folded, if it has one.
    pub(super) fn folded(self, line: &Line<'_>) -> Option<String> {
        let fold = self.0.filter(|_| line.call().is_some_and(|call| call.callee.is_some()))?;
        Some(fold(&line.code.split_ascii_whitespace().collect::<Vec<_>>().join(" ")))
    }
}

pub(super) enum Code {
    Same,
    Changed,
    /// Only numbers differ. Whether they are addresses that moved depends on the rest of the file.
    Suspect(Moves),
}

pub(super) fn compare(listings: Pair<&Listing<'_>>, rules: Rules) -> Code {
    if listings.map(|listing| listing.bytes).differs() {
        return Code::Changed;
    }
    let (callees, decoded) = (rules.callees(listings), listings.map(Listing::decode));
    if differs_early(decoded.as_ref(), callees) {
        return Code::Changed;
    }
    let lines = comparable_lines(decoded.as_ref());
    if lines.base.len() != lines.diff.len() {
        return Code::Changed;
    }
    let pairs = || lines.base.iter().zip(&lines.diff).filter(|(base, diff)| base.code != diff.code);
    let mut are_same = true;
    for (base, diff) in pairs() {
        match numbers_differ(base, diff, callees) {
            Some(differ) => are_same &= !differ,
            None => return Code::Changed,
        }
    }
    if are_same {
        return Code::Same;
    }
    // A Checked JIT says in a comment what an address stands for.
    let is_other_handle = |(base, diff): (&Line<'_>, &Line<'_>)| {
        let comments = Pair::new(base.comment, diff.comment)
            .map(|comment| comment.split(";;").next().unwrap_or_default().trim_end());
        !comments.base.is_empty() && !comments.diff.is_empty() && comments.differs() && !comments.base.contains("0x")
    };
    if !rules.filter_noise || pairs().any(is_other_handle) || listings.base.is_masked() || listings.diff.is_masked() {
        return Code::Changed;
    }
    let values = Pair::of(|side| decoded[side].values(&lines[side]));
    let aligned = values.base.len() == values.diff.len();
    let pairs = values.base.into_iter().zip(values.diff).map(Pair::from);
    let moves = Moves::new(pairs, decoded.base.has_narrow_addresses(&lines.base));
    if aligned && moves.could_be_noise() { Code::Suspect(moves) } else { Code::Changed }
}

/// Most changes show in the first line that differs, and finding it needs no parsing of the lines before.
fn differs_early(decoded: Pair<&Decoded<'_>>, callees: Callees) -> bool {
    let mut unequal = decoded.base.raw_lines().zip(decoded.diff.raw_lines()).filter(|(base, diff)| base != diff);
    let first = unequal.find_map(|(base, diff)| {
        Some(Pair::new(base, diff).map(Line::parse)).filter(|lines| lines.base.is_some() || lines.diff.is_some())
    });
    first.and_then(Pair::both).is_some_and(|lines| numbers_differ(&lines.base, &lines.diff, callees).is_none())
}

/// The code, and each table that both sides were asked to print.
pub(super) fn comparable_lines<'a>(decoded: Pair<&'a Decoded<'_>>) -> Pair<Vec<Line<'a>>> {
    let mut lines = decoded.map(|decoded| decoded.code().collect::<Vec<_>>());
    let tables = decoded.map(Decoded::tables);
    for table in tables.base.into_iter().zip(tables.diff).map(Pair::from) {
        if !table.base.is_empty() && !table.diff.is_empty() {
            Side::BOTH.into_iter().for_each(|side| lines[side].extend(&table[side]));
        }
    }
    lines
}

/// `None` if anything other than numbers differs.
fn numbers_differ(base: &Line<'_>, diff: &Line<'_>, callees: Callees) -> Option<bool> {
    if callees.folded(base).is_some_and(|folded| Some(folded) == callees.folded(diff)) {
        return Some(false);
    }
    let (mut base, mut diff, mut differ) = (base.tokens(), diff.tokens(), false);
    loop {
        match (base.next(), diff.next()) {
            (None, None) => return Some(differ),
            (Some(Token::Number(base)), Some(Token::Number(diff))) => differ |= base != diff,
            (base, diff) if base == diff => {}
            _ => return None,
        }
    }
}

pub(super) fn blank_number(token: Token<'_>) -> Token<'_> {
    if matches!(token, Token::Number(_)) { Token::Number(0) } else { token }
}

pub(super) fn blank_label(token: Token<'_>) -> Token<'_> {
    if matches!(token, Token::Label(_)) { Token::Label(0) } else { token }
}
