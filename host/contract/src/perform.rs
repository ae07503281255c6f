//! Lets the crate that carries calls out write `call.perform(sandbox)`.

use crate::{
    Result,
    call::{Call, Reply},
};

/// Carries calls out, with no check of grants. `Key` is a private type of the implementing crate,
/// so that no other crate can use the implementation.
pub trait Performer<Key> {
    /// Carries out one call.
    fn carry_out(&self, call: Call) -> impl Future<Output = Result<Reply>> + Send;
}

impl Call {
    #[doc(hidden)]
    pub fn perform<Key>(
        self,
        performer: &impl Performer<Key>,
    ) -> impl Future<Output = Result<Reply>> + Send {
        performer.carry_out(self)
    }
}
