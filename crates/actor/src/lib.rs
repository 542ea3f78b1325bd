//! What an agent is, and the runtime that feeds it messages.

mod agent;
mod consume;
mod message;
mod post;
mod requester;
mod runtime;
#[cfg(test)]
mod tests;

pub use agent::{Agent, Context};
pub use consume::consume;
pub use message::{Message, Outcome};
pub use post::Post;
pub use requester::Requester;
pub use runtime::Runtime;
