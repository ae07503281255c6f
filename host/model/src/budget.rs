//! Counting calls and tokens against their limits.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use runyard_contract::{Code, Error, Hint, Result};

/// Whose budget it is.
#[derive(Clone, Copy)]
pub(crate) enum Payer {
    Everyone,
    Agent,
}

pub(crate) struct Budget {
    payer: Payer,
    max_calls: u64,
    max_tokens: u64,
    calls: AtomicU64,
    tokens: AtomicU64,
}

impl Budget {
    pub fn or_usual(payer: Payer, calls: Option<u64>, tokens: Option<u64>) -> Self {
        Self::new(payer, calls.unwrap_or(200), tokens.unwrap_or(5_000_000))
    }

    /// A limit of 0 is none.
    pub fn new(payer: Payer, calls: u64, tokens: u64) -> Self {
        let [max_calls, max_tokens] = [calls, tokens].map(|it| if it > 0 { it } else { u64::MAX });
        Self { payer, max_calls, max_tokens, calls: 0.into(), tokens: 0.into() }
    }

    /// Counts a call, and returns how many tokens are left.
    pub fn admit(&self) -> Result<u64> {
        let spent = |limit, unit, option| {
            let (whose, hint) = match self.payer {
                Payer::Everyone => ("the", Hint::model(option)),
                Payer::Agent => ("this agent's", Hint::agent(option)),
            };
            let message = format!("{whose} budget of {limit} {unit} is spent. Raise {hint}");
            Err(Error::new(Code::BudgetExceeded, message))
        };
        if self.calls.fetch_add(1, Relaxed) >= self.max_calls {
            return spent(self.max_calls, "model calls", "call_budget");
        }
        match self.max_tokens.saturating_sub(self.tokens.load(Relaxed)) {
            0 => spent(self.max_tokens, "tokens", "token_budget"),
            left => Ok(left),
        }
    }

    pub fn spend(&self, tokens: u64) {
        let _ = self.tokens.fetch_update(Relaxed, Relaxed, |sum| Some(sum.saturating_add(tokens)));
    }
}
