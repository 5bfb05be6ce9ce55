//! An error's remedy, in terms of the tools that an agent has.

use renga_core::remedy::Remedy;

/// An agent is not told how a person overrules a finding, or decides a proposal.
pub fn words(remedy: &Remedy) -> String {
    match remedy {
        Remedy::Advice(advice) => advice,
        Remedy::GiveReason => "Give a `reason`.",
        Remedy::MendOrOverrule(_) => "Mend what the findings name, and propose again.",
        Remedy::SearchAssets => "Find what is there with the `search` tool.",
        Remedy::ListProposals | Remedy::Inspect(_) => "The `my_proposals` tool lists yours.",
        _ => "That is for a person to do. Tell the user.",
    }
    .to_owned()
}
