//! What a run compared, method by method: the record that it leaves for the next run, and the reading of that record.

use std::borrow::Cow;
use std::collections::BTreeSet;

use super::warning::Warning;
use crate::merge::Merged;
use crate::model::{Caveat, ChangeDetails, CollectionChanges, ContextBits, ContextSet, Method, OneSided};

pub(super) fn record<'a>(
    results: impl Iterator<Item = &'a Merged>,
    warnings: &[Warning<'_>],
) -> impl Iterator<Item = CollectionChanges<'a>> {
    let gaps = Vec::from_iter(warnings.iter().filter(|warning| warning.cause.is_gap()));
    let of_one = move |merged: &'a Merged| {
        let measurement = &merged.measurement;
        let totals = measurement.totals.overall();
        let damaged = measurement.caveats.iter().filter_map(|caveat| match caveat {
            Caveat::DamagedListing { method, .. } => Some(method),
            _ => None,
        });
        let failing = measurement.failures.iter().map(|failure| &failure.name);
        let (nameless, mut named): (Vec<&str>, Vec<&str>) =
            damaged.chain(failing).map(String::as_str).partition(|name| name.is_empty());
        // A damaged listing that lost its name may have been any method's. All others are named.
        let left_out = merged.contexts() - totals.compared;
        let unnamed = if measurement.measured.pairing {
            nameless.len() as u64
        } else {
            left_out.saturating_sub(named.len() as u64)
        };
        named.extend(measurement.one_sided.iter().map(|method| &*method.name));
        let methods = measurement.methods.iter();
        let place = Some((&*measurement.platform, &*measurement.collection));
        CollectionChanges {
            platform: measurement.platform.as_str().into(),
            name: measurement.collection.as_str().into(),
            kind: measurement.kind,
            host: merged.host.as_deref().map(Cow::from),
            complete: !gaps
                .iter()
                .any(|gap| gap.leaves_hole_in(measurement.kind) && gap.platform.zip(gap.collection) == place),
            changed_methods: methods
                .clone()
                .map(|method| (method.label(), method.bytes.base, method.bytes.diff))
                .collect(),
            changed_details: methods.clone().map(|method| details(method, measurement.is_replay())).collect(),
            one_sided: measurement.one_sided.iter().map(|method| OneSided { diff: None, ..method.clone() }).collect(),
            in_folders: measurement.in_folders,
            totals: Some(measurement.totals.clone()),
            image: measurement.image.as_ref().map(crate::model::Image::without_diffs),
            changed_contexts: methods.filter(|_| measurement.is_replay()).map(|method| method.context).collect(),
            contexts: totals.contexts,
            compared_contexts: measurement.compared_contexts.clone(),
            uncompared_methods: named.into_iter().collect::<BTreeSet<_>>().into_iter().map(Cow::from).collect(),
            uncompared_unnamed: unnamed,
        }
    };
    results.map(of_one)
}

fn details(method: &Method, is_replay: bool) -> ChangeDetails<'_> {
    ChangeDetails {
        file: method.file.clone(),
        position: (!is_replay).then_some(method.context),
        tier: method.tier,
        tier_name: method.tier_name.clone(),
        hashes: method.hashes,
        addresses: method.addresses,
        metrics: Cow::Borrowed(&method.metrics),
    }
}

/// Tells whether one run compared a method that changed in the other.
pub(super) struct Coverage<'a> {
    contexts: Option<ContextBits>,
    uncompared: BTreeSet<&'a str>,
    /// Whether every method that is not in `uncompared` can be taken as compared.
    is_whole: bool,
}

impl<'a> Coverage<'a> {
    pub(super) fn new(own: &'a CollectionChanges<'_>, other: &CollectionChanges<'_>) -> Self {
        // With counts alone, two replays of one collection that miss equally many are taken to miss the same ones.
        let misses_alike = own.compared_contexts.is_none()
            && !other.changed_contexts.is_empty()
            && (own.contexts, own.uncompared_unnamed) == (other.contexts, other.uncompared_unnamed);
        Self {
            contexts: own.compared_contexts.as_ref().and_then(ContextSet::unpack),
            uncompared: own.uncompared_methods.iter().map(Cow::as_ref).collect(),
            is_whole: own.complete && (own.uncompared_unnamed == 0 || misses_alike),
        }
    }

    pub(super) fn includes(&self, name: &str, context: Option<u32>) -> bool {
        match self.contexts.as_ref().zip(context) {
            Some((compared, context)) => compared.contains(context),
            None => self.is_whole && !self.uncompared.contains(name),
        }
    }
}
