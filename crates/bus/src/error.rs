//! What can go wrong on the bus.

use ibid_proto::Failure;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "cannot connect to NATS at {address}: {cause}. Start `nats-server -js` there, or correct the `nats` setting"
    )]
    Connect { address: String, cause: String },
    #[error("NATS at {0} refused the sign-in; check `nats_user` and `nats_password`, or `nats_credentials`")]
    SignIn(String),
    #[error("TLS to NATS at {address} failed: {cause}. Check `nats_ca`, and that the certificate names this host")]
    Tls { address: String, cause: String },
    #[error("cannot use {0} to connect to NATS: {1}. Correct the setting that names it")]
    File(std::path::PathBuf, String),
    #[error("NATS does not let this user publish to {0}; give it its role's permissions, as docs/deploy.md lists them")]
    Denied(String),
    #[error("NATS has no {0}, and this user may not create it; run `ibid init` as a user who may")]
    NotInitialised(String),
    #[error("the stream {0} was deleted and made again; restart this process")]
    Replaced(String),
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
    #[error("a blob's id may hold only letters, digits, `-` and `_`")]
    BlobId,
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        Self::Database(error.to_string())
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::TooLarge(_) | Error::NewerFormat(_) | Error::BlobId | Error::Denied(_) => Failure::internal(error),
            _ => Failure::unavailable(error),
        }
    }
}
