//! The wording of each warning: what is wrong, where, and what to do.

mod phrases;

use crate::model::{Side, Unlike};
use crate::render::figures::{commit, count, counted, is_or_are, limit, list, names, ordinal, share};
use crate::render::text::{Text, bracketed, name, text};
use crate::report::{Cause, Evidence, Warning};
use phrases::{EXPLAINED, damaged_listing, missing_collections, shards, with_reasons};

pub fn warning(warning: &Warning<'_>) -> Text {
    let place = Text::join([warning.collection.map(name), warning.platform.map(name)], " on ");
    match warning.is_only_place && !place.is_empty() {
        true => sentences(warning, "this run".into(), Text::default()).capitalized(),
        false => sentences(warning, place.clone(), text!["In ", place, ", "]),
    }
}

/// `within` is `In <place>, `, ready to open a sentence. It is empty where the place goes without saying.
fn sentences(warning: &Warning<'_>, place: Text, within: Text) -> Text {
    let kind = warning.kind.map(|kind| text![kind.name(), " "]);
    match &warning.cause {
        Cause::NoInputs => text![
            "No job file or superpmi.py summary was found, so nothing was compared. Details CSVs and listings go \
             through ",
            name("jit-report collect"),
            " first."
        ],
        Cause::UnusableProfile(why) => super::runtime::unusable(*why, place),
        Cause::MissingPlatform => {
            text![place, " was expected and gave no result. Its job may have crashed or timed out."]
        }
        Cause::MissingCollections(evidence, missing) => missing_collections(warning, *evidence, missing),
        Cause::MissingShards(missing) => text![place, " lacks ", shards(missing), "."],
        Cause::EmptyShards(empty) => text!["Nothing was compared in ", shards(empty), " of ", place, "."],
        Cause::NothingMeasured => {
            text!["The throughput run of ", place, " counted no instructions on one side or both."]
        }
        Cause::Uncollected(file) => {
            text![
                name(file),
                " holds raw results that no job file covers. Run ",
                name("jit-report collect"),
                " on it first."
            ]
        }
        Cause::DamagedFiles(files) => {
            text![within, "results are missing because of ", with_reasons(files), "."]
        }
        Cause::DamagedListings { listings, .. } => text![
            within,
            counted(listings.len(), "damaged listing"),
            " could not be compared: ",
            list(listings.iter().filter_map(|listing| damaged_listing(listing)), EXPLAINED),
            "."
        ],
        Cause::UncoveredCode { files, .. } => {
            text![within, "an earlier release could not judge all of ", with_reasons(files), ". Collect it again."]
        }
        Cause::NoDisassembly(architecture) => text![
            "There is no decoder for ",
            name(architecture),
            ", so the functions of ",
            place,
            " were compared by their bytes and references, and no instructions are shown."
        ],
        Cause::UnreadFiles(files) => text![
            within,
            "the code in ",
            names(files),
            " may have changed, and was not compared. Listings need the extension of ",
            name("--file-extension"),
            ", and object code needs folders without listings and a format of ELF, COFF, PE or Mach-O."
        ],
        Cause::SameInput => text![within, "the base and the diff are one and the same file or folder."],
        Cause::UnlikeRuns(how, methods) => {
            let why = match how {
                Unlike::Masking => text![
                    "only one side hides its addresses. Set ",
                    name("DOTNET_JitDisasmDiffable"),
                    " alike for both sides."
                ],
                Unlike::FinalTier => text![
                    "the two runs ended in different tiers. To compare like with like, name one that both have in ",
                    name("--tier"),
                    "."
                ],
                Unlike::LiveProfile => text![
                    "each run optimized by a profile of its own. To rule that out, add ",
                    name("--base-rerun"),
                    " or set ",
                    name("DOTNET_TieredPGO=0"),
                    "."
                ],
            };
            text![within, counted(*methods, "changed method"), " may differ only because ", why]
        }
        Cause::FewerContexts { found, wanted, evidence, .. } => text![
            "The ",
            kind,
            "result of ",
            place,
            " has ",
            counted(*found, "context"),
            if *evidence == Evidence::PreviousRun {
                ", and the last run had "
            } else {
                ", and another of its results has "
            },
            count(*wanted),
            ". Its input may be cut off."
        ],
        Cause::MissingWorkItems(numbers) => {
            let items = text![
                if numbers.len() == 1 { "work item " } else { "work items " },
                list(numbers.iter().map(|&number| ordinal(number)), 8)
            ];
            text![place, " has no ", kind, "summary from ", items, "."]
        }
        Cause::Unreadable(error) => {
            text!["An input could not be read, so what it holds is missing here: ", name(error)]
        }
        Cause::Placeholder(file) => {
            text![name(file), " is a placeholder: its job gave no result, which is not the same as no diffs."]
        }
        Cause::NoAsmResult if warning.collection.is_some() => {
            text![place, " has no asm result, though the platform's other collections have."]
        }
        Cause::NoAsmResult => text![place, " has no asm result, though other platforms have."],
        Cause::NotTakenOff(misfit) => super::known::misfit(misfit, place),
        Cause::NothingCompared => text!["Nothing was compared in ", place, "."],
        Cause::Conflict(conflict) => phrases::conflict(conflict, place),
        Cause::TooFewCompared { shard, left_out, of, limit_percent } => text![
            "In ",
            shard.map(|shard| text![shards(&[shard]), " of "]),
            place,
            ", ",
            count(*left_out),
            " of ",
            counted(*of, "context"),
            " (",
            share(*left_out, *of),
            ") were missed, failed or are absent. The limit is ",
            limit(*limit_percent),
            " (",
            name("--max-missed"),
            ")."
        ],
        Cause::AbsentContexts { absent, of } => text![
            place,
            " has no row for ",
            count(*absent),
            " of ",
            counted(*of, "context"),
            " (",
            share(*absent, *of),
            "). A worker may have crashed or reached its failure limit."
        ],
        Cause::LostWorker => {
            text![
                "The log of ",
                place,
                " says that the replay or one of its workers crashed, so contexts are absent from the totals."
            ]
        }
        Cause::OneSidedFiles { lacking, files } => text![
            within,
            names(files),
            " ",
            is_or_are(files.len() as u64),
            " empty or absent on the ",
            lacking.name(),
            " side, and so not compared."
        ],
        Cause::StaleBaseline { used: None, wanted, platforms, .. } => text![
            "The wanted baseline",
            bracketed(wanted.map(commit)),
            " was not found",
            (!platforms.is_empty()).then(|| text![" for ", names(platforms)]),
            ". If another was used, other people's JIT changes may show up here as diffs."
        ],
        Cause::StaleBaseline { used, wanted, behind, platforms } => {
            let age = behind.map_or("not the one wanted for this change".into(), |behind| {
                text![counted(behind, "JIT commit"), " older than this change's base"]
            });
            let commits = Text::join(
                [used.map(|used| text!["used ", commit(used)]), wanted.map(|wanted| text!["wanted ", commit(wanted)])],
                ", ",
            );
            text![
                "The baseline",
                (!platforms.is_empty()).then(|| text![" of ", names(platforms)]),
                " is ",
                age,
                bracketed(commits),
                ". Other people's JIT changes may show up here as diffs."
            ]
        }
        Cause::MixedBuilds(what, values) => {
            let shown = |value: &str| if what.ends_with("commit") { commit(value) } else { name(value) };
            let values = values.iter().map(|(value, platforms)| {
                text![shown(value), bracketed(names(platforms).non_empty().unwrap_or("given to summarize".into()))]
            });
            let values = list(values, 5);
            text!["The jobs disagree on the ", *what, ": ", values, ". Their figures do not describe one comparison."]
        }
        Cause::DifferentCompilers(compilers) => text![
            "The base JIT was built with ",
            name(compilers.base),
            " and the diff JIT with ",
            name(compilers.diff),
            ". Throughput may reflect that, and not the change."
        ],
        Cause::NativePgo(side) => text![
            "The ",
            side.name(),
            " JIT was built with native PGO, which skews throughput. Build it with ",
            name("-p:NoPgoOptimize=true"),
            "."
        ],
        Cause::MixedOptions => "The jobs ran with different JIT options. Details lists them.".into(),
        Cause::OneSidedMethods { methods, suggest_folding } => {
            let sides = Side::BOTH
                .into_iter()
                .filter(|&side| methods[side] > 0)
                .map(|side| text![counted(methods[side], "listing"), " only in the ", side.name()]);
            let advice = text![" If the two JITs spell names differently, ", name("--fold-names"), " pairs them."];
            text![
                within,
                Text::join(sides, " and "),
                " ",
                is_or_are(methods.base + methods.diff),
                " counted apart from the changed ones.",
                suggest_folding.then_some(advice)
            ]
        }
        Cause::UnsizedDiffs(changed) => text![
            within,
            "the code of ",
            counted(*changed, "context"),
            " differs in the throughput run, and no asm result shows that."
        ],
        Cause::OverlappingShards => {
            text!["Shards of ", place, " hold the same context numbers, so some contexts may count twice."]
        }
        Cause::RepeatedContexts(rows) => {
            text![place, " repeats a context number in ", counted(*rows, "row"), ". Each row counts."]
        }
        Cause::UnterminatedRow(line) => text![
            "The CSV of ",
            place,
            " ends without a newline, so the last value on line ",
            ordinal(*line),
            " may be cut."
        ],
        Cause::EmptyFiles(files) => text![within, "neither side of ", names(files), " holds a listing."],
        Cause::UnusableListings { count, context, reason } => {
            text![
                within,
                "the listings of ",
                counted(*count, "context"),
                " could not be used. For context ",
                ordinal(*context),
                ": ",
                name(reason)
            ]
        }
    }
}
