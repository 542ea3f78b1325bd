//! Roles by the names that people, subjects and traces use.

use std::fmt;
use std::str::FromStr;

use crate::Role;

impl Role {
    /// Every role that a process can run.
    pub const ALL: &[Role] = &[
        Role::Gateway,
        Role::Router,
        Role::Retriever,
        Role::Generator,
        Role::Reviewer,
        Role::DocOps,
        Role::Chat,
        Role::Supervisor,
        Role::Worker,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Role::Unspecified => "unspecified",
            Role::Gateway => "gateway",
            Role::Router => "router",
            Role::Retriever => "retriever",
            Role::Generator => "generator",
            Role::Reviewer => "reviewer",
            Role::DocOps => "doc-ops",
            Role::Chat => "chat",
            Role::Supervisor => "supervisor",
            Role::Worker => "worker",
        }
    }
}

impl fmt::Display for Role {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

#[derive(Debug)]
pub struct UnknownRole(String);

impl fmt::Display for UnknownRole {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<_> = Role::ALL.iter().map(|role| role.name()).collect();
        write!(formatter, "`{}` is not a role; use one of {}", self.0, names.join(", "))
    }
}

impl std::error::Error for UnknownRole {}

impl FromStr for Role {
    type Err = UnknownRole;

    fn from_str(name: &str) -> Result<Self, UnknownRole> {
        Role::ALL.iter().copied().find(|role| role.name() == name).ok_or_else(|| UnknownRole(name.to_owned()))
    }
}
