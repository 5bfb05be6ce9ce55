//! Grouping things that are alike, in time that grows with their number.

use std::collections::{BTreeMap, HashMap};

use ndarray::Array2;

use renga_search::meaning::Meanings;

/// Features by number, sorted, each with its weight.
#[derive(Clone, Debug, Default)]
pub struct Traits(Vec<(usize, f32)>);

impl Traits {
    /// The weight that they share, as a part of all that they have.
    pub fn similarity(&self, other: &Self) -> f32 {
        let in_other = |feature: &usize| {
            other.0.binary_search_by_key(feature, |(theirs, _)| *theirs).map_or(0.0, |at| other.0[at].1)
        };
        let shared: f32 = self.0.iter().map(|(feature, weight)| weight.min(in_other(feature))).sum();
        shared / (self.weight() + other.weight() - shared).max(f32::EPSILON)
    }

    fn weight(&self) -> f32 {
        self.0.iter().map(|(_, weight)| weight).sum()
    }

    /// What more than half of `members` have.
    fn typical_of<'a>(members: impl ExactSizeIterator<Item = &'a Self>) -> Self {
        let (count, mut seen) = (members.len(), BTreeMap::<usize, (f32, usize)>::new());
        members
            .flat_map(|member| &member.0)
            .for_each(|(feature, weight)| seen.entry(*feature).or_insert((*weight, 0)).1 += 1);
        Self(
            seen.into_iter()
                .filter(|(_, (_, times))| 2 * times > count)
                .map(|(feature, (weight, _))| (feature, weight))
                .collect(),
        )
    }
}

/// A feature weighs more the rarer it is. One that fewer than `recurring` items have cannot be part
/// of anything that recurs, and keeps only `rare_share` of its weight.
pub(crate) fn traits(items: &[Vec<(String, f32)>], recurring: usize, rare_share: f32) -> Vec<Traits> {
    let mut numbers: HashMap<&str, usize> = HashMap::new();
    let mut number = |feature| {
        let next = numbers.len();
        *numbers.entry(feature).or_insert(next)
    };
    let sets: Vec<BTreeMap<usize, f32>> = items
        .iter()
        .map(|item| item.iter().map(|(feature, weight)| (number(feature.as_str()), *weight)).collect())
        .collect();
    let mut counts = vec![0; numbers.len()];
    sets.iter().flat_map(BTreeMap::keys).for_each(|&feature| counts[feature] += 1);
    let weigh = |(feature, weight): (usize, f32)| {
        let rarity = (1.0 + items.len() as f32 / counts[feature].max(recurring) as f32).ln();
        (feature, weight * rarity * if counts[feature] < recurring { rare_share } else { 1.0 })
    };
    sets.into_iter()
        .map(|set| Traits(set.into_iter().map(weigh).filter(|(_, weight)| *weight > 0.0).collect()))
        .collect()
}

/// Groups of places in `traits`. `bonus` adds to the similarity of two items for some other reason.
pub(crate) fn by_features(
    traits: &[Traits],
    least: f32,
    bonus: impl Fn(usize, usize) -> f32,
) -> Vec<Vec<usize>> {
    let mut groups: Vec<Vec<usize>> = (0..traits.len()).map(|item| vec![item]).collect();
    // A group's typical traits have less noise than any member's, so later rounds join what the first left apart.
    for _ in 0..3 {
        groups.sort_by_key(|group| std::cmp::Reverse(group.len()));
        let typical: Vec<Traits> =
            groups.iter().map(|group| Traits::typical_of(group.iter().map(|&item| &traits[item]))).collect();
        let joined = around_leaders(&typical, |a, b, similarity| {
            Some(similarity + bonus(groups[a][0], groups[b][0])).filter(|score| *score >= least)
        });
        groups = joined
            .iter()
            .map(|parts| parts.iter().flat_map(|&part| &groups[part]).copied().collect())
            .collect();
    }
    groups
}

/// Each item joins the best of the leaders that share a feature with it, or becomes one.
fn around_leaders(traits: &[Traits], score: impl Fn(usize, usize, f32) -> Option<f32>) -> Vec<Vec<usize>> {
    // A feature that more leaders have tells nothing apart.
    const MOST_PER_FEATURE: usize = 50;
    let mut groups: Vec<Vec<usize>> = Vec::new();
    let mut having: HashMap<usize, Vec<usize>> = HashMap::new();
    for (item, own) in traits.iter().enumerate() {
        let mut near: Vec<usize> = own
            .0
            .iter()
            .filter_map(|(feature, _)| having.get(feature))
            .flat_map(|all| all.iter().take(MOST_PER_FEATURE))
            .copied()
            .collect();
        near.sort();
        near.dedup();
        let judged = near.into_iter().filter_map(|group| {
            Some((group, score(groups[group][0], item, traits[groups[group][0]].similarity(own))?))
        });
        match judged.max_by(|a, b| a.1.total_cmp(&b.1)) {
            Some((group, _)) => groups[group].push(item),
            None => {
                own.0.iter().for_each(|(feature, _)| having.entry(*feature).or_default().push(groups.len()));
                groups.push(vec![item]);
            }
        }
    }
    groups
}

/// Joins the `groups` whose members' `vectors` are, on average, at least this close.
pub fn by_meaning(
    groups: Vec<Vec<usize>>,
    vectors: &Array2<f32>,
    meanings: &Meanings,
    least: f32,
) -> Vec<Vec<usize>> {
    const MOST_COMPARED: usize = 2000;
    let mean = |group: &[usize]| {
        vectors.select(ndarray::Axis(0), group).sum_axis(ndarray::Axis(0)) / group.len() as f32
    };
    let mut means = Array2::zeros((groups.len(), vectors.ncols()));
    let mut joined: Vec<Vec<usize>> = Vec::new();
    for group in groups {
        let compared = means.slice(ndarray::s![..joined.len().min(MOST_COMPARED), ..]);
        let closest = meanings
            .closeness_to(mean(&group).view(), compared)
            .into_iter()
            .enumerate()
            .max_by(|a, b| a.1.total_cmp(&b.1));
        let place =
            closest.filter(|(_, closeness)| *closeness >= least).map_or(joined.len(), |(place, _)| place);
        joined.resize(joined.len().max(place + 1), Vec::new());
        joined[place].extend(group);
        means.row_mut(place).assign(&mean(&joined[place][..joined[place].len().min(20)]));
    }
    joined
}
