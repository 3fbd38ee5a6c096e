//! What a method's change could be named for, and how much of the change each such feature accounts for.

use crate::model::{Account, Edit, EditRole, Effect, Signature};

/// An edit is credited with its neighbours in the same rewrite, up to this many times its own size.
const NEIGHBOURS: f32 = 3.0;

/// More or fewer of something.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Feature<'a> {
    pub subject: Subject<'a>,
    pub is_more: bool,
}

/// From the most telling to the least.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Subject<'a> {
    Effect(Effect),
    /// Stack stores and loads together, since spills bring both.
    StackTraffic,
    /// Instructions hoisted out of loops.
    Hoisting,
    Shape(&'a str),
    /// A vector instruction's mnemonic says much, and its widths and operand order would split one cause into many.
    VectorMnemonic(&'a str),
    Mnemonic(&'a str),
}

impl<'a> Feature<'a> {
    pub fn opposite(self) -> Feature<'a> {
        Feature { is_more: !self.is_more, ..self }
    }

    /// The shape or mnemonic, if it is about one.
    pub fn text(self) -> Option<&'a str> {
        match self.subject {
            Subject::Shape(text) | Subject::VectorMnemonic(text) | Subject::Mnemonic(text) => Some(text),
            Subject::Effect(_) | Subject::StackTraffic | Subject::Hoisting => None,
        }
    }

    pub fn is_instance(self, edit: &Edit) -> bool {
        (edit.count() > 0) == self.is_more && Feature::of_edit(edit).iter().any(|own| own.subject == self.subject)
    }

    /// The effects whose lines show it, as bits.
    pub fn effects(self) -> u16 {
        match self.subject {
            Subject::Effect(effect) => effect.bit(),
            Subject::StackTraffic => Effect::StackStores.bit() | Effect::StackLoads.bit(),
            _ => 0,
        }
    }

    fn of_edit(edit: &'a Edit) -> [Feature<'a>; 2] {
        let coarse = if edit.is_vector() { Subject::VectorMnemonic } else { Subject::Mnemonic };
        [Subject::Shape(edit.shape()), coarse(edit.mnemonic())]
            .map(|subject| Feature { subject, is_more: edit.count() > 0 })
    }
}

#[derive(Clone, Copy)]
pub struct Held<'a> {
    pub feature: Feature<'a>,
    /// The part of the method's whole change that it accounts for. It is weighted, so it may be a little over 1.
    pub share: f32,
    /// The rewrites that it is part of, as bits. An effect is part of all.
    pub rewrites: u16,
    /// It follows from almost any change, as a register move does.
    pub is_minor: bool,
}

/// The methods that changed in one way.
pub struct Class<'a> {
    /// Sorted by feature.
    pub held: Vec<Held<'a>>,
    pub best_share: f32,
    pub signature: &'a Signature,
    pub methods: Vec<usize>,
}

impl<'a> Class<'a> {
    pub fn new(signature: &'a Signature, account: Option<&Account>, methods: Vec<usize>) -> Self {
        let size = |edit: &Edit| edit.count().unsigned_abs() as f32;
        let hoisted: i64 =
            account.iter().flat_map(|account| &account.loops).map(|change| i64::from(change.hoisted)).sum();
        let total = signature.edits.iter().map(size).sum::<f32>() + hoisted.abs() as f32;
        let mut held = Vec::new();
        for (at, edit) in
            signature.edits.iter().enumerate().filter(|(_, edit)| edit.count() != 0 && edit.role() != EditRole::Jump)
        {
            let own = signature
                .rewrites
                .iter()
                .take(16)
                .enumerate()
                .filter(|(_, rewrite)| rewrite.edits().contains(&(at as u32)));
            let (bits, around) = own.fold((0, 0.0), |(bits, around), (nth, rewrite)| {
                (bits | 1 << nth, around + rewrite.instructions() as f32)
            });
            let (rewrites, around) = if signature.rewrites.is_empty() { (1, total) } else { (bits, around) };
            let credit = around.clamp(size(edit), size(edit) * (1.0 + NEIGHBOURS)).midpoint(size(edit));
            let share = credit / total * tells(edit);
            let is_minor = edit.role() == EditRole::Minor;
            held.extend(Feature::of_edit(edit).map(|feature| Held { feature, share, rewrites, is_minor }));
        }
        let mut add = |subject, net: i64, instructions: f32| {
            let feature = Feature { subject, is_more: net > 0 };
            let share = (net.abs() as f32 * instructions / total).min(1.0);
            // The factor 1.1 makes an effect win over an edit that accounts for as much, since it is the better name.
            held.extend((net != 0 && total > 0.0).then_some(Held {
                feature,
                share: share * 1.1,
                rewrites: u16::MAX,
                is_minor: false,
            }));
        };
        add(Subject::Hoisting, hoisted, 2.0);
        let net = |effect| i64::from(account.and_then(|account| account.effect(effect)).unwrap_or(0));
        for (effect, instructions) in TYPICAL_INSTRUCTIONS {
            add(Subject::Effect(effect), net(effect), instructions);
        }
        add(Subject::StackTraffic, net(Effect::StackStores) + net(Effect::StackLoads), 0.8);
        add(Subject::Effect(Effect::FrameBytes), net(Effect::FrameBytes).signum(), 1.0);
        let helpers =
            signature.edits.iter().filter(|edit| edit.role() == EditRole::Helper).map(|edit| i64::from(edit.count()));
        let other_calls = net(Effect::Calls) + net(Effect::TailCalls) - helpers.sum::<i64>();
        add(
            Subject::Effect(Effect::Calls),
            if other_calls.signum() == net(Effect::Calls).signum() { other_calls } else { 0 },
            8.0,
        );

        held.sort_by_key(|held| held.feature);
        held.dedup_by(|next, kept| {
            let is_same = next.feature == kept.feature;
            if is_same {
                // Several shapes of one mnemonic each give that mnemonic as a feature.
                *kept = Held {
                    share: kept.share.max(next.share),
                    rewrites: kept.rewrites | next.rewrites,
                    is_minor: kept.is_minor && next.is_minor,
                    ..*kept
                };
            }
            is_same
        });
        // A mnemonic that both came and went is no edit: only its operands changed.
        let nets = |mnemonic: &str| {
            signature
                .edits
                .iter()
                .filter(|edit| edit.mnemonic() == mnemonic)
                .map(|edit| i64::from(edit.count()))
                .sum::<i64>()
        };
        held.retain(|held| match held.feature.subject {
            Subject::VectorMnemonic(text) | Subject::Mnemonic(text) => {
                nets(text).signum() == if held.feature.is_more { 1 } else { -1 }
            }
            _ => true,
        });
        Class { best_share: held.iter().map(|held| held.share).fold(0.0, f32::max), held, signature, methods }
    }

    pub fn find(&self, feature: Feature<'_>) -> Option<&Held<'a>> {
        self.held.binary_search_by_key(&feature, |held| held.feature).ok().map(|at| &self.held[at])
    }
}

/// About how many instructions come and go with one instance of an effect.
const TYPICAL_INSTRUCTIONS: [(Effect, f32); 7] = [
    (Effect::NullChecks, 3.0),
    (Effect::BoundsChecks, 5.0),
    (Effect::Allocations, 10.0),
    (Effect::WriteBarriers, 4.0),
    (Effect::TailCalls, 8.0),
    (Effect::Divisions, 6.0),
    (Effect::VectorLoops, 30.0),
];

/// How much an edit says about a cause. Plain loads and stores are in almost every change.
fn tells(edit: &Edit) -> f32 {
    match edit.role() {
        EditRole::Minor | EditRole::Jump => 0.25,
        EditRole::Major if edit.is_plain_move() => 0.5,
        EditRole::Major | EditRole::Helper => 1.0,
    }
}
