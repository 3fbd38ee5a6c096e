//! The results that some evidence calls for and the run lacks, for each platform, kind, host and collection.

use std::collections::{BTreeMap, BTreeSet};

use super::Settings;
use super::warning::{Cause, Evidence, Warning};
use crate::merge::Run;
use crate::model::{Kind, Summary, platform};

type Names<'a> = BTreeSet<&'a str>;

/// The collections that one platform has results for, including results that are in conflict.
#[derive(Default)]
struct Present<'a> {
    by_kind: BTreeMap<Kind, Names<'a>>,
    /// Only replays, since only their collections can be measured for every kind and on every host.
    replays: BTreeMap<(Kind, Option<&'a str>), Names<'a>>,
    /// The hosts that measured each collection's throughput.
    hosts: BTreeMap<&'a str, BTreeSet<Option<&'a str>>>,
}

/// A collection with its counterparts on other platforms.
#[derive(Clone, Copy)]
struct Family<'a> {
    name: &'a str,
    is_replay: bool,
    platforms: usize,
}

/// Reads `linux-x64` or `linux-x64/aspnet.run`.
pub fn normalize_expected(name: &str) -> String {
    match name.split_once('/').map(|(on, collection)| (platform::normalize(on), collection.trim())) {
        Some((on, "")) => on,
        Some((on, collection)) => format!("{on}/{}", collection.strip_suffix(".mch").unwrap_or(collection)),
        None => platform::normalize(name),
    }
}

pub(super) fn missing<'a>(run: &'a Run, settings: &'a Settings) -> Vec<Warning<'a>> {
    let mut present = BTreeMap::<&str, Present<'a>>::new();
    let results = run.measurements.iter().map(|merged| {
        let measurement = &merged.measurement;
        (&measurement.platform, measurement.kind, &merged.host, &measurement.collection, measurement.is_replay())
    });
    let conflicts = run
        .conflicts
        .iter()
        .map(|conflict| &conflict.key)
        .map(|key| (&key.platform, key.kind, &key.host, &key.collection, true));
    for (platform, kind, host, collection, is_replay) in results.chain(conflicts) {
        let own = present.entry(platform).or_default();
        own.by_kind.entry(kind).or_default().insert(collection);
        if kind == Kind::Throughput {
            own.hosts.entry(collection).or_default().insert(host.as_deref());
        }
        if is_replay {
            own.replays.entry((kind, host.as_deref())).or_default().insert(collection);
        }
    }
    let mut lacks = Lacks::default();
    lacks.expected(&present, &settings.expected);
    let any_has_asm = present.values().any(|own| own.by_kind.contains_key(&Kind::Asm));
    present.iter().for_each(|(platform, own)| lacks.within(platform, own, any_has_asm));
    if let Some(previous) = &settings.previous {
        lacks.since(&present, previous);
        lacks.hosts_since(&present, previous);
    }
    lacks.without_throughput(&present);
    [Kind::Asm, Kind::Throughput].into_iter().for_each(|kind| lacks.across(&present, kind));
    // Of many, the first screen shows one, and a lack of throughput hides no diff.
    lacks.warnings.sort_by_key(|warning| warning.kind == Some(Kind::Throughput));
    lacks.warnings
}

impl<'a> Present<'a> {
    fn names(&self, kind: Kind) -> impl Iterator<Item = &'a str> {
        self.by_kind.get(&kind).into_iter().flatten().copied()
    }

    fn replayed(&self, wanted: impl Fn(Kind) -> bool) -> Names<'a> {
        self.replays.iter().filter(|((kind, _), _)| wanted(*kind)).flat_map(|(_, names)| names).copied().collect()
    }
}

/// The `wanted` collections that are not `present`, by their own name or by another of their family.
fn absent<'a>(wanted: &Names<'a>, present: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let present: Names<'_> = present.collect();
    let respelled: BTreeSet<String> = present.difference(wanted).map(|name| platform::family(name)).collect();
    wanted.difference(&present).filter(|name| !respelled.contains(&platform::family(name))).copied().collect()
}

#[derive(Default)]
struct Lacks<'a> {
    warnings: Vec<Warning<'a>>,
    /// Each absence is told once, on the strongest evidence. A collection that is absent altogether has no kind here.
    told: BTreeSet<(&'a str, Option<Kind>, String)>,
}

impl<'a> Lacks<'a> {
    fn tell(&mut self, on: &'a str, kind: Option<Kind>, evidence: Evidence<'a>, mut names: Vec<&'a str>) {
        names.retain(|name| {
            let family = platform::family(name);
            let is_of_host = matches!(evidence, Evidence::OtherHosts(_));
            !self.told.contains(&(on, None, family.clone())) && (self.told.insert((on, kind, family)) || is_of_host)
        });
        if !names.is_empty() {
            let collection = (names.len() == 1).then(|| names[0]);
            let cause = Cause::MissingCollections(evidence, names);
            self.warnings.push(Warning { collection, kind, ..Warning::on(on, cause) });
        }
    }

    fn expected(&mut self, present: &BTreeMap<&str, Present<'a>>, expected: &'a [String]) {
        let mut wanted = BTreeMap::<&str, Names<'a>>::new();
        for name in expected {
            let (platform, collection) =
                name.split_once('/').map_or((name.as_str(), None), |(on, name)| (on, Some(name)));
            wanted.entry(platform).or_default().extend(collection);
        }
        for (platform, names) in wanted {
            let Some(own) = present.get(platform) else {
                self.warnings.push(Warning::on(platform, Cause::MissingPlatform));
                continue;
            };
            self.tell(platform, None, Evidence::Expected, absent(&names, own.by_kind.values().flatten().copied()));
            // A replay of one kind does not stand in for another kind that the platform replays.
            let replayed = own.replayed(|_| true);
            let others: Names<'a> = absent(&names, replayed.iter().copied()).into_iter().collect();
            for kind in own.replays.keys().map(|(kind, _)| *kind).collect::<BTreeSet<_>>() {
                let lacking = absent(&names, own.names(kind)).into_iter().filter(|name| !others.contains(name));
                self.tell(platform, Some(kind), Evidence::Expected, lacking.collect());
            }
        }
    }

    /// What the platform's own results call for.
    fn within(&mut self, platform: &'a str, own: &Present<'a>, any_has_asm: bool) {
        let no_asm =
            |collection| Warning { collection, kind: Some(Kind::Asm), ..Warning::on(platform, Cause::NoAsmResult) };
        let all = own.replayed(|_| true);
        let others = own.replayed(|kind| kind != Kind::Asm);
        if any_has_asm && !own.by_kind.contains_key(&Kind::Asm) && !others.is_empty() {
            self.warnings.push(no_asm(None));
        } else if own.names(Kind::Asm).any(|name| others.contains(name)) {
            for name in absent(&others, own.names(Kind::Asm)) {
                if self.told.insert((platform, Some(Kind::Asm), platform::family(name))) {
                    self.warnings.push(no_asm(Some(name)));
                }
            }
        }
        for &kind in
            own.by_kind.keys().filter(|&&kind| kind == Kind::Asm || own.replays.keys().any(|key| key.0 == kind))
        {
            self.tell(platform, Some(kind), Evidence::OtherKind, absent(&all, own.names(kind)));
            let hosts = || own.replays.iter().filter(move |((own, _), _)| *own == kind);
            let mut measured_by = BTreeMap::<&str, usize>::new();
            hosts().flat_map(|(_, names)| names).for_each(|name| *measured_by.entry(name).or_default() += 1);
            // Hosts that share no collection have split the work, and are not repeating it.
            for ((_, host), names) in hosts().filter(|(_, names)| names.iter().any(|name| measured_by[name] > 1)) {
                let lacking = measured_by.keys().copied().filter(|name| !names.contains(name)).collect();
                self.tell(platform, Some(kind), Evidence::OtherHosts(host.unwrap_or_default()), lacking);
            }
        }
    }

    fn since(&mut self, present: &BTreeMap<&str, Present<'a>>, previous: &'a Summary) {
        let mut wanted = BTreeMap::<(&str, Kind), Names<'a>>::new();
        for then in &previous.collections {
            wanted.entry((&then.platform, Kind::Asm)).or_default().insert(&then.name);
        }
        for then in &previous.platforms {
            let names = then.throughput.iter().flat_map(|host| &host.collections).map(String::as_str);
            wanted.entry((&then.name, Kind::Throughput)).or_default().extend(names);
        }
        let told_whole = self.warnings.iter().filter(|warning| warning.cause == Cause::MissingPlatform);
        let told_whole: Names<'a> = told_whole.filter_map(|warning| warning.platform).collect();
        for ((platform, kind), names) in wanted.into_iter().filter(|((platform, _), _)| !told_whole.contains(platform))
        {
            let own = present.get(platform);
            let lacking = absent(&names, own.into_iter().flat_map(|own| own.names(kind)));
            self.tell_by_kind(platform, own, kind, Evidence::PreviousRun, lacking);
        }
    }

    /// Hosts are counted, since their names may differ from run to run.
    fn hosts_since(&mut self, present: &BTreeMap<&str, Present<'a>>, previous: &'a Summary) {
        for then in &previous.platforms {
            let Some(own) = present.get(&*then.name) else { continue };
            let mut names =
                Vec::from_iter(then.throughput.iter().flat_map(|host| &host.collections).map(String::as_str));
            names.sort();
            let has_lost = |same: &&[&str]| own.hosts.get(same[0]).is_some_and(|now| now.len() < same.len());
            let lacking = names.chunk_by(|a, b| a == b).filter(has_lost).map(|same| same[0]);
            self.tell(&then.name, Some(Kind::Throughput), Evidence::PreviousHosts, lacking.collect());
        }
    }

    /// If at least half of the platforms replayed for throughput, one that has none lacks it for each of its replays.
    fn without_throughput(&mut self, present: &BTreeMap<&'a str, Present<'a>>) {
        let measured = present.values().filter(|own| own.replays.keys().any(|key| key.0 == Kind::Throughput));
        if measured.count() * 2 < present.len() {
            return;
        }
        for (platform, own) in present.iter().filter(|(_, own)| own.hosts.is_empty()) {
            self.tell(platform, Some(Kind::Throughput), Evidence::OtherKind, Vec::from_iter(own.replayed(|_| true)));
        }
    }

    /// The collections that more than half of the other platforms have.
    fn across(&mut self, present: &BTreeMap<&'a str, Present<'a>>, kind: Kind) {
        let families = |own: &Present<'a>| -> BTreeMap<String, Family<'a>> {
            let replayed = own.replayed(|_| true);
            let family = |name| Family { name: platform::stem(name), is_replay: replayed.contains(name), platforms: 0 };
            own.names(kind).map(|name| (platform::family(name), family(name))).collect()
        };
        let by_platform: Vec<_> = present.iter().map(|(platform, own)| (*platform, own, families(own))).collect();
        let mut common = BTreeMap::<&String, Family<'a>>::new();
        for (key, &family) in by_platform.iter().flat_map(|(_, _, families)| families) {
            common.entry(key).or_insert(family).platforms += 1;
        }
        common.retain(|_, family| family.platforms * 2 > present.len() - 1);
        // A platform with no asm result at all is passed over, since `within` warns of that where it matters.
        for (platform, own, families) in
            by_platform.iter().filter(|(.., families)| kind != Kind::Asm || !families.is_empty())
        {
            // Replays elsewhere say nothing of a platform that only compares listings, nor the other way round.
            let has_others = own.replays.is_empty() || families.values().any(|family| !family.is_replay);
            let applies = |is_replay: bool| if is_replay { !own.replays.is_empty() } else { has_others };
            let lacking = common.iter().filter(|&(&key, it)| applies(it.is_replay) && !families.contains_key(key));
            let names = lacking.map(|(_, family)| family.name).collect();
            self.tell_by_kind(platform, Some(own), kind, Evidence::OtherPlatforms, names);
        }
    }

    /// Warns of missing collections. The kind is named only for those of which the platform has another kind.
    fn tell_by_kind(
        &mut self,
        on: &'a str,
        own: Option<&Present<'a>>,
        kind: Kind,
        evidence: Evidence<'a>,
        names: Vec<&'a str>,
    ) {
        let any_kind = own.into_iter().flat_map(|own| own.by_kind.values().flatten());
        let families: BTreeSet<String> =
            any_kind.filter(|_| !names.is_empty()).map(|name| platform::family(name)).collect();
        let (partly, wholly) = names.into_iter().partition(|name| families.contains(&platform::family(name)));
        self.tell(on, None, evidence, wholly);
        self.tell(on, Some(kind), evidence, partly);
    }
}
