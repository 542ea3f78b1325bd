//! `nats-server` and seven processes, one role each.

use std::collections::HashMap;

use futures::future::join_all;
use ibid_proto::Role;
use ibid_testing::NatsServer;

use super::{Home, Server};

pub struct Cluster {
    pub roles: HashMap<Role, Server>,
    pub nats: NatsServer,
    pub home: Home,
}

impl Cluster {
    /// Starts all roles at once, so that they race to create the streams.
    pub async fn start(home: Home) -> Self {
        let mut cluster = Self { roles: HashMap::new(), nats: NatsServer::start().await, home };
        let servers = join_all(Role::ALL.iter().map(|role| cluster.replica(*role))).await;
        cluster.roles = Role::ALL.iter().copied().zip(servers).collect();
        cluster
    }

    pub async fn replica(&self, role: Role) -> Server {
        Server::start(&self.home, &["--nats", &self.nats.url(), "--role", role.name()]).await
    }

    pub fn gateway(&self) -> &Server {
        &self.roles[&Role::Gateway]
    }

    pub fn take(&mut self, role: Role) -> Server {
        self.roles.remove(&role).unwrap()
    }

    pub async fn jetstream(&self) -> async_nats::jetstream::Context {
        async_nats::jetstream::new(async_nats::connect(self.nats.url()).await.unwrap())
    }
}
