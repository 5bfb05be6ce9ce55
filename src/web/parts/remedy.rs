//! An error's remedy, in terms of the dashboard's pages and buttons.

use renga_core::remedy::Remedy;

pub fn words(remedy: &Remedy) -> String {
    match remedy {
        Remedy::Advice(advice) => advice,
        Remedy::GiveReason => "Say why in the box beside the button.",
        Remedy::MendOrOverrule(_) => {
            "Edit it to mend what is named. A finding can be overruled only on the command line."
        }
        Remedy::MendWhatTheHookNames => "Nothing was committed. Edit it to put right what the hook names.",
        Remedy::SearchAssets => "Look for it in the catalogue.",
        Remedy::ListProposals => "Look for it in the inbox.",
        Remedy::Decide(_) => "Accept it or reject it.",
        Remedy::Inspect(_) => "Its history says what became of it.",
        Remedy::LookAgain(_) => "Nothing was accepted. Below is the change as it is now.",
        Remedy::AcceptAlone(_) => "Open it, and accept it by itself.",
        Remedy::Resolve(_) => "Press Resolve, or reject it.",
        Remedy::Reject(_) => "If it is not wanted, reject it.",
        Remedy::Revert(_) => "To undo it, press Revert.",
        Remedy::RevertOrKeep(_) => "Press Revert to take it out, or Keep.",
        Remedy::Reopen(_) => "Press Reopen to bring it back.",
    }
    .to_owned()
}
