//! The command line. Each command has a file: its arguments, its help, and one function.

mod ask;
pub mod candidates;
mod completions;
mod connect;
mod context;
mod demo;
mod doctor;
mod editor;
pub mod environment;
mod gifts;
mod hook;
mod hub;
mod import;
mod improve;
mod ingest;
mod init;
mod install;
mod line;
mod log;
mod man;
mod mcp;
mod migrate;
mod model;
mod org;
mod output;
mod overlaps;
mod page;
mod progress;
mod proposal;
mod publish;
mod recipe;
mod remember;
mod render;
mod review;
mod search;
mod serve;
mod show;
mod status;
mod sync;
mod usage;

use std::process::ExitCode;

use clap::error::ErrorKind;
use clap::{CommandFactory, Parser, Subcommand};

use renga_core::error::{Code, Error, Result};

use self::context::Context;
use self::environment::stash_in_arguments;
use self::output::Format;

pub use self::context::Done;

/// A git-native proposal queue for AI-agent skills.
///
/// An agent's change waits as a proposal until a person accepts it. Accepting makes one git commit,
/// which can be reverted. Try it with `renga demo`.
#[derive(Parser)]
#[command(name = "renga", version, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    context: Context,
}

#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Make a folder a stash, and commit the assets that are in it
    Init(init::Args),
    /// Try renga on a scratch stash with a morning's queue
    Demo(demo::Args),
    /// Go through the queue, one key per proposal
    Review(review::Args),
    /// Open the dashboard in a browser
    Serve(serve::Args),
    /// Submit, list, inspect and decide proposals
    Proposal(proposal::Args),
    /// Show what waits, and what changed outside the queue
    Status(status::Args),
    /// Search the names, descriptions and bodies of assets
    Search(search::Args),
    /// Describe a task, and get the skills that fit or a draft of a new one
    Ask(ask::Args),
    /// Have a model draft or revise one asset
    Propose(proposal::new::Args),
    /// List the pairs of skills that say much the same
    #[command(after_help = "Example:\n  renga overlaps")]
    Overlaps,
    /// Print a live asset
    Show(show::Args),
    /// Show which proposal made each change to an asset
    Log(log::Args),
    /// Save a memory of your own, with no wait in the queue
    Remember(remember::Args),
    /// Add a file, a skill or a tree of skills, with no wait in the queue
    Import(import::Args),
    /// Remember, run and verify procedures
    Recipe(recipe::Args),
    /// Read what is new in the agents' logs, and count the uses of skills
    Ingest(ingest::Args),
    /// Turn the agents' logs into a few proposals
    Improve(improve::Args),
    /// Show which skills are used
    Usage(usage::Args),
    /// Put a live skill where an agent reads it
    Install(install::Args),
    /// Exchange the queue with the team, through a git remote
    Sync(sync::Args),
    /// Join an organisation, and keep up with its catalogue
    Org(org::Args),
    /// Share a skill with the organisation, with no name on it
    Publish(publish::Args),
    /// Hear that your published skills were used
    Gifts(gifts::Args),
    /// Run an organisation's catalogue
    Hub(hub::Args),
    /// Set up a coding agent to search the stash and propose changes
    Connect(connect::Args),
    /// Get an embedding model, or test the models
    Model(model::Args),
    /// Serve the MCP tools on standard input and output
    Mcp(mcp::Args),
    /// Answer a Claude Code hook; `connect` installs it
    #[command(after_help = "Example:\n  renga hook < event.json")]
    Hook,
    /// Move in from another tool
    Migrate(migrate::Args),
    /// Check the queue and its agreement with git, and rebuild the caches
    #[command(after_help = "Example:\n  renga doctor")]
    Doctor,
    /// Print the script that makes a shell complete commands, ids and refs
    Completions(completions::Args),
    /// Write the man pages
    Man(man::Args),
}

pub fn main() -> ExitCode {
    completions::answer_shell(Cli::command);
    let arguments: Vec<_> = std::env::args_os().collect();
    // A usage error exits 2, which would block the agent's tool. The hook has none to make.
    if arguments.get(1).is_some_and(|word| word == "hook")
        && !arguments.iter().any(|word| word == "--help" || word == "-h")
    {
        hook::run(stash_in_arguments().as_deref());
        return ExitCode::SUCCESS;
    }
    let (format, result) = match Cli::try_parse_from(&arguments) {
        Ok(Cli { command, context }) => {
            let run = std::panic::AssertUnwindSafe(|| run(command, &context));
            (
                context.format(),
                std::panic::catch_unwind(run).unwrap_or_else(|_| Err(Error::bug("renga crashed"))),
            )
        }
        Err(error)
            if !error.use_stderr() || error.kind() == ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand =>
        {
            error.exit()
        }
        Err(error) => (Format::guess(&arguments), Err(usage_error(&error))),
    };
    match result {
        Ok(Done::Wholly) => ExitCode::SUCCESS,
        Ok(Done::Partly) => ExitCode::FAILURE,
        Err(error) => {
            output::report(format, &error);
            error.code.exit_status().into()
        }
    }
}

fn run(command: Command, context: &Context) -> Result<Done> {
    match command {
        Command::Init(args) => init::run(args, context),
        Command::Demo(args) => demo::run(args, context),
        Command::Review(args) => review::run(args, context),
        Command::Proposal(args) => proposal::run(args, context),
        Command::Serve(args) => serve::run(args, context),
        Command::Status(args) => status::run(args, context),
        Command::Search(args) => search::run(args, context),
        Command::Ask(args) => ask::run(args, context),
        Command::Propose(args) => proposal::new::run(args, context),
        Command::Overlaps => overlaps::run(context),
        Command::Model(args) => model::run(args, context),
        Command::Show(args) => show::run(args, context),
        Command::Log(args) => log::run(args, context),
        Command::Remember(args) => remember::run(args, context),
        Command::Import(args) => import::run(args, context),
        Command::Recipe(args) => recipe::run(args, context),
        Command::Ingest(args) => ingest::run(args, context),
        Command::Improve(args) => improve::run(args, context),
        Command::Usage(args) => usage::run(args, context),
        Command::Install(args) => install::run(args, context),
        Command::Sync(args) => sync::run(args, context),
        Command::Org(args) => org::run(args, context),
        Command::Publish(args) => publish::run(args, context),
        Command::Gifts(args) => gifts::run(args, context),
        Command::Hub(args) => hub::run(args, context),
        Command::Connect(args) => connect::run(args, context),
        Command::Mcp(args) => mcp::run(args, context),
        Command::Hook => Ok(hook::run(context.named_stash())),
        Command::Migrate(args) => migrate::run(args, context),
        Command::Completions(args) => completions::run(args),
        Command::Man(args) => man::run(args, Cli::command(), context),
        Command::Doctor => doctor::run(context),
    }
}

/// clap's message, as renga's error: the cause, then its tip and the usage as the hint.
fn usage_error(error: &clap::Error) -> Error {
    let code = match error.kind() {
        ErrorKind::UnknownArgument => Code::UnknownFlag,
        ErrorKind::MissingRequiredArgument | ErrorKind::MissingSubcommand => Code::MissingRequiredArgument,
        _ => Code::InvalidFlagValue,
    };
    let text = error.render().to_string();
    let mut paragraphs = text.trim_start_matches("error: ").split("\n\n").map(renga_core::text::one_line);
    let message = paragraphs.next().unwrap_or_default();
    let tips: Vec<String> =
        paragraphs.filter_map(|paragraph| Some(paragraph.strip_prefix("tip: ")?.to_owned() + ". ")).collect();
    let hint = format!("{}Add --help to see how the command is used.", tips.concat());
    Error::new(code, message, as_proposal_command(error).unwrap_or(hint))
}

/// `renga accept` was akm's short form, and is an easy slip.
fn as_proposal_command(error: &clap::Error) -> Option<String> {
    let name = error.get(clap::error::ContextKind::InvalidSubcommand)?.to_string();
    let verb = if name == "proposals" { "list" } else { &name };
    let mut proposal = Cli::command().find_subcommand("proposal")?.clone();
    proposal.build();
    proposal.find_subcommand(verb).map(|_| format!("Did you mean `renga proposal {verb}`?"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_arguments_are_consistent() {
        <super::Cli as clap::CommandFactory>::command().debug_assert();
    }
}
