//! A client for language models. This crate is a part of `runyard-wasm`.
//!
//! A [`ChatServer`] answers the `model` interface from any server that speaks OpenAI's chat
//! completions API, within the budgets of its [`ModelOptions`].

mod budget;
mod client;
mod options;
mod retry;
mod wire;

pub use client::ChatServer;
pub use options::ModelOptions;
