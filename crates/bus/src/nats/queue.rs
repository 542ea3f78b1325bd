//! A work queue as a JetStream stream with one durable pull consumer that all replicas share.

use std::sync::Arc;
use std::time::Duration;

use async_nats::jetstream::consumer::{PullConsumer, pull};
use async_nats::jetstream::message::{Acker, PublishMessage};
use async_nats::jetstream::{self, AckKind, stream};
use async_trait::async_trait;
use futures::StreamExt;
use tokio_util::task::AbortOnDropHandle;

use super::{Streams, failed};
use crate::queue::{CAPACITY, Claim, DUPLICATE_WINDOW};
use crate::{Delivery, Packet, Queue, Result, check_size};

/// What a dead replica costs a request. A live one renews its claim several times within it.
const ACK_WAIT: Duration = Duration::from_secs(5);
const RENEW_EVERY: Duration = Duration::from_secs(1);

/// A pull that a server restart has lost is replaced this soon.
const PULL_EXPIRY: Duration = Duration::from_secs(2);

const CONSUMER: &str = "workers";
const TRACEPARENT: &str = "traceparent";

pub(super) struct WorkQueue {
    context: jetstream::Context,
    subject: String,
    stream: stream::Stream,
    consumer: PullConsumer,
}

impl WorkQueue {
    pub(super) async fn open(streams: &Streams, name: &str) -> Result<Self> {
        let subject = format!("ibid.{name}");
        let config = stream::Config {
            name: subject.replace(['.', '-'], "_").to_uppercase(),
            subjects: vec![subject.clone()],
            retention: stream::RetentionPolicy::WorkQueue,
            max_messages: CAPACITY as i64,
            duplicate_window: DUPLICATE_WINDOW,
            ..Default::default()
        };
        let stream = streams.open(config).await?;
        // No `max_deliver`: JetStream would hide a message that used it up, so consumers count for themselves.
        let config = pull::Config { durable_name: Some(CONSUMER.to_owned()), ack_wait: ACK_WAIT, ..Default::default() };
        let consumer = match stream.get_or_create_consumer(CONSUMER, config).await {
            Ok(consumer) => consumer,
            // Another role created it at the same moment.
            Err(error) => stream.get_consumer(CONSUMER).await.map_err(|_| failed(error))?,
        };
        Ok(Self { context: streams.context.clone(), subject, stream, consumer })
    }
}

#[async_trait]
impl Queue for WorkQueue {
    async fn push(&self, packet: Packet) -> Result<()> {
        check_size(&packet.body)?;
        let mut message = PublishMessage::build().payload(packet.body);
        if !packet.id.is_empty() {
            message = message.message_id(packet.id);
        }
        if !packet.traceparent.is_empty() {
            message = message.header(TRACEPARENT, packet.traceparent);
        }
        let stored = self.context.send_publish(self.subject.clone(), message).await.map_err(failed)?;
        stored.await.map(drop).map_err(failed)
    }

    async fn pull(&self) -> Result<Delivery> {
        loop {
            let request = self.consumer.batch().max_messages(1).expires(PULL_EXPIRY);
            if let Some(message) = request.messages().await.map_err(failed)?.next().await {
                return deliver(message.map_err(failed)?);
            }
        }
    }

    async fn backlog(&self) -> Result<u64> {
        Ok(self.stream.get_info().await.map_err(failed)?.state.messages)
    }
}

fn deliver(message: jetstream::Message) -> Result<Delivery> {
    let count = u32::try_from(message.info().map_err(failed)?.delivered).unwrap_or(u32::MAX);
    let (message, acker) = message.split();
    let headers = message.headers.unwrap_or_default();
    let packet = Packet {
        id: headers.get(async_nats::header::NATS_MESSAGE_ID).map(ToString::to_string).unwrap_or_default(),
        traceparent: headers.get(TRACEPARENT).map(ToString::to_string).unwrap_or_default(),
        body: message.payload,
    };
    let acker = Arc::new(acker);
    let renewal = AbortOnDropHandle::new(tokio::spawn(renew(acker.clone())));
    Ok(Delivery { packet, count, claim: Box::new(Held { acker, renewal }) })
}

async fn renew(acker: Arc<Acker>) {
    loop {
        tokio::time::sleep(RENEW_EVERY).await;
        if let Err(error) = acker.ack_with(AckKind::Progress).await {
            tracing::debug!(%error, "a claim was not renewed, so its message may be handled twice");
        }
    }
}

struct Held {
    acker: Arc<Acker>,
    renewal: AbortOnDropHandle<()>,
}

impl Held {
    async fn settle(&self, kind: AckKind) -> Result<()> {
        self.renewal.abort();
        self.acker.ack_with(kind).await.map_err(failed)
    }
}

#[async_trait]
impl Claim for Held {
    async fn acknowledge(self: Box<Self>) -> Result<()> {
        self.settle(AckKind::Ack).await
    }

    async fn retry_after(self: Box<Self>, delay: Duration) -> Result<()> {
        self.settle(AckKind::Nak(Some(delay))).await
    }
}
