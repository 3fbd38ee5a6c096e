//! Whole runs with one file damaged at random. The outcome is the same figures, a refusal, or a warning.

use std::collections::BTreeMap;
use std::path::Path;

use jit_report::{Collect, Error, Summarize};
use proptest::prelude::*;
use proptest::sample::Index;
use serde_json::{Value, json};

use crate::support::artifacts::{asm_summary, listings_zip, throughput, zip_of};
use crate::support::*;

type Files = BTreeMap<String, Vec<u8>>;

#[derive(Debug, Clone, Copy, PartialEq)]
enum Layout {
    Csvs,
    Listings,
    Artifacts,
    Shards,
}

#[derive(Debug, Clone, Copy)]
enum Damage {
    Delete,
    Empty,
    Cut(Index),
    /// From there to the end, as after a power cut.
    Zero(Index),
    Gzip,
    Zip,
    Rename(&'static str),
    Copy(&'static str),
}

fn damage() -> impl Strategy<Value = Damage> {
    prop_oneof![
        prop::sample::select(vec![Damage::Delete, Damage::Empty, Damage::Gzip, Damage::Zip]),
        any::<Index>().prop_map(Damage::Cut),
        any::<Index>().prop_map(Damage::Zero),
        prop::sample::select(vec![".part", ".txt", " (1)"]).prop_map(Damage::Rename),
        prop::sample::select(vec![".bak", " (1)", " - Copy"]).prop_map(Damage::Copy),
    ]
}

fn apply(files: &mut Files, name: &str, damage: Damage) {
    let mut bytes = files.remove(name).unwrap();
    let (stem, extension) = name.rsplit_once('.').unwrap();
    let marked =
        |mark: &str| if mark.starts_with('.') { format!("{name}{mark}") } else { format!("{stem}{mark}.{extension}") };
    let (name, bytes) = match damage {
        Damage::Delete => return,
        Damage::Empty => (name.to_owned(), Vec::new()),
        Damage::Cut(at) => (name.to_owned(), bytes[..at.index(bytes.len())].to_vec()),
        Damage::Zero(at) => {
            let at = at.index(bytes.len());
            bytes[at..].fill(0);
            (name.to_owned(), bytes)
        }
        Damage::Gzip => (format!("{name}.gz"), gzip(bytes)),
        Damage::Zip => (format!("{stem}.zip"), zip_of(&[(name.rsplit('/').next().unwrap(), &bytes)])),
        Damage::Rename(mark) => (marked(mark), bytes),
        Damage::Copy(mark) => {
            files.insert(name.to_owned(), bytes.clone());
            (marked(mark), bytes)
        }
    };
    files.insert(name, bytes);
}

/// A run of two collections, files or shards. Only `beta` has the `finding`, except in artifacts, where both have a diff.
fn run_of(layout: Layout, finding: &Row) -> Files {
    let clean = working(1000, 1000);
    let rows = |name| [clean.clone(), clean.clone(), if name == "beta" { finding.clone() } else { clean.clone() }];
    let code = |body, bytes| listing("A:Same()", 1, &["ret"]) + &listing("A:F()", bytes, &[body]);
    let mut files = Files::new();
    for (number, name) in ["alpha", "beta"].into_iter().enumerate() {
        let mut add = |path: String, bytes: Vec<u8>| _ = files.insert(path, bytes);
        match layout {
            Layout::Csvs => {
                add(format!("{name}.linux.x64.checked.mch.csv"), csv(&rows(name)).into());
                for (side, bytes) in [("base", finding.bytes.0), ("diff", finding.bytes.1)]
                    .into_iter()
                    .filter(|_| name == "beta" && finding.has_diff)
                {
                    add(format!("asm.beta.linux.x64.checked/{side}/3.dasm"), listing("A:F()", bytes, &["ret"]).into());
                }
            }
            Layout::Listings => {
                add(format!("base/{name}.dasm"), code("neg eax", 9).into());
                add(
                    format!("diff/{name}.dasm"),
                    if name == "beta" { code("not eax", 12) } else { code("neg eax", 9) }.into(),
                );
            }
            Layout::Artifacts => {
                let renamed = |summary: String| summary.replace("a.mch", &format!("{name}.mch")).into();
                add(format!("superpmi_asmdiffs_summary_linux-x64-{number}.json"), renamed(asm_summary()));
                add(
                    format!("superpmi_tpdiff_summary_linux-x64-{number}.json"),
                    renamed(throughput(1000 + 50 * number as u64)),
                );
                add("Asmdiffs_linux-x64-0.zip".to_owned(), listings_zip());
            }
            Layout::Shards => {
                let scratch = Scratch::new();
                let path = scratch.path(scratch.write("c.mch.csv", numbered_csv((1 + 3 * number..).zip(&rows(name)))));
                let mut job: Value =
                    serde_json::from_str(&Collect::details([path]).platform("linux-x64").run().unwrap().to_json())
                        .unwrap();
                job["shard"] = format!("{}/2", number + 1).into();
                add(format!("{name}.json"), job.to_string().into());
            }
        }
    }
    files
}

fn summary(layout: Layout, files: &Files) -> Result<Value, Error> {
    let scratch = Scratch::new();
    files.iter().for_each(|(name, bytes)| _ = scratch.write(name, bytes));
    let summarize = match layout {
        // A CSV that is deleted leaves no trace, but for its listings. So the run has to name its collections.
        Layout::Csvs => Summarize::new()
            .job("job", Collect::details([scratch.path("")]).run()?)
            .expect("linux-x64/alpha")
            .expect("linux-x64/beta"),
        Layout::Listings => {
            Summarize::new().job("job", Collect::listings(scratch.path("base"), scratch.path("diff")).run()?)
        }
        Layout::Artifacts | Layout::Shards => Summarize::new().path(scratch.path("")),
    };
    Ok(serde_json::from_str(&summarize.run().to_json()).unwrap())
}

fn figures(summary: &Value) -> Value {
    let platforms = summary["platforms"].as_array().unwrap().iter();
    json!([summary["verdict"], summary["throughput"], platforms.map(|platform| &platform["asm"]).collect::<Vec<_>>()])
}

fn check_damage(layout: Layout, finding: Row, which: Index, damage: Damage) -> Result<(), TestCaseError> {
    let mut files = run_of(layout, &finding);
    let whole = summary(layout, &files).unwrap();
    let name = files.keys().nth(which.index(files.len())).unwrap().clone();
    apply(&mut files, &name, damage);
    // The manual names this loss among those that leave no trace.
    let is_cut_between_rows =
        matches!(damage, Damage::Cut(_)) && name.ends_with(".csv") && files[&name].ends_with(b"\n");
    prop_assume!(!is_cut_between_rows || (finding.has_diff && name.starts_with("beta")));
    let stem = Path::new(&name).file_stem().unwrap().to_str().unwrap();
    match summary(layout, &files) {
        Err(error) => prop_assert!(error.to_string().contains(stem), "{}: {}", name, error),
        Ok(found) if figures(&found) == figures(&whole) => {}
        Ok(found) => {
            let old = whole["warnings"].as_array().unwrap();
            let new: Vec<&Value> =
                found["warnings"].as_array().unwrap().iter().filter(|warning| !old.contains(warning)).collect();
            // It names the file, or the collection, shard or work item that the file held.
            let places =
                [stem.trim_end_matches(".mch"), "--expect names", "shard ", "work item ", "In listings", "listings on"];
            let has_place = |text: &str| places.iter().any(|place| text.contains(place));
            prop_assert!(new.iter().any(|it| has_place(it["message"].as_str().unwrap())), "{}: {:?}", name, new);
            prop_assert_ne!(&found["headline"], "No diffs found on any platform");
        }
    }
    Ok(())
}

proptest! {
    #![proptest_config(seeded(600))]

    #[test]
    fn damage_never_passes_in_silence(
        layout in prop::sample::select(vec![Layout::Csvs, Layout::Listings, Layout::Artifacts, Layout::Shards]),
        finding in prop::sample::select(vec![Row { work: (1000, 1000), ..row(9, 12) }, ending("Success,Error", 9), working(1000, 1500)]),
        which: Index,
        damage in damage(),
    ) {
        check_damage(layout, finding, which, damage)?;
    }
}
