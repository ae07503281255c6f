//! A model with its budgets.

use std::{fmt, sync::Arc};

use runyard_contract::{
    ChatModel, Code, Error, OnModelProgress, PendingCompletion, PendingReply, Result,
    call::{ChatOptions, Completion, Message, ModelReply, Turn},
};

use crate::{
    budget::{Budget, Payer},
    function::{self, ModelFunction},
    options::ModelOptions,
    prompt::Prompt,
    server::Server,
    states::States,
};

/// A client of an OpenAI-compatible server, for `Sandbox::with_model`. It keeps the key to itself,
/// and its budgets hold for as long as it lives.
pub struct ChatServer {
    source: Arc<Source>,
    budgets: Vec<Arc<Budget>>,
    states: Arc<States>,
}

enum Source {
    Server(Box<Server>),
    Function(ModelFunction),
}

impl ChatServer {
    /// A client of the model that `options` or the environment names, or none if neither does.
    /// It makes no request yet.
    pub fn new(options: ModelOptions) -> Result<Option<Self>> {
        let mut options = options.or_environment();
        let Some(model) = options.name.take() else { return Ok(None) };
        let budget = options.budget();
        Ok(Some(Self::of(Source::Server(Server::new(model, options)?.into()), budget)))
    }

    /// The model of one run. A budget that is not given is the usual one.
    #[doc(hidden)]
    pub fn of_function(function: ModelFunction, calls: Option<u64>, tokens: Option<u64>) -> Self {
        Self::of(Source::Function(function), Budget::or_usual(Payer::Agent, calls, tokens))
    }

    /// A client of the same model with budgets of its own, of which 0 is none. What it uses counts
    /// against this one's budgets too.
    #[must_use]
    pub fn for_agent(&self, call_budget: u64, token_budget: u64) -> Self {
        let own = Budget::new(Payer::Agent, call_budget, token_budget);
        let budgets = self.budgets.iter().cloned().chain([own.into()]).collect();
        Self { source: self.source.clone(), budgets, states: self.states.clone() }
    }

    fn of(source: Source, budget: Budget) -> Self {
        Self { source: source.into(), budgets: vec![budget.into()], states: Arc::default() }
    }

    async fn ask(
        &self,
        turns: Vec<Turn>,
        options: ChatOptions,
        progress: Option<OnModelProgress<'_>>,
    ) -> Result<ModelReply> {
        let prompt = Prompt::new(turns, options, self.admit()?)?;
        let reply = match &*self.source {
            Source::Server(server) => server.ask(&prompt, progress).await?,
            Source::Function(function) => function::ask(function, &prompt, progress).await?,
        };
        let used = prompt.cost(&reply);
        self.budgets.iter().for_each(|budget| budget.spend(used));
        Ok(reply)
    }

    /// Counts a call against the budgets, and returns how many tokens are left.
    fn admit(&self) -> Result<u64> {
        // An agent's own come first, so that its refused calls take nothing from other agents.
        self.budgets.iter().rev().try_fold(u64::MAX, |left, budget| Ok(left.min(budget.admit()?)))
    }
}

impl ChatModel for ChatServer {
    fn chat(&self, messages: Vec<Message>, options: ChatOptions) -> PendingCompletion<'_> {
        Box::pin(async move {
            let turns = messages.into_iter().map(|it| self.states.restore(Turn::of_message(it)));
            let reply = self.ask(turns.collect(), options, None).await.map_err(|error| {
                // The agents that call `chat` know no other code, and look for the word "context".
                let is_new = error.code() == Code::PromptTooLong;
                if is_new { Error::new(Code::ModelFailed, error.message()) } else { error }
            })?;
            self.states.remember(&reply.turn);
            Ok(Completion::of_reply(reply))
        })
    }

    fn respond<'a>(
        &'a self,
        turns: Vec<Turn>,
        options: ChatOptions,
        progress: OnModelProgress<'a>,
    ) -> PendingReply<'a> {
        Box::pin(self.ask(turns, options, Some(progress)))
    }
}

impl fmt::Debug for ChatServer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("ChatServer");
        if let Source::Server(server) = &*self.source {
            fields.field("model", &server.model);
        }
        fields.finish_non_exhaustive()
    }
}
