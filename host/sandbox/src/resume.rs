//! What an agent that is resumed needs of a sandbox: the numbers that it still holds.

use runyard_contract::call::{Call, ModelReply};

use crate::Sandbox;

impl Sandbox {
    /// Gives no later process or request one of these numbers, or a lower one.
    #[doc(hidden)]
    pub fn continue_after(&self, process: u32, request: u32) {
        self.core.background.continue_after(process);
        self.caller.requests.continue_after(request);
    }

    /// Opens the request `number` again: with the reply that came for it, or else by making `start`
    /// once more. If that is refused, the number stays unknown.
    #[doc(hidden)]
    pub async fn reopen_request(&self, number: u32, start: Call, reply: Option<ModelReply>) {
        let requests = &self.caller.requests;
        requests.continue_after(number.wrapping_sub(1));
        match reply {
            None => drop(self.call(start).await),
            Some(reply) => drop(requests.open(|_, inbox| {
                requests.counter()(&reply);
                inbox.add(&reply.turn.content);
                std::future::ready(Ok(reply))
            })),
        }
        requests.get(number).iter().for_each(|inbox| inbox.replace_earlier());
    }
}
