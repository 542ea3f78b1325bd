//! The back end for a cluster. Replication and fail-over are JetStream's job.

mod queue;
mod store;

use std::fmt::Display;
use std::sync::Arc;
use std::time::{Duration, Instant};

use async_nats::connection::State;
use async_nats::jetstream::{self, stream};
use async_nats::{Client, ConnectErrorKind, ConnectOptions, ServerAddr};
use async_trait::async_trait;
use bytes::Bytes;
use futures::StreamExt;
use futures::stream::BoxStream;

use crate::{Blobs, Bucket, Error, Queue, Result, Substrate, check_size};

/// Long enough for a server started at the same moment to come up, short enough for a wrong address to fail soon.
const CONNECT_PATIENCE: Duration = Duration::from_secs(5);

pub(crate) struct Nats {
    client: Client,
    streams: Streams,
    objects: store::Objects,
}

fn failed(cause: impl Display) -> Error {
    Error::Nats(cause.to_string())
}

/// Creates streams on first use, by whichever role comes first.
struct Streams {
    context: jetstream::Context,
    replicas: usize,
}

impl Streams {
    async fn open(&self, config: stream::Config) -> Result<stream::Stream> {
        let config = stream::Config { num_replicas: self.replicas, discard: stream::DiscardPolicy::New, ..config };
        let mut tries_left = 5;
        loop {
            match self.context.get_or_create_stream(config.clone()).await {
                Ok(stream) => return Ok(stream),
                // Another role may be creating it at this moment.
                Err(_) if tries_left > 0 => tries_left -= 1,
                Err(error) => return Err(failed(error)),
            }
            tokio::time::sleep(Duration::from_millis(200)).await;
        }
    }
}

impl Nats {
    pub(crate) async fn connect(urls: &str, replicas: usize) -> Result<Self> {
        let servers: Vec<ServerAddr> = urls
            .split(',')
            .map(|url| url.trim().parse())
            .collect::<std::io::Result<_>>()
            .map_err(|error| Error::Connect { address: "the given URL".to_owned(), cause: error.to_string() })?;
        // A URL may hold a password, so messages name only host and port.
        let hosts: Vec<_> = servers.iter().map(|server| format!("{}:{}", server.host(), server.port())).collect();
        let address = hosts.join(", ");
        let client = dial(&servers).await.map_err(|cause| Error::Connect { address: address.clone(), cause })?;

        let server = client.server_info();
        if !is_recent(&server.version) {
            return Err(Error::OldServer { address, version: server.version });
        }
        if !server.jetstream {
            return Err(Error::NoJetStream(address));
        }
        let streams = Streams { context: jetstream::new(client.clone()), replicas };
        Ok(Self { objects: store::Objects::open(&streams).await?, client, streams })
    }
}

async fn dial(servers: &[ServerAddr]) -> std::result::Result<Client, String> {
    let began = Instant::now();
    loop {
        let mut options = ConnectOptions::new().name("ibid");
        if let Some((user, password)) = servers.first().and_then(|first| first.username().zip(first.password())) {
            options = options.user_and_password(user.to_owned(), password.to_owned());
        }
        match options.connect(servers).await {
            Ok(client) => return Ok(client),
            Err(error) if error.kind() == ConnectErrorKind::Io && began.elapsed() < CONNECT_PATIENCE => {}
            Err(error) => return Err(error.to_string()),
        }
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
}

fn is_recent(version: &str) -> bool {
    let mut numbers = version.trim_start_matches('v').split(['.', '-']).map(|part| part.parse::<u32>().unwrap_or(0));
    (numbers.next(), numbers.next()) >= (Some(2), Some(10))
}

fn event_subject(topic: &str) -> String {
    format!("ibid.event.{topic}")
}

#[async_trait]
impl Substrate for Nats {
    async fn queue(&self, name: &str) -> Result<Arc<dyn Queue>> {
        Ok(Arc::new(queue::WorkQueue::open(&self.streams, name).await?))
    }

    async fn bucket(&self, name: &str) -> Result<Arc<dyn Bucket>> {
        Ok(Arc::new(store::KeyValue::open(&self.streams, name).await?))
    }

    fn blobs(&self) -> &dyn Blobs {
        &self.objects
    }

    async fn publish(&self, topic: &str, body: Bytes) -> Result<()> {
        check_size(&body)?;
        self.client.publish(event_subject(topic), body).await.map_err(failed)
    }

    async fn subscribe(&self, topic: &str) -> Result<BoxStream<'static, Bytes>> {
        let messages = self.client.subscribe(event_subject(topic)).await.map_err(failed)?;
        // The server answers a request only after it has taken in the subscription before it.
        self.objects.round_trip().await?;
        Ok(messages.map(|message| message.payload).boxed())
    }

    async fn flush(&self) -> Result<()> {
        tokio::time::timeout(CONNECT_PATIENCE, self.client.flush()).await.map_err(failed)?.map_err(failed)
    }

    fn is_connected(&self) -> bool {
        self.client.connection_state() == State::Connected
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_server_older_than_2_10_is_told_from_newer_ones() {
        for (version, recent) in [("2.9.10", false), ("1.12.0", false), ("2.10.0", true), ("3.0.0-beta", true)] {
            assert_eq!(super::is_recent(version), recent, "{version}");
        }
    }
}
