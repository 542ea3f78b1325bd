//! End-to-end tests: the real binary, the real models and a real `nats-server`, driven as a user or a program would.
#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

mod cli;
mod cluster;
mod durability;
mod grpc;
mod harness;
mod http;
mod layout;
mod sync;
mod traces;
