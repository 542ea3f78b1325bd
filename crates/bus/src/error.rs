//! What can go wrong on the bus.

use ibid_proto::Failure;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "cannot connect to NATS at {address}: {cause}. Start `nats-server -js` there, or correct the `nats` setting"
    )]
    Connect { address: String, cause: String },
    #[error("NATS at {address} is version {version}; ibid needs 2.10 or later")]
    OldServer { address: String, version: String },
    #[error("NATS at {0} runs without JetStream; start it with `-js`")]
    NoJetStream(String),
    #[error("NATS did not carry out a request: {0}. Check that it is running and has disk space")]
    Nats(String),
    #[error("the database failed: {0}. Check the data directory's disk space and permissions")]
    Database(String),
    #[error("the database has format {0}, which a newer ibid wrote; upgrade ibid to open it")]
    NewerFormat(u32),
    #[error("the queue `{0}` is full; try again shortly")]
    Full(String),
    #[error("a message of {0} bytes is too large for the bus")]
    TooLarge(usize),
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        Self::Database(error.to_string())
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::TooLarge(_) | Error::NewerFormat(_) => Failure::internal(error),
            _ => Failure::unavailable(error),
        }
    }
}
