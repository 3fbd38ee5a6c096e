//! The net change in instructions, by mnemonic and by helper call.

use foldhash::HashMap;

use super::changed::Changed;
use crate::model::EditRole;

/// Each list has the largest change first, and nothing that nets to 0.
pub struct Mix<'a> {
    pub mnemonics: Vec<(&'a str, i64)>,
    pub helpers: Vec<(&'a str, i64)>,
}

impl<'a> Mix<'a> {
    pub(super) fn new(changed: &[Changed<'a>]) -> Self {
        let mut mnemonics = HashMap::default();
        let mut helpers = HashMap::default();
        let signatures = changed.iter().filter_map(|changed| changed.method.signature.as_ref());
        for edit in signatures.flat_map(|signature| &signature.edits) {
            *mnemonics.entry(edit.mnemonic()).or_default() += i64::from(edit.count());
            if edit.role() == EditRole::Helper {
                let helper = edit.shape()[edit.mnemonic().len()..].trim_start();
                *helpers.entry(helper).or_default() += i64::from(edit.count());
            }
        }
        Mix { mnemonics: ranked(mnemonics), helpers: ranked(helpers) }
    }
}

fn ranked(counts: HashMap<&str, i64>) -> Vec<(&str, i64)> {
    let mut counts: Vec<_> = counts.into_iter().filter(|(_, count)| *count != 0).collect();
    counts.sort_by_key(|&(name, count)| (-count.abs(), name));
    counts
}
