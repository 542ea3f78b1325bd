//! What a caller may see and do.

use crate::{Caller, Right};

/// What sets a single user apart from a group, among a document's readers.
pub const USER_PREFIX: &str = "user:";

impl Caller {
    /// Whether a document with these readers is visible. One without readers is open to every caller.
    pub fn may_read(&self, readers: &[String]) -> bool {
        let is_meant = |reader: &String| match reader.strip_prefix(USER_PREFIX) {
            Some(user) => user == self.user,
            None => self.groups.contains(reader),
        };
        readers.is_empty() || self.has(Right::Admin) || readers.iter().any(is_meant)
    }

    /// This user alone, as a reader.
    pub fn as_reader(&self) -> String {
        format!("{USER_PREFIX}{}", self.user)
    }

    pub fn has(&self, right: Right) -> bool {
        self.right() >= right
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_document_with_readers_is_for_their_members_and_admins() {
        let caller =
            |group: &str, right: Right| Caller { user: "hr".into(), groups: vec![group.into()], right: right.into() };
        let readers = ["hr".to_owned(), "legal".to_owned()];
        assert!(caller("legal", Right::Read).may_read(&readers));
        assert!(caller("sales", Right::Admin).may_read(&readers));
        assert!(!caller("sales", Right::Write).may_read(&readers));
        assert!(Caller::default().may_read(&[]));
        assert!(!Caller { right: 7, ..Caller::default() }.may_read(&readers), "an unknown right is the least one");
    }

    #[test]
    fn a_single_reader_is_that_user_and_no_group() {
        let readers = ["user:ann".to_owned()];
        assert!(Caller { user: "ann".into(), ..Caller::default() }.may_read(&readers));
        let groups = vec!["ann".into(), "user:ann".into()];
        assert!(!Caller { user: "bob".into(), groups, ..Caller::default() }.may_read(&readers));
    }
}
