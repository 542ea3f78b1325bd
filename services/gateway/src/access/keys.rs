//! API keys. A key is `ibid_ID_SECRET`, and only its hash is stored: with 244 random bits it needs no slow one.

use std::sync::Arc;
use std::time::Duration;

use ibid_bus::{Bucket, Bus, Key};
use ibid_proto::{Caller, Failure, FailureKind, Right, now_seconds};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use uuid::Uuid;

use super::{MAX_NAME_BYTES, checked_groups, is_user_name, unauthenticated};

pub(super) const PREFIX: &str = "ibid_";
const FORMAT: u32 = 1;
const ID_CHARACTERS: usize = 12;

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewKeyRequest {
    pub user: String,
    #[serde(default)]
    pub groups: Vec<String>,
    /// `read`, `write` or `admin`; `read` unless given.
    pub right: Option<String>,
    /// How long the key works, such as `90d`; for ever unless given.
    #[serde(default, with = "humantime_serde")]
    #[schemars(with = "Option<String>")]
    pub lifetime: Option<Duration>,
}

/// All that is known of a key but its secret. Times are in seconds since 1970.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct ApiKey {
    pub id: String,
    #[serde(flatten)]
    pub caller: Caller,
    pub created: i64,
    pub expires: Option<i64>,
    pub revoked: Option<i64>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct NewKey {
    /// Shown this once.
    pub key: String,
    #[serde(flatten)]
    pub about: ApiKey,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct KeyList {
    /// Oldest first.
    pub keys: Vec<ApiKey>,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    format: u32,
    sha256: String,
    about: ApiKey,
}

pub(super) fn new_secret() -> String {
    format!("{}{}", Uuid::new_v4().simple(), Uuid::new_v4().simple())
}

pub(super) fn hash(key: &str) -> String {
    hex::encode(Sha256::digest(key))
}

/// The id in a whole key.
fn id_in(key: &str) -> Option<&str> {
    Some(key.strip_prefix(PREFIX)?.split_once('_')?.0)
}

pub(super) struct Keys(Arc<dyn Bucket>);

impl Keys {
    pub(super) async fn open(bus: &Bus) -> Result<Self, Failure> {
        Ok(Self(bus.bucket("keys").await?))
    }

    pub(super) async fn were_ever_made(&self) -> Result<bool, Failure> {
        Ok(self.0.revision().await? > 0)
    }

    /// Reads the store each time, so a revoked key stops at once on every gateway.
    pub(super) async fn identify(&self, key: &str) -> Result<Caller, Failure> {
        let stored = match id_in(key) {
            Some(id) => self.read(&Key::of(id)).await?.filter(|(stored, _)| stored.sha256 == hash(key)),
            None => None,
        };
        let fault = match stored.map(|(stored, _)| stored.about) {
            None => "is not one of this server's",
            Some(ApiKey { revoked: Some(_), .. }) => "was revoked",
            Some(ApiKey { expires: Some(expires), .. }) if expires <= now_seconds() => "has expired",
            Some(about) => return Ok(about.caller),
        };
        Err(unauthenticated(format!("the key {fault}; an admin can make a new one with `ibid keys add`")))
    }

    pub(super) async fn add(&self, request: NewKeyRequest) -> Result<NewKey, Failure> {
        if !is_user_name(&request.user) {
            let message = format!("`user` must be a name of 1 to {MAX_NAME_BYTES} bytes that does not begin with `@`");
            return Err(Failure::invalid("invalid_user", message));
        }
        let named = request.right.as_deref().unwrap_or("read");
        let right = [Right::Read, Right::Write, Right::Admin].into_iter().find(|right| right.name() == named);
        let right = right.ok_or_else(|| Failure::invalid("invalid_right", "`right` must be read, write or admin"))?;
        let groups = checked_groups("groups", request.groups)?;
        let caller = Caller { user: request.user, groups, right: right.into() };
        let created = now_seconds();
        let expires = request.lifetime.map(|lifetime| created.saturating_add_unsigned(lifetime.as_secs()));
        loop {
            let id = new_secret()[..ID_CHARACTERS].to_owned();
            let key = format!("{PREFIX}{id}_{}", new_secret());
            let about = ApiKey { id, caller: caller.clone(), created, expires, revoked: None };
            if self.write(&Stored { format: FORMAT, sha256: hash(&key), about: about.clone() }, 0).await? {
                return Ok(NewKey { key, about });
            }
        }
    }

    pub(super) async fn list(&self) -> Result<KeyList, Failure> {
        let mut keys = Vec::new();
        for (key, _) in self.0.keys(None).await? {
            keys.extend(self.read(&key).await?.map(|(stored, _)| stored.about));
        }
        keys.sort_by_key(|key| key.created);
        Ok(KeyList { keys })
    }

    /// The record stays, to say whose the key was.
    pub(super) async fn revoke(&self, id: &str) -> Result<ApiKey, Failure> {
        let unknown = || Failure::new(FailureKind::NotFound, "not_found", "no key has that id; see `ibid keys ls`");
        loop {
            let (mut stored, revision) = self.read(&Key::of(id)).await?.ok_or_else(unknown)?;
            stored.about.revoked.get_or_insert_with(now_seconds);
            if self.write(&stored, revision).await? {
                return Ok(stored.about);
            }
        }
    }

    async fn read(&self, key: &Key) -> Result<Option<(Stored, u64)>, Failure> {
        let Some(entry) = self.0.get(key).await? else { return Ok(None) };
        match serde_json::from_slice::<Stored>(&entry.value) {
            Ok(stored) if stored.format <= FORMAT => Ok(Some((stored, entry.revision))),
            _ => Err(Failure::internal("a stored key is damaged or from a newer ibid; upgrade ibid to read it")),
        }
    }

    async fn write(&self, stored: &Stored, expected: u64) -> Result<bool, Failure> {
        let value = serde_json::to_vec(stored).map_err(Failure::internal)?;
        Ok(self.0.swap(&Key::of(&stored.about.id), expected, value.into()).await?.is_some())
    }
}
