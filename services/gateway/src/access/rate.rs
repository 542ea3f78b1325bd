//! How often each user may do something.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

const MINUTE: Duration = Duration::from_secs(60);

/// A minute's worth may be spent at once, and comes back evenly.
pub(super) struct Allowance {
    /// What one use costs; zero for no limit.
    cost: Duration,
    debts: Mutex<Debts>,
}

struct Debts {
    /// When each user's allowance is whole again.
    paid_by: HashMap<String, Instant>,
    tidied: Instant,
}

impl Allowance {
    pub(super) fn new(a_minute: u32) -> Self {
        let debts = Mutex::new(Debts { paid_by: HashMap::new(), tidied: Instant::now() });
        Self { cost: MINUTE.checked_div(a_minute).unwrap_or_default(), debts }
    }

    /// Spends one use, or says how long until there is one.
    pub(super) fn take(&self, user: &str) -> Result<(), Duration> {
        self.take_at(user, Instant::now())
    }

    fn take_at(&self, user: &str, now: Instant) -> Result<(), Duration> {
        let mut debts = self.debts.lock().unwrap_or_else(PoisonError::into_inner);
        if now > debts.tidied + MINUTE {
            debts.paid_by.retain(|_, paid_by| *paid_by > now);
            debts.tidied = now;
        }
        let paid_by = debts.paid_by.get(user).map_or(now, |paid_by| now.max(*paid_by)) + self.cost;
        if paid_by > now + MINUTE {
            return Err(paid_by - (now + MINUTE));
        }
        debts.paid_by.insert(user.to_owned(), paid_by);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_user_spends_a_minutes_worth_at_once_and_then_waits_as_long_as_told() {
        let (allowance, start) = (Allowance::new(6), Instant::now());
        assert!((0..6).all(|_| allowance.take_at("ann", start).is_ok()));
        let wait = allowance.take_at("ann", start).unwrap_err();
        assert_eq!(wait, Duration::from_secs(10));
        assert!(allowance.take_at("bob", start).is_ok());
        assert!(allowance.take_at("ann", start + wait).is_ok());
        assert!(allowance.take_at("ann", start + wait).is_err());

        assert!(allowance.take_at("cyd", start + 3 * MINUTE).is_ok());
        assert_eq!(allowance.debts.lock().unwrap().paid_by.len(), 1, "idle users are forgotten");
    }

    #[test]
    fn zero_is_no_limit() {
        let allowance = Allowance::new(0);
        assert!((0..10_000).all(|_| allowance.take("ann").is_ok()));
    }
}
