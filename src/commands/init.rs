//! `ibid init`

use std::time::{Duration, Instant};

use clap::Args;
use ibid_actor::{DeadLetters, Post, queue_name};
use ibid_gateway::operations::WORK_QUEUES;
use ibid_proto::Role;
use serde::Serialize;

use crate::data_dir::DataDir;
use crate::node::open_bus;
use crate::output::{Exit, Output, Usage, counted, note};
use crate::settings::Settings;

/// A test holds these to what the roles open when they are free to create it.
const BUCKETS: &[&str] = &[
    "audit",
    "catalog",
    "conversations",
    DeadLetters::BUCKET,
    "insights",
    "keys",
    ibid_catalog::Restores::BUCKET,
    "team-ledger",
    "team-limits",
    "team-runs",
];
const BLOB_STORES: &[&str] = &["documents", Post::SPILLS, "teams"];

const TRY_AGAIN_AFTER: Duration = Duration::from_secs(1);

#[derive(Args)]
pub struct Init {
    /// The NATS JetStream to prepare [default: the `nats` setting]
    #[arg(long, value_name = "URL")]
    nats: Option<String>,
    /// Keep trying for this long, such as 4m, while NATS is not up
    #[arg(long, value_name = "TIME", default_value = "0s", value_parser = humantime_serde::re::humantime::parse_duration)]
    wait: Duration,
}

#[derive(Serialize)]
struct Layout {
    queues: Vec<String>,
    buckets: &'static [&'static str],
    blob_stores: &'static [&'static str],
}

impl Init {
    pub async fn run(self, settings: Settings, output: Output) -> anyhow::Result<Exit> {
        let settings = Settings { nats: self.nats.or(settings.nats), ..settings };
        if settings.nats.is_none() {
            Err(Usage("only NATS needs preparing; give `--nats URL`, or just run `ibid serve`".to_owned()))?;
        }
        let agents = Role::ALL.iter().filter(|role| **role != Role::Gateway).map(|role| queue_name(*role));
        let queues = agents.chain(WORK_QUEUES.map(str::to_owned)).collect();
        let (layout, began) = (Layout { queues, buckets: BUCKETS, blob_stores: BLOB_STORES }, Instant::now());
        while let Err(error) = layout.create(&settings).await {
            let can_pass =
                matches!(error.downcast_ref(), Some(ibid_bus::Error::Connect { .. } | ibid_bus::Error::Nats(_)));
            if !can_pass || began.elapsed() >= self.wait {
                return Err(error);
            }
            note(&format!("Trying again: {error:#}"));
            tokio::time::sleep(TRY_AGAIN_AFTER).await;
        }
        output.show(&layout, Layout::summary).map(|()| Exit::Done)
    }
}

impl Layout {
    /// Leaves alone whatever exists.
    async fn create(&self, settings: &Settings) -> anyhow::Result<()> {
        let bus = open_bus(settings, &DataDir::open(&settings.data_dir)?).await?;
        for name in &self.queues {
            bus.queue(name).await?;
        }
        for name in self.buckets {
            bus.bucket(name).await?;
        }
        for name in self.blob_stores {
            bus.blob_store(name).await?;
        }
        Ok(())
    }

    fn summary(&self) -> String {
        let (queues, buckets) = (counted(self.queues.len(), "queue"), counted(self.buckets.len(), "bucket"));
        format!("NATS is ready, with {queues}, {buckets} and {}.", counted(self.blob_stores.len(), "blob store"))
    }
}
