//! Joins profiles of the running program to the code that is being compared, whichever compiler made it.

mod inlining;
mod join;

use std::borrow::Cow;
use std::hash::BuildHasher;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use foldhash::HashSet;
use foldhash::quality::FixedState;

use super::{Options, Source as Input};
use crate::compare::{self, Change, Entry, Match, Rules, Source};
use crate::error::{Error, Result};
use crate::io::files;
use crate::model::{Diff, Job, LEAST_HOT, Measurement, Method, Pair, Runtime, Side, share_of_run};
use crate::source::runtime::{Name, Recording};
use join::{Code, Compilation};

/// The class that a map gives to every method that was made at run time, whatever its listing says.
const DYNAMIC: &str = "dynamicClass:";

/// Both sides' profiles. A side may have none.
#[derive(Debug)]
pub struct Profiles {
    sides: Pair<Recording>,
    /// The stem of every symbol in either side's profile.
    stems: HashSet<String>,
    /// The file names of what is compared.
    roots: Pair<String>,
}

/// `options`, with the profiles that they name read.
pub(super) fn with_profiles<'a>(input: &Input, options: &'a Options) -> Result<Cow<'a, Options>> {
    let paths = &options.code.profile_paths;
    if *paths == Pair::<Vec<PathBuf>>::default() {
        return Ok(Cow::Borrowed(options));
    }
    let sides = Pair::try_in_parallel(|side| Recording::read(&paths[side]))?;
    if let Some(how) = Recording::mismatch(sides.as_ref()) {
        return Err(Error::new(format_args!("the two sides' profiles cannot be compared: {how}")));
    }
    let Pair { base, diff } = &sides;
    let stems =
        base.symbols.keys().chain(diff.symbols.keys()).map(|symbol| Name::of_symbol(&symbol.name).stem).collect();
    let roots = match input {
        Input::Paths(roots) => roots.as_ref().map(|root| files::name_of(root)),
        _ => Pair::default(),
    };
    let mut options = options.clone();
    options.code.profiles = Some(Arc::new(Profiles { sides, stems, roots }));
    Ok(Cow::Owned(options))
}

/// A profile that was given must not go unused in silence.
pub(super) fn check_joined(job: &Job, options: &Options) -> Result<()> {
    if options.code.profiles.is_some() && job.measurements.iter().all(|measurement| measurement.runtime.is_none()) {
        return Err(Error::new("a profile of the program needs listings or object code to be joined to"));
    }
    Ok(())
}

impl Profiles {
    /// Whether each side's profile is of a file that is named as only the other side's is. One side alone proves
    /// nothing, since a program is often profiled first and copied aside afterwards.
    fn are_swapped(&self) -> bool {
        let ran = |side: Side, file: Side| {
            self.sides[side].symbols.keys().any(|symbol| !symbol.object.is_empty() && symbol.object == self.roots[file])
        };
        Side::BOTH.into_iter().all(|side| ran(side, side.other()) && !ran(side, side))
    }

    /// Whether a method of this name may have samples.
    pub fn is_sampled(&self, name: &str) -> bool {
        let name = Name::of(name);
        self.stems.contains(&name.stem)
            || name.method().is_some_and(|it| self.stems.contains(&format!("{DYNAMIC}{it}")))
    }
}

/// Holds the code of the methods that may have samples, and of a program's one-sided functions, through which those may
/// call each other, until all of it has been seen.
pub(super) struct Sampled<'a, S> {
    profiles: &'a Profiles,
    held: Mutex<Vec<Held<S>>>,
}

/// One compilation, on the sides that have it.
struct Held<S> {
    file: String,
    entries: Pair<Option<Entry<'static, S>>>,
    differs: bool,
    real_changes: Vec<Pair<u64>>,
}

impl<'a, S: Source> Sampled<'a, S> {
    pub fn new(options: &'a Options) -> Option<Self> {
        Some(Sampled { profiles: options.code.profiles.as_deref()?, held: Mutex::default() })
    }

    pub fn see(&self, matches: &[Match<'_, S>], file: &str) {
        for matched in matches {
            let (entries, differs, description) = match matched {
                Match::Paired(entries, Change::Changed(how)) => (entries.as_ref().map(Some), true, how.as_ref()),
                Match::Paired(entries, _) => (entries.as_ref().map(Some), false, None),
                Match::OneSided(own, entry) => (Pair::only(*own, entry), true, None),
                Match::Damaged(..) => continue,
            };
            let is_sampled = |entry: &Entry<'_, S>| self.profiles.is_sampled(&S::identify(entry).name);
            let may_be_wrapper = S::IS_WHOLE_PROGRAM && entries.both().is_none();
            if may_be_wrapper || entries.base.into_iter().chain(entries.diff).any(is_sampled) {
                let entries = entries.map(|entry| entry.cloned().map(Entry::into_owned));
                let real_changes = description.map(|it| it.real_changes.clone()).unwrap_or_default();
                let held = Held { file: file.to_owned(), entries, differs, real_changes };
                self.held.lock().expect("no holder panics").push(held);
            }
        }
    }

    /// Gives `measurement` its run time, and each hot method a whole diff with the shares of its lines. One that
    /// did not change gets that only if it is wanted by name.
    pub fn attach(self, measurement: &mut Measurement, options: &Options) {
        let rules = options.rules;
        let mut held = self.held.into_inner().expect("no holder panics");
        held.sort_by_cached_key(|it| {
            (it.entries.as_ref().map(|it| it.as_ref().map(|it| it.position)), it.file.clone())
        });
        let compilations: Vec<Compilation<'_>> = held.iter().map(Held::compilation).collect();
        let sides = self.profiles.sides.as_ref();
        let digest = FixedState::default().hash_one(sides.map(|side| &side.symbols));
        let mut runtime = Runtime {
            digest: format!("{digest:016x}"),
            unit: sides.base.clock.unit.max(sides.diff.clock.unit),
            total: sides.map(Recording::total),
            ..Runtime::default()
        };
        let joined = join::join(&compilations, self.profiles, &mut runtime);
        if S::IS_WHOLE_PROGRAM {
            // Only jitted code gets its names from a map.
            runtime.unnamed = Pair::default();
        }
        let calls = |at: usize, side: Side| held[at].entries[side].as_ref().map(|entry| inlining::calls(entry, rules));
        inlining::link(&compilations, &joined, &mut runtime, S::IS_WHOLE_PROGRAM, calls);
        for ((held, compilation), joined) in held.iter().zip(&compilations).zip(&joined) {
            let heat = runtime.heat(joined.samples);
            if heat < LEAST_HOT {
                continue;
            }
            let shares = Pair::of(|side| {
                let lines = compilation.sides[side].iter().flat_map(|code| code.by_line(&joined.at[side]));
                lines.map(|count| share_of_run(count, runtime.total[side]).max(u16::from(count > 0))).collect()
            });
            let diff = || held.diff(rules).map(|diff| Box::new(diff.with_shares(heat, shares)));
            if held.differs {
                if let Some(slot) = held.place_of_diff(measurement) {
                    *slot = diff();
                }
            } else if let Some(identity) = held.entries.diff.as_ref().map(S::identify)
                && options.code.is_wanted(&identity.name)
            {
                let tier_name = identity.own_tier_name();
                let name = identity.name.into();
                measurement.excused.push(Method { name, tier_name, diff: diff(), ..Method::default() });
            }
        }
        measurement.runtime = Some(runtime);
    }
}

impl<S: Source> Held<S> {
    fn compilation(&self) -> Compilation<'_> {
        let code = |entry: &Entry<'_, S>| {
            let identity = S::identify(entry);
            let offsets = S::offsets(entry);
            Code {
                parts: Name::of_compiled(&identity),
                name: identity.name.into_owned(),
                bytes: entry.bytes.into(),
                position: entry.position,
                lines: offsets.len(),
                // Of lines with one offset, the last holds the code, as after an empty group.
                line_at: offsets.into_iter().zip(0..).filter_map(|(at, line)| Some((at?.into(), line))).collect(),
            }
        };
        Compilation {
            file: &self.file,
            sides: self.entries.as_ref().map(|it| it.as_ref().map(code)),
            differs: self.differs,
        }
    }

    fn diff(&self, rules: Rules) -> Option<Diff> {
        match self.entries.as_ref().map(Option::as_ref) {
            Pair { diff: Some(same), .. } if !self.differs => Some(compare::diff(Pair::new(same, same), rules, &[])),
            Pair { base: Some(base), diff: Some(diff) } => {
                Some(compare::diff(Pair::new(base, diff), rules, &self.real_changes))
            }
            lone => Side::BOTH.into_iter().find_map(|side| Some(compare::diff_of_one_side(side, lone[side]?, rules))),
        }
    }

    fn place_of_diff<'m>(&self, measurement: &'m mut Measurement) -> Option<&'m mut Option<Box<Diff>>> {
        let (side, entry) =
            [Side::Diff, Side::Base].into_iter().find_map(|it| Some((it, self.entries[it].as_ref()?)))?;
        let identity = S::identify(entry);
        if let (Side::Diff, Some(base)) = (side, &self.entries.base) {
            let own = (base.position, &*identity.name, Some(&*self.file));
            let method = measurement.methods.iter_mut().find(|it| (it.context, &*it.name, it.file.as_deref()) == own);
            return method.map(|method| &mut method.diff);
        }
        let own = (entry.bytes, side, &*identity.name, &*self.file, &identity.own_tier_name());
        // Of equals, each takes one that is not yet hot.
        let equals = measurement
            .one_sided
            .iter_mut()
            .filter(|it| (it.bytes, it.side, &*it.name, &*it.file, &it.tier_name) == own);
        equals.map(|method| &mut method.diff).min_by_key(|diff| diff.as_ref().map_or(0, |diff| diff.heat))
    }
}
