//! What a private detail is.

use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Secret,
    Url,
    DocumentLink,
    Repository,
    Bucket,
    Host,
    Email,
    Phone,
    Home,
    Path,
    User,
    Person,
    Project,
    Ticket,
    Account,
    Address,
    /// One of the user's `privateWords`.
    PrivateName,
}

impl Kind {
    /// The name of the variable that takes its place, and what a reader is to put there.
    fn wording(self) -> (&'static str, &'static str) {
        match self {
            Self::Secret => ("secret", "a password, key or token"),
            Self::Url => ("url", "the address of a service"),
            Self::DocumentLink => ("document_link", "a link to a document or a ticket"),
            Self::Repository => ("repository", "a repository"),
            Self::Bucket => ("bucket", "a storage bucket"),
            Self::Host => ("host", "the name or address of a machine"),
            Self::Email => ("email", "an e-mail address"),
            Self::Phone => ("phone", "a phone number"),
            Self::Home => ("home", "a home folder"),
            Self::Path => ("path", "a local path"),
            Self::User => ("user", "a user name"),
            Self::Person => ("person", "a person's name"),
            Self::Project => ("project", "the name of a project or a company"),
            Self::Ticket => ("ticket", "the number of a ticket"),
            Self::Account => ("account", "an account's number"),
            Self::Address => ("address", "a street address"),
            Self::PrivateName => ("private_name", "the name of a project, a client or a person"),
        }
    }

    pub fn name(self) -> &'static str {
        self.wording().0
    }

    pub fn meaning(self) -> &'static str {
        self.wording().1
    }
}
