//! The parts of warnings that list things: shards, files, collections and the differences between two results.

use std::collections::BTreeSet;

use crate::merge::{Conflict, Difference};
use crate::model::{Caveat, Shard};
use crate::render::figures::{count, list, names, ordinal};
use crate::render::text::{Text, name, text};
use crate::report::{Evidence, Warning};

/// How many files or listings a warning gives reasons for.
pub(super) const EXPLAINED: usize = 3;

pub(super) fn shards(shards: &[Shard]) -> Text {
    let numbers = shards.iter().map(|shard| text![ordinal(shard.index), "/", ordinal(shard.count)]);
    text![if shards.len() == 1 { "shard " } else { "shards " }, list(numbers, 8)]
}

pub(super) fn with_reasons(files: &[(&str, &str)]) -> Text {
    list(files.iter().map(|(file, reason)| text![name(file), " (", name(reason), ")"]), EXPLAINED)
}

pub(super) fn damaged_listing(caveat: &Caveat) -> Option<Text> {
    let Caveat::DamagedListing { file, side, line, method, reason, resized } = caveat else { return None };
    let size = resized.then(|| text![", and its size changed"]);
    let method = (!method.is_empty()).then(|| text![name(method), " at "]);
    Some(text![method, name(format!("{file}:{line}")), " in the ", side.name(), " (", name(reason), size, ")"])
}

pub(super) fn missing_collections(warning: &Warning<'_>, evidence: Evidence<'_>, missing: &[&str]) -> Text {
    let why = match evidence {
        Evidence::Expected => text![name("--expect"), " names"],
        Evidence::OtherKind => "its other kinds of result cover".into(),
        Evidence::OtherHosts(_) => "another host measured".into(),
        Evidence::PreviousRun | Evidence::PreviousHosts => "the last run had".into(),
        Evidence::OtherPlatforms => "most other platforms have".into(),
    };
    let host = match evidence {
        Evidence::OtherHosts(host) => text![" from host ", name(host)],
        Evidence::PreviousHosts => " from one of its hosts".into(),
        _ => Text::default(),
    };
    let kind = warning.kind.map(|kind| text![kind.name(), " "]);
    text![warning.platform.map(name), " has no ", kind, "result", host, " for ", names(missing), ", which ", why, "."]
}

pub(super) fn conflict(conflict: &Conflict, place: Text) -> Text {
    let difference = |difference: &Difference| match difference {
        Difference::Figure(field, one, other) => text![name(field), " (", name(one), " against ", name(other), ")"],
        Difference::List(list) => text!["the ", *list],
        Difference::Sharding(counts) => {
            let counts = counts.iter().map(|shards| shards.map_or("unsharded".into(), count));
            text!["the number of shards (", Text::join(counts, " against "), ")"]
        }
    };
    let remedy = match conflict.differences[0] {
        Difference::Sharding(_) => text!["Remove the files of the earlier run."],
        _ => text![
            "Remove the wrong one, or tell them apart with ",
            name("--attempt"),
            ", ",
            name("--shard"),
            " or ",
            name("--collection"),
            "."
        ],
    };
    let shard = conflict.shard.map(|shard| text![", ", shards(&[shard]), ","]);
    text![
        "The ",
        conflict.key.kind.name(),
        " results for ",
        place,
        shard,
        " in ",
        names(BTreeSet::from_iter(&conflict.sources)),
        " differ in ",
        list(conflict.differences.iter().map(difference), 5),
        ", so none of them is counted. ",
        remedy
    ]
}
