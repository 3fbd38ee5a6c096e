//! Large inputs, made by repeating the real methods and rows of `fixtures/` under new names.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::process::Command;

const HEADER: &str = "; Assembly listing for method ";
pub const SIDES: [&str; 2] = ["base", "diff"];
pub const PLATFORMS: [&str; 7] =
    ["linux-x64", "linux-arm64", "linux-arm", "osx-arm64", "windows-x64", "windows-arm64", "windows-x86"];
const COLUMNS: usize = 158;
const COLLECTION: &str = "libraries.pmi.linux.x64.checked";
const HAS_DIFF: &str = ",False,True,";

pub fn fixture(name: &str) -> io::Result<String> {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures").join(name))
}

/// Writes a file through to the disk, so that flushing it does not take a core from what is timed.
pub fn create(path: &Path, write: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>) -> io::Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    let mut file = BufWriter::new(File::create(path)?);
    write(&mut file)?;
    let file = file.into_inner()?;
    if file.metadata()?.len() > 1 << 20 { file.sync_all() } else { Ok(()) }
}

/// Each method's two listings, from its name on.
fn methods(set: &str) -> io::Result<Vec<[String; 2]>> {
    let (base, diff) = (fixture(&format!("{set}/base.dasm"))?, fixture(&format!("{set}/diff.dasm"))?);
    Ok(base
        .split(HEADER)
        .zip(diff.split(HEADER))
        .skip(1)
        .map(|(base, diff)| [base, diff].map(|text| text.trim_end().to_owned()))
        .collect())
}

/// The trailer names its method, as jit-analyze needs.
fn write_listing(out: &mut impl Write, number: usize, text: &str) -> io::Result<()> {
    let name = text.lines().next().unwrap_or_default();
    writeln!(out, "{HEADER}N{number}.{text}, prolog size 0 for method N{number}.{name}\n")
}

/// A cycle of methods in which one in `changed_one_in` differs.
fn mix(changed_one_in: usize) -> io::Result<Vec<[String; 2]>> {
    let (changed, same): (Vec<_>, Vec<_>) =
        methods("strength-reduction")?.into_iter().partition(|[base, diff]| base != diff);
    let pick = |n: usize| {
        if n.is_multiple_of(changed_one_in) {
            &changed[n / changed_one_in % changed.len()]
        } else {
            &same[n % same.len()]
        }
    };
    Ok((0..changed_one_in * changed.len() * same.len())
        .map(|n| pick(n).clone())
        .take(1000 / changed_one_in * changed_one_in)
        .collect())
}

fn write_tree(into: &Path, cycle: &[[String; 2]], count: usize, files: usize) -> io::Result<()> {
    for (side, name) in SIDES.iter().enumerate() {
        for file in 0..files {
            let mut numbers = count * file / files..count * (file + 1) / files;
            create(&into.join(format!("{name}/{file}.dasm")), |out| {
                numbers.try_for_each(|n| write_listing(out, n, &cycle[n % cycle.len()][side]))
            })?;
        }
    }
    Ok(())
}

fn count_for(cycle: &[[String; 2]], bytes: f64) -> usize {
    let named = |text: &String| text.len() + text.find('\n').unwrap_or(0) + 70;
    bytes as usize * cycle.len() / cycle.iter().map(|[base, _]| named(base)).sum::<usize>()
}

pub fn listings(into: &Path, bytes: f64, files: usize, changed_one_in: usize) -> io::Result<()> {
    let cycle = mix(changed_one_in)?;
    write_tree(into, &cycle, count_for(&cycle, bytes), files)
}

/// Nine methods in ten differ, by addresses alone.
pub fn noisy_listings(into: &Path, bytes: f64) -> io::Result<()> {
    let cycle = methods("noise")?;
    write_tree(into, &cycle, count_for(&cycle, bytes), 150)
}

pub fn one_method_files(into: &Path, count: usize) -> io::Result<()> {
    write_tree(into, &mix(33)?, count, count)
}

/// Every third instruction differs, and all are repeated hundreds of times, which is the worst case for a diff.
pub fn long_method(into: &Path, length: usize) -> io::Result<()> {
    let text = fixture("strength-reduction/base.dasm")?;
    let lines: Vec<&str> = text.lines().filter(|line| line.starts_with("       ")).collect();
    let side = |side: usize| {
        let body: Vec<&str> =
            (0..length).map(|n| lines[(if side == 1 && n % 3 == 0 { n * 7 } else { n }) % lines.len()]).collect();
        format!(
            "Long() (FullOpts)\n; Emitting BLENDED_CODE for generic X64 on Unix\n{}\n; Total bytes of code {}",
            body.join("\n"),
            length * 4 + side
        )
    };
    write_tree(into, &[[side(0), side(1)]], 1, 1)
}

/// The header, and the rows less their context numbers, as those that changed and those that did not.
fn rows() -> io::Result<(String, [Vec<String>; 2])> {
    let text = fixture(&format!("superpmi/linux-x64/{COLLECTION}.mch.csv"))?;
    let (header, rows) = text.split_once('\n').unwrap_or_default();
    let tails = rows.lines().filter_map(|row| Some(row.split_once(',')?.1.to_owned()));
    Ok((header.to_owned(), tails.partition(|row| row.contains(HAS_DIFF)).into()))
}

/// 3% of the rows have a diff, and a fifth of the added counters are not 0.
pub fn details(into: &Path, count: usize) -> io::Result<()> {
    let (header, [changed, same]) = rows()?;
    let counters = 0..(COLUMNS - header.split(',').count()) / 2;
    let titles: String = counters.clone().map(|n| format!(",Base Counter{n},Diff Counter{n}")).collect();
    let tail = |row: usize| {
        counters.clone().map(|n| format!(",{0},{0}", if n % 5 == 0 { (row + n) % 23 } else { 0 })).collect()
    };
    let tails: Vec<String> = (0..23).map(tail).collect();
    create(&into.join("big.mch.csv"), |out| {
        writeln!(out, "{header}{titles}")?;
        (1..=count).try_for_each(|n| {
            let pool = if n % 33 == 0 { &changed } else { &same };
            writeln!(out, "{n},{}{}", pool[n * 31 % pool.len()], tails[n % tails.len()])
        })
    })
}

/// A job for each of 7 platforms, with `changed` distinct methods in 11 collections, and 126 listings for each of those.
pub fn jobs(into: &Path, changed: usize) -> io::Result<()> {
    let (header, [rows, _]) = rows()?;
    let raw = into.with_file_name("raw");
    let csv = fixture(&format!("superpmi/linux-x64/{COLLECTION}.mch.csv"))?;
    let contexts =
        Vec::from_iter(csv.lines().filter(|row| row.contains(HAS_DIFF)).flat_map(|row| row.split(',').next()));
    for collection in 0..11 {
        create(&raw.join(format!("c{collection}.mch.csv")), |out| {
            writeln!(out, "{header}")?;
            (1..=changed / 11).try_for_each(|n| {
                writeln!(out, "{n},{}", rows[n % rows.len()].replacen('"', &format!("\"C{collection}N{n}."), 1))
            })
        })?;
        for (n, side) in (1..=126).flat_map(|n| SIDES.map(|side| (n, side))) {
            let listing =
                fixture(&format!("superpmi/linux-x64/asm.{COLLECTION}/{side}/{}.dasm", contexts[n % rows.len()]))?;
            create(&raw.join(format!("asm.c{collection}/{side}/{n}.dasm")), |out| out.write_all(listing.as_bytes()))?;
        }
    }
    for platform in PLATFORMS {
        let job = into.join(format!("{platform}.json"));
        Command::new(super::PROGRAM).arg("collect").arg(&raw).args(["--platform", platform, "-o"]).arg(job).status()?;
    }
    Ok(())
}
