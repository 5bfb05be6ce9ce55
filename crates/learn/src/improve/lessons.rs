//! From a correction that a person keeps giving to a lesson.

use renga_core::asset::AssetType;
use renga_core::error::Result;
use renga_core::live::names::free_name;
use renga_core::propose::Content;
use renga_core::queue::Signature;
use renga_core::text::{self, count};

use super::candidate::{self, Candidate, Composed, DISTILL, Judged, Material, Support};
use super::tasks::{Correction, Task, occasions};
use super::writer::ProposalWriter;
use super::{cluster, coverage, speech};
use crate::generate::outline::front_matter;

const SAME_WORDS: f32 = 0.5;
const SAME_MEANING: f32 = 0.65;

pub fn candidates<'a>(material: &'a Material) -> Result<Vec<Candidate<'a>>> {
    let of_task = |task: &'a Task| task.corrections.iter().map(move |(_, correction)| (task, correction));
    let all: Vec<(&Task, &Correction)> = material
        .tasks
        .iter()
        .flat_map(of_task)
        .filter(|(_, said)| speech::topic(&said.text).len() >= 2)
        .collect();
    let traits =
        cluster::traits(&Vec::from_iter(all.iter().map(|(_, said)| speech::stance(&said.text))), 2, 0.3);
    let mut groups = cluster::by_features(&traits, SAME_WORDS, |_, _| 0.0);
    if let Some(meanings) = &material.meanings {
        let texts: Vec<String> = all.iter().map(|(_, said)| said.text.clone()).collect();
        groups = cluster::by_meaning(groups, &meanings.cached(&texts)?, meanings, SAME_MEANING);
    }
    let candidate = |group: Vec<usize>| {
        let (group, consistency) = agreeing(&group, |&place| &all[place].1.text);
        let times = occasions(group.iter().map(|&place| all[place].0));
        let texts: Vec<String> = group.iter().take(20).map(|&place| all[place].1.text.clone()).collect();
        let rule = speech::rule_of(&texts)
            .filter(|rule| times >= material.recurring && speech::topic(rule).len() >= 2)?;
        Some(Candidate {
            generator: DISTILL,
            signature: Signature::of("rule", speech::stance(&rule).into_iter().map(|(feature, _)| feature)),
            evidence: candidate::evidence(group.iter().map(|&place| all[place].1.pointer)),
            support: Support { occasions: times, consistency, success: 1.0 },
            reason: format!(
                "A person corrected the agent in this way in {}.",
                count(times, "separate conversation")
            ),
            write: Box::new(move |writer| write(writer, &texts)),
        })
    };
    Ok(groups.into_iter().filter_map(candidate).collect())
}

/// Those of `group` that do not ask for what most of it rules out, and their share of it.
fn agreeing<'t>(group: &[usize], text: impl Fn(&usize) -> &'t String) -> (Vec<usize>, f64) {
    let stances: Vec<Vec<String>> = group
        .iter()
        .map(|place| speech::stance(text(place)).into_iter().map(|(feature, _)| feature).collect())
        .collect();
    let mut times = std::collections::HashMap::<&str, usize>::new();
    stances.iter().flatten().for_each(|feature| *times.entry(feature).or_default() += 1);
    let is_ruled_out = |wanted: &String| {
        times.get(&*format!("!{wanted}")).is_some_and(|against| *against >= times[&**wanted])
    };
    let contradicts = |stance: &Vec<String>| {
        stance.iter().any(is_ruled_out)
            && stance.iter().any(|feature| {
                feature.strip_prefix('!').is_some_and(|it| times.get(it) >= Some(&times[&**feature]))
            })
    };
    let kept: Vec<usize> = group
        .iter()
        .zip(&stances)
        .filter(|(_, stance)| !contradicts(stance))
        .map(|(place, _)| *place)
        .collect();
    let share = kept.len() as f64 / group.len() as f64;
    (kept, share)
}

fn write(writer: &ProposalWriter, corrections: &[String]) -> Result<Judged> {
    let mut pass = writer.anonymiser.pass();
    let corrections: Vec<String> = corrections.iter().map(|said| pass.speech(said)).collect();
    let Some(rule) = speech::rule_of(&corrections).filter(|rule| speech::topic(rule).len() >= 2) else {
        return Ok(Judged::Declined);
    };
    if coverage::has_rule(writer.reader, &rule)? {
        return Ok(Judged::Covered);
    }
    let name =
        text::slug(&renga_core::asset::recipe::fill(&rule, |_| String::new()).replace(['\'', '’'], ""));
    let asset = free_name(writer.reader, AssetType::Lesson, &name)?;
    let content = Content::main_file(format!("{}\n{rule}\n", front_matter(&asset, &rule, &[])));
    Ok(Judged::Propose(Composed { asset, content, base: None }))
}
