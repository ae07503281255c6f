//! What an agent that is resumed needs of a sandbox: the numbers that it still holds.

use runyard_contract::call::{Call, ModelReply};
use runyard_state::lock;

use crate::Sandbox;

impl Sandbox {
    /// Gives no later process or request one of these numbers, or a lower one.
    #[doc(hidden)]
    pub fn continue_after(&self, process: u32, request: u32) {
        self.core.background.continue_after(process);
        self.caller.requests.continue_after(request);
    }

    /// Notes that the run whose trace is the file `trace` has started a process.
    #[doc(hidden)]
    pub fn claim_process(&self, handle: u32, trace: (u64, u64)) {
        let mut claims = lock(&self.core.recorded_processes);
        claims.retain(|handle, _| self.core.background.get(*handle).is_ok());
        claims.insert(handle, trace);
    }

    /// Whether that run started it since this sandbox was opened.
    #[doc(hidden)]
    pub fn is_claimed(&self, handle: u32, trace: (u64, u64)) -> bool {
        lock(&self.core.recorded_processes).get(&handle) == Some(&trace)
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
