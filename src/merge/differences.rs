//! How two results under one key disagree. Only what both can know is compared.

use crate::model::{Image, Measurement, Method, OneSided, Scope, Side, Tier, Totals};

#[derive(Debug, Clone, PartialEq)]
pub enum Difference {
    /// A field, and its two values.
    Figure(String, String, String),
    /// A list that differs though the totals may not.
    List(&'static str),
    /// The number of shards that each file claims. `None` is an unsharded result.
    Sharding(Vec<Option<u32>>),
}

pub(super) fn between(one: &Measurement, other: &Measurement) -> Vec<Difference> {
    // superpmi.py adds floats in row order, so its sums of metrics are compared to two decimals only.
    let is_exact = one.measured.each_context && other.measured.each_context;
    let measure_alike = one.measured == other.measured;
    let in_scope = |scope: Scope| {
        let theirs = figures(&other.totals.sum(scope), is_exact, measure_alike);
        let ours = figures(&one.totals.sum(scope), is_exact, measure_alike).into_iter();
        let prefix = if scope == Scope::Overall { String::new() } else { format!("{} ", scope.name()) };
        let differing = ours.filter_map(|(field, value)| {
            let (_, rival) = theirs.iter().find(|(name, rival)| *name == field && *rival != value)?;
            Some(Difference::Figure(format!("{prefix}{field}"), value, rival.clone()))
        });
        Some(differing.collect::<Vec<_>>()).filter(|differences| !differences.is_empty())
    };
    let mut differences = in_scope(Scope::Overall).or_else(|| in_scope(Scope::Tier(Tier::MinOpts))).unwrap_or_default();
    let same_methods = one.methods.len() == other.methods.len()
        && one.methods.iter().zip(&other.methods).all(|(ours, theirs)| agree(ours, theirs, measure_alike));
    let same_one_sided = one.one_sided.iter().map(essentials).eq(other.one_sided.iter().map(essentials))
        && one.one_sided.iter().zip(&other.one_sided).all(|(ours, theirs)| where_both(ours.hash, theirs.hash));
    let images = [one, other].map(|it| it.image.as_ref().map(Image::without_diffs));
    let lists = [
        ("changed methods", !same_methods),
        ("profiles", one.profile != other.profile),
        ("data and sections", images[0] != images[1]),
        ("one-sided methods", !same_one_sided),
        ("failing methods", measure_alike && one.failures != other.failures),
        ("contexts that moved most", measure_alike && one.movers != other.movers),
        (
            "context numbers",
            one.context_numbers.zip(other.context_numbers).is_some_and(|(ours, theirs)| ours != theirs),
        ),
        ("files compared", one.measured.pairing && one.caveats != other.caveats),
    ];
    differences.extend(lists.into_iter().filter(|(_, differs)| *differs).map(|(list, _)| Difference::List(list)));
    differences
}

/// The fields that must agree. The code is left out, since its text holds the addresses of one run.
fn essentials(method: &OneSided) -> impl PartialEq {
    (method.side, &method.file, &method.name, method.tier, method.bytes)
}

fn figures(totals: &Totals, is_exact: bool, measure_alike: bool) -> Vec<(String, String)> {
    let counts = [
        ("contexts", totals.contexts),
        ("compared", totals.compared),
        ("changed", totals.changed),
        ("noise_only", totals.noise_only),
    ];
    let mut figures: Vec<_> = counts.iter().map(|(field, count)| ((*field).to_owned(), count.to_string())).collect();
    figures.extend(measure_alike.then(|| ("newly_failed".to_owned(), totals.newly_failed.to_string())));
    for side in Side::BOTH {
        let name = side.name();
        figures.extend([
            (format!("{name}_bytes"), totals.bytes[side].to_string()),
            (format!("{name}_instructions"), totals.instructions[side].to_string()),
            (format!("missed_{name}"), totals.missed[side].to_string()),
            (format!("failed_{name}"), totals.failed[side].to_string()),
        ]);
        figures.extend(totals.metrics.iter().map(|(metric, sums)| {
            let value = if is_exact { sums[side].to_string() } else { format!("{:.2}", sums[side].to_f64()) };
            (format!("{name} {metric}"), value)
        }));
    }
    figures
}

fn where_both<T: PartialEq>(one: Option<T>, other: Option<T>) -> bool {
    one.zip(other).is_none_or(|(one, other)| one == other)
}

fn agree(one: &Method, other: &Method, measure_alike: bool) -> bool {
    let names = [one, other].map(|method| Some(&method.name).filter(|name| !name.is_empty()));
    (&one.file, one.context, one.bytes) == (&other.file, other.context, other.bytes)
        && where_both(names[0], names[1])
        && where_both(one.tier, other.tier)
        && where_both(one.hashes, other.hashes)
        && where_both(one.signature.as_ref(), other.signature.as_ref())
        && (!measure_alike || one.metrics == other.metrics)
}
