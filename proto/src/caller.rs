//! What a caller may see and do.

use crate::{Caller, Right};

impl Caller {
    /// Whether a document with these readers is visible. One without readers is open to every caller.
    pub fn may_read(&self, readers: &[String]) -> bool {
        readers.is_empty() || self.has(Right::Admin) || readers.iter().any(|group| self.groups.contains(group))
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
}
