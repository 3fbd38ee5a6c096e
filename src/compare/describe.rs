//! What is kept of a changed method: always its description, and for some its diff.

use super::account::account;
use super::alignment::Alignment;
use super::partners::Partners;
use super::signature::signature;
use super::{Entry, Noise, Rules, Source, hash, unified};
use crate::asm::{Analysis, Function};
use crate::model::{Account, Diff, DiffBasis, Method, OtherChange, Pair, Side, Signature};

#[derive(Debug, Clone)]
pub struct Description {
    pub signature: Signature,
    pub account: Account,
    pub hashes: Pair<hash::Hashes>,
    /// Numbers that look like noise, and that the rest of the file showed to be changes.
    pub real_changes: Vec<Pair<u64>>,
}

impl Description {
    /// Returns what its diff will need besides the code.
    pub fn add_to(self, method: &mut Method) -> Vec<Pair<u64>> {
        (method.signature, method.account) = (Some(Box::new(self.signature)), Some(Box::new(self.account)));
        method.hashes = Some(self.hashes.map(|it| it.code));
        method.addresses = self.hashes.map(|it| it.addresses);
        self.real_changes
    }
}

pub(super) fn decode<S: Source>(entries: Pair<&Entry<'_, S>>, rules: Rules) -> Pair<Function> {
    Pair::of(|side| S::decode(entries[side], Some(entries[side.other()]), rules))
}

fn partners<'a, S: Source>(
    entries: Pair<&Entry<'_, S>>,
    functions: Pair<&'a Function>,
    rules: Rules,
    real_changes: &[Pair<u64>],
) -> Partners<'a> {
    Partners::new(functions, |matches| match rules.filter_noise {
        true => S::Noise::noisy_lines(entries, functions, matches, real_changes),
        false => Vec::new(),
    })
}

pub fn describe<S: Source>(entries: Pair<&Entry<'_, S>>, rules: Rules, real_changes: Vec<Pair<u64>>) -> Description {
    describe_decoded(entries, decode(entries, rules).as_ref(), rules, real_changes)
}

pub(super) fn describe_decoded<S: Source>(
    entries: Pair<&Entry<'_, S>>,
    functions: Pair<&Function>,
    rules: Rules,
    real_changes: Vec<Pair<u64>>,
) -> Description {
    let partners = partners(entries, functions, rules, &real_changes);
    let signature = signature(&partners, entries.base.bytes != entries.diff.bytes);
    let mut account = account(&partners, functions.map(Analysis::of).as_ref());
    if signature.other_change == Some(OtherChange::LineNumbers) {
        account.loops = Box::default();
    }
    Description {
        signature,
        account,
        hashes: Pair::of(|side| hash::hashes(entries[side], functions[side])),
        real_changes,
    }
}

/// The whole method. It shows the most telling kind of difference that there is: instructions and data, else the
/// numbers of labels and addresses, else comments.
pub fn diff<S: Source>(entries: Pair<&Entry<'_, S>>, rules: Rules, real_changes: &[Pair<u64>]) -> Diff {
    let functions = decode(entries, rules);
    let alignment = Alignment::new(partners(entries, functions.as_ref(), rules, real_changes));
    if alignment.shows_change() {
        unified::unified(alignment, DiffBasis::Code, |side, line| S::source_of(entries[side], line))
    } else if entries.base.bytes != entries.diff.bytes {
        unified::unified(alignment, DiffBasis::Encoding, |_, _| None)
    } else if !functions.base.is_same_as(&functions.diff) {
        unified::unified(Alignment::strict(functions.as_ref()), DiffBasis::Code, |_, _| None)
    } else {
        diff_as_written(entries).unwrap_or_else(|| unified::unified(alignment, DiffBasis::Identical, |_, _| None))
    }
}

/// The diff of the two texts with their comments and addresses. `None` if they are the same.
pub fn diff_as_written<S: Source>(entries: Pair<&Entry<'_, S>>) -> Option<Diff> {
    unified::of_text(entries.map(S::commented).as_ref().map(|text| &**text))
}

pub fn diff_of_one_side<S: Source>(side: Side, entry: &Entry<'_, S>, rules: Rules) -> Diff {
    unified::one_sided(&S::decode(entry, None, rules), side, |_, line| S::source_of(entry, line))
}
