//! How far a long job has come. The library reports it, and an interface may draw it.

#[derive(Clone, Copy)]
pub enum Amount {
    Bytes(u64),
    Items(usize),
    Unknown,
}

pub trait Progress: Sync {
    fn begin(&self, _job: &str, _amount: Amount) {}
    fn advance(&self, _done: u64) {}
    fn end(&self) {}
}

pub struct Silent;

impl Progress for Silent {}

impl dyn Progress + '_ {
    /// Shows `job` for as long as `work` runs.
    pub fn during<T>(&self, job: &str, amount: Amount, work: impl FnOnce() -> T) -> T {
        self.begin(job, amount);
        let result = work();
        self.end();
        result
    }
}
