//! The clock that stored records and deadlines use.

use std::time::SystemTime;

/// Milliseconds since 1970.
pub fn now_millis() -> i64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |elapsed| elapsed.as_millis() as i64)
}

/// Seconds since 1970.
pub fn now_seconds() -> i64 {
    now_millis() / 1000
}
