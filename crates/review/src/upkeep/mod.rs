//! Starting a stash, and keeping its queue sound: expiry, repair, purging, export and restore.

pub mod absorb;
pub mod archive;
pub mod doctor;
pub mod expire;
pub mod init;
pub mod policy;
pub mod purge;
pub mod receive;
