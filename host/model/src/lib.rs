//! A client for language models. This crate is a part of `runyard-wasm`.
//!
//! A [`ChatServer`] answers the `model` interface within the budgets of its [`ModelOptions`]. It
//! asks a server that speaks OpenAI's Chat Completions or Responses API, or else a
//! [`ModelFunction`] of the embedding program.

mod budget;
mod chat;
mod client;
mod failure;
mod function;
mod key;
mod options;
mod prompt;
mod reply;
mod responses;
mod server;
mod states;

pub use client::ChatServer;
pub use function::{ModelFunction, Pieces};
pub use options::{ModelApi, ModelOptions};
