//! Counting calls and tokens against their limits.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use runyard_contract::{Code, Error, Hint, Result};

pub(crate) struct Budget {
    /// How messages begin to speak of it, such as `the`.
    whose: &'static str,
    max_calls: u64,
    max_tokens: u64,
    calls: AtomicU64,
    tokens: AtomicU64,
}

impl Budget {
    /// A limit of 0 is none.
    pub fn new(whose: &'static str, calls: u64, tokens: u64) -> Self {
        let [max_calls, max_tokens] = [calls, tokens].map(|it| if it > 0 { it } else { u64::MAX });
        Self { whose, max_calls, max_tokens, calls: 0.into(), tokens: 0.into() }
    }

    /// Counts a call, and returns how many tokens are left.
    pub fn admit(&self) -> Result<u64> {
        let spent = |limit, unit, option| {
            let (whose, hint) = (self.whose, Hint::model(option));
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
