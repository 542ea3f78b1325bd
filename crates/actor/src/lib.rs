//! What an agent is, and the runtime that feeds it messages.

mod agent;
mod message;

pub use agent::{Agent, Context};
pub use message::{Message, Outcome};
