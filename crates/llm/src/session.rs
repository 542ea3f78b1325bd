//! The calls that an agent makes for one message: their time, their tries and their cost.

use std::time::Duration;

use ibid_proto::{AgentMessage, Role, Usage, now_millis};
use ibid_telemetry::LlmCall;
use serde_json::{Map, Value};
use tokio::time::{Instant, sleep, timeout_at};
use tracing::field::Empty;
use tracing::{Instrument, Span};

use crate::dialect::Dialect;
use crate::gate::LONGEST_PAUSE;
use crate::response::{self, Completion, Fault};
use crate::{Error, Llm, Prompt, object_in};

/// Kept back from a request's time for the local models to answer in. At most a third of what is left is kept.
const RESERVE: Duration = Duration::from_secs(5);
/// Tries that end in an outage, a 429 or an empty reply.
const MOST_TRIES: u32 = 3;
/// All exchanges of a call, with those that change the dialect or shorten the prompt.
const MOST_EXCHANGES: u32 = 9;
/// Doubles with each try, and up to as much again is added by chance.
const FIRST_PAUSE: Duration = Duration::from_millis(200);
/// A model that spent the whole limit on thinking gets this many times as much, once.
const THINKING: usize = 4;
/// No server's context is smaller, so a lower count of prompt tokens is a placeholder and no sign of a cut.
const SMALLEST_SILENT_CUT: usize = 1000;

pub struct Session<'a> {
    llm: &'a Llm,
    /// Unset for work that nobody waits on.
    request: Option<String>,
    deadline: Option<Instant>,
    usage: Usage,
    is_blocked: bool,
}

/// How one call stands between its exchanges.
struct Call {
    deadline: Instant,
    dialect: Dialect,
    room: usize,
    max_tokens: usize,
    tries_left: u32,
    usage: Usage,
}

impl<'a> Session<'a> {
    pub(crate) fn new(llm: &'a Llm, envelope: &AgentMessage) -> Self {
        let left = Duration::from_millis(envelope.deadline.saturating_sub(now_millis()).max(0).unsigned_abs());
        // The agents that come later need the model too, and writing takes longest.
        let share = match llm.role {
            Role::Router => 0.15,
            Role::Retriever => 0.3,
            Role::Generator => 0.75,
            _ => 1.0,
        };
        let time = (left - RESERVE.min(left / 3)).mul_f64(share);
        let deadline = Instant::now().checked_add(time).filter(|_| envelope.deadline != 0);
        Self { llm, request: Some(envelope.request_id.clone()), deadline, usage: Usage::default(), is_blocked: false }
    }

    pub(crate) fn alone(llm: &'a Llm) -> Self {
        Self { llm, request: None, deadline: None, usage: Usage::default(), is_blocked: false }
    }

    /// Names a question that the calls are for. If the policy blocks it, no further call is made.
    pub fn concerns(&mut self, question: &str) {
        self.is_blocked |= self.llm.policy.as_ref().is_some_and(|policy| policy.blocks(question).is_some());
    }

    /// What the calls so far have cost, failed ones too.
    pub fn usage(&self) -> Usage {
        self.usage
    }

    /// Adds what the calls cost to the request's account.
    pub fn close(self, envelope: &mut AgentMessage) {
        if self.usage.calls > 0 {
            *envelope.usage.get_or_insert_default() += self.usage;
        }
    }

    /// The one JSON object in the model's reply, mended if it is almost JSON.
    pub async fn complete_json(&mut self, prompt: impl FnMut(usize) -> Prompt) -> Result<Map<String, Value>, Error> {
        object_in(&self.complete(prompt).await?).ok_or(Error::Unreadable)
    }

    /// The model's reply: whole, not empty, and without its reasoning. `prompt` is given the width that there is room
    /// for, and is asked again with less if the endpoint finds the prompt too long.
    pub async fn complete(&mut self, mut prompt: impl FnMut(usize) -> Prompt) -> Result<String, Error> {
        if self.is_blocked {
            return Err(Error::Blocked);
        }
        let Llm { role, model, endpoint, gate, metrics, .. } = self.llm;
        let (chosen, dialect, began) = (&endpoint.chosen, endpoint.dialect(), Instant::now());
        let model = model.as_deref().unwrap_or_default();
        let mut call = Call {
            deadline: self.deadline.into_iter().fold(began + chosen.timeout, Instant::min),
            dialect,
            room: dialect.room(chosen),
            max_tokens: dialect.max_tokens(chosen),
            tries_left: if gate.is_down() { 1 } else { MOST_TRIES },
            usage: Usage::default(),
        };
        let span = span(self.llm, model);
        let result = self.exchange(&mut call, &mut prompt).instrument(span.clone()).await;

        let (Usage { calls, prompt_tokens, completion_tokens }, error) = (call.usage, result.as_ref().err().copied());
        if calls > 0 {
            gate.record(self.request.as_deref(), error);
        }
        span.record("gen_ai.usage.input_tokens", i64::from(prompt_tokens));
        span.record("gen_ai.usage.output_tokens", i64::from(completion_tokens));
        if let Some(error) = error {
            span.record("error.type", error.label()).record("otel.status_code", "error");
            tracing::warn!(%role, "an LLM call failed: {error}");
        }
        let (role, error, took) = (role.name(), error.map(Error::label), began.elapsed());
        metrics.llm_called(&LlmCall { role, model, error, prompt_tokens, completion_tokens, took });
        self.usage += call.usage;
        result
    }

    async fn exchange(&self, call: &mut Call, write: &mut impl FnMut(usize) -> Prompt) -> Result<String, Error> {
        let Llm { model, endpoint, gate, .. } = self.llm;
        let mut prompt = write(call.room);
        for _ in 0..MOST_EXCHANGES {
            let place = gate.enter(self.request.as_deref(), call.deadline).await?;
            call.usage.calls += 1;
            let body = call.dialect.body(&endpoint.chosen, model.as_deref(), &prompt, call.max_tokens);
            let received = timeout_at(call.deadline, endpoint.post(&body)).await.map_err(|_| Error::Timeout)?;
            drop(place);
            let retry_after = received.as_ref().ok().and_then(|received| received.retry_after);
            let read =
                received.map_err(Fault::Other).and_then(|received| response::read(received.status, &received.body));
            match read.and_then(|completion| call.accept(completion, &prompt)) {
                Ok(Completion { text, is_cut_off, .. }) => {
                    endpoint.remember(call.dialect);
                    if !is_cut_off {
                        return Ok(text);
                    }
                    let was_raised = call.max_tokens > call.dialect.max_tokens(&endpoint.chosen);
                    if !text.is_empty() || was_raised || prompt.max_tokens.is_some() {
                        return Err(Error::CutOff);
                    }
                    call.max_tokens *= THINKING;
                }
                Err(Fault::Overflow(context)) => {
                    let limit = call.max_tokens;
                    call.shrink(context, &prompt, self.llm);
                    let shorter = write(call.room);
                    if shorter.width() >= prompt.width() && call.max_tokens >= limit {
                        return Err(Error::Overflow);
                    }
                    prompt = shorter;
                }
                Err(Fault::Complaint(status, words)) => {
                    call.dialect = call.dialect.after(&words, &prompt).ok_or(Error::Refused(status))?;
                }
                Err(Fault::Other(error)) => {
                    if let Some(asked) = retry_after {
                        gate.hold(asked);
                    }
                    sleep(call.pause_after(error, retry_after)?).await;
                }
            }
        }
        Err(Error::Overflow)
    }
}

impl Call {
    fn accept(&mut self, completion: Completion, prompt: &Prompt) -> Result<Completion, Fault> {
        let Completion { prompt_tokens, completion_tokens, .. } = completion;
        self.usage += Usage { calls: 0, prompt_tokens, completion_tokens };
        // Ollama drops part of a prompt that is too long, and only the count shows it.
        let read = prompt_tokens as usize;
        if read >= SMALLEST_SILENT_CUT && read < prompt.tokens() / 2 {
            return Err(Fault::Overflow(None));
        }
        if completion.text.is_empty() && !completion.is_cut_off {
            return Err(Fault::Other(Error::Empty));
        }
        Ok(completion)
    }

    /// Fits the next exchange to the context that the endpoint has stated, or else halves the prompt.
    fn shrink(&mut self, context: Option<usize>, prompt: &Prompt, llm: &Llm) {
        let (chosen, known) = (&llm.endpoint.chosen, self.dialect.context);
        match context.filter(|context| *context < known.unwrap_or(chosen.context)) {
            Some(context) => {
                self.dialect.context = Some(context);
                (self.room, self.max_tokens) = (self.dialect.room(chosen), self.dialect.max_tokens(chosen));
            }
            None => self.room = self.room.min(prompt.width()) / 2,
        }
    }

    /// How long to wait before the next try, or the error if there is to be none.
    fn pause_after(&mut self, error: Error, asked: Option<Duration>) -> Result<Duration, Error> {
        let backoff = FIRST_PAUSE * 2u32.pow(MOST_TRIES - self.tries_left);
        let pause = asked.unwrap_or_else(|| backoff.mul_f64(1.0 + fastrand::f64()));
        self.tries_left -= 1;
        let is_worth_it = self.tries_left > 0 && pause <= LONGEST_PAUSE && Instant::now() + pause < self.deadline;
        if error.may_pass() && is_worth_it { Ok(pause) } else { Err(error) }
    }
}

/// By OpenTelemetry's conventions for generative AI, less the opt-in attributes that hold text.
fn span(llm: &Llm, model: &str) -> Span {
    let chosen = &llm.endpoint.chosen;
    tracing::info_span!(
        "llm",
        otel.name = format!("chat {model}"),
        otel.kind = "client",
        otel.status_code = Empty,
        gen_ai.operation.name = "chat",
        gen_ai.provider.name = "openai",
        gen_ai.request.model = model,
        gen_ai.request.max_tokens = chosen.max_tokens as i64,
        gen_ai.usage.input_tokens = Empty,
        gen_ai.usage.output_tokens = Empty,
        server.address = chosen.url.host_str(),
        server.port = chosen.url.port_or_known_default().map(i64::from),
        "error.type" = Empty,
    )
}
