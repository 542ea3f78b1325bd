//! What tests share: a real NATS server, and waiting on a condition.
