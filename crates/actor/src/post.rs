//! Envelopes on the bus: addressing, those too large to travel, and those that nobody can handle.

use std::collections::HashMap;
use std::sync::Arc;

use bytes::Bytes;
use ibid_bus::{Bucket, Bus, Key, MAX_BODY, Packet, Queue};
use ibid_proto::{AgentMessage, DeadLetter, Failure, Payload, Progress, Role, Spilled, now_seconds};
use prost::Message as _;

use crate::Message;

const DEAD_LETTER_FORMAT: u32 = 1;

/// Room in a dead letter for all but the body.
const DEAD_LETTER_HEADER: usize = 4096;

#[derive(Clone)]
pub struct Post {
    bus: Bus,
    queues: Arc<HashMap<Role, Arc<dyn Queue>>>,
    dead_letters: Arc<dyn Bucket>,
}

/// A decoded message, and the blob to delete once it has been dealt with.
pub(crate) struct Opened {
    pub(crate) message: Message,
    pub(crate) spill: Option<String>,
}

impl Post {
    /// Opens every agent's queue, so that work can wait for a role that has not started yet.
    pub async fn open(bus: &Bus) -> Result<Self, Failure> {
        let mut queues = HashMap::new();
        for role in Role::ALL.iter().filter(|role| **role != Role::Gateway) {
            queues.insert(*role, bus.queue(&queue_name(*role)).await?);
        }
        Ok(Self { bus: bus.clone(), queues: Arc::new(queues), dead_letters: bus.bucket("dead-letters").await? })
    }

    pub(crate) fn bus(&self) -> &Bus {
        &self.bus
    }

    pub(crate) fn queue(&self, role: Role) -> Result<&Arc<dyn Queue>, Failure> {
        self.queues.get(&role).ok_or_else(|| Failure::internal(format!("the {role} role has no queue")))
    }

    /// Delivers to the agent that the envelope names or, if that is the gateway, to the waiting caller.
    pub(crate) async fn send(&self, message: Message) -> Result<(), Failure> {
        let envelope = AgentMessage { payload: Some(message.payload), ..message.envelope };
        let (to, body) = (envelope.to_agent(), self.seal(&envelope).await?);
        if to == Role::Gateway {
            return Ok(self.bus.publish(&envelope.reply_to, body).await?);
        }
        let packet = Packet { id: envelope.message_id.clone(), traceparent: ibid_telemetry::traceparent(), body };
        self.queue(to)?.push(packet).await?;
        let progress = AgentMessage {
            route: envelope.route.clone(),
            ..stub(&envelope, Payload::Progress(Progress { with: to.into() }))
        };
        Ok(self.bus.publish(&envelope.reply_to, progress.encode_to_vec().into()).await?)
    }

    async fn seal(&self, envelope: &AgentMessage) -> Result<Bytes, Failure> {
        let body = Bytes::from(envelope.encode_to_vec());
        if body.len() <= MAX_BODY {
            return Ok(body);
        }
        let blob = format!("message-{}", uuid::Uuid::new_v4().simple());
        self.bus.blobs().put(&blob, body).await?;
        Ok(stub(envelope, Payload::Spilled(Spilled { blob })).encode_to_vec().into())
    }

    pub(crate) async fn unseal(&self, body: Bytes) -> Result<Opened, Failure> {
        let message = decode(body)?;
        let Payload::Spilled(Spilled { blob }) = message.payload else { return Ok(Opened { message, spill: None }) };
        let body = self.bus.blobs().get(&blob).await?.ok_or_else(|| undecodable("its blob is gone"))?;
        Ok(Opened { message: decode(body)?, spill: Some(blob) })
    }

    pub(crate) async fn discard(&self, spill: Option<String>) {
        if let Some(blob) = spill
            && let Err(error) = self.bus.blobs().delete(&blob).await
        {
            tracing::warn!(%error, "a blob is left for garbage collection");
        }
    }

    /// Keeps a message that cannot be handled, for an operator to look at.
    pub(crate) async fn bury(&self, role: Role, body: &Bytes, reason: &Failure) -> Result<(), Failure> {
        tracing::error!(%role, %reason, "a message went to the dead letters");
        let letter = DeadLetter {
            format: DEAD_LETTER_FORMAT,
            queue: queue_name(role),
            reason: reason.message.chars().take(DEAD_LETTER_HEADER / 8).collect(),
            body: body.slice(..body.len().min(MAX_BODY - DEAD_LETTER_HEADER)),
            time: now_seconds(),
        };
        self.dead_letters.swap(&Key::of(body), 0, letter.encode_to_vec().into()).await?;
        Ok(())
    }
}

fn queue_name(role: Role) -> String {
    format!("agent.{role}")
}

/// An envelope that says only which request it belongs to.
fn stub(envelope: &AgentMessage, payload: Payload) -> AgentMessage {
    AgentMessage {
        request_id: envelope.request_id.clone(),
        reply_to: envelope.reply_to.clone(),
        payload: Some(payload),
        ..AgentMessage::default()
    }
}

fn decode(body: Bytes) -> Result<Message, Failure> {
    let mut envelope = AgentMessage::decode(body).map_err(undecodable)?;
    let payload = envelope.payload.take().ok_or_else(|| undecodable("it has no payload that this version knows"))?;
    // The address becomes a subject, where a space or line end would be read as part of the NATS protocol.
    let is_address = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_alphanumeric());
    if !envelope.reply_to.split('.').all(is_address) {
        return Err(undecodable("it has no valid reply address"));
    }
    Ok(Message { envelope, payload })
}

fn undecodable(cause: impl std::fmt::Display) -> Failure {
    let remedy = "check that only ibid publishes to its subjects, and that each role runs the same version";
    Failure::invalid("undecodable", format!("an envelope cannot be decoded: {cause}; {remedy}"))
}
