//! `Failure` as a Rust error.

use std::fmt;

use crate::{Failure, FailureKind};

impl Failure {
    pub fn new(kind: FailureKind, code: &str, message: impl Into<String>) -> Self {
        Self { kind: kind.into(), code: code.to_owned(), message: message.into() }
    }

    /// The caller asked for something that can never work.
    pub fn invalid(code: &str, message: impl Into<String>) -> Self {
        Self::new(FailureKind::Invalid, code, message)
    }

    /// Something that ibid depends on is out of reach for now.
    pub fn unavailable(cause: impl fmt::Display) -> Self {
        Self::new(FailureKind::Unavailable, "unavailable", cause.to_string())
    }

    /// A fault in ibid or in its stored data.
    pub fn internal(cause: impl fmt::Display) -> Self {
        Self::new(FailureKind::Internal, "internal", cause.to_string())
    }

    pub fn retry_can_help(&self) -> bool {
        self.kind() == FailureKind::Unavailable
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Failure {}
