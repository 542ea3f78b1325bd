//! A unit that the retriever handed on, with the piece of it that fits the question best.

use ibid_evidence::{Asked, Found, Key, Outline, Piece};

pub(crate) struct Candidate<'a> {
    pub outline: &'a Outline<'a>,
    pub index: usize,
    /// As in [`Key`].
    pub own: Found,
    pub setting: Found,
    pub found: Found,
}

impl<'a> Candidate<'a> {
    /// `None` if nothing in the unit can be quoted.
    pub fn of(asked: &Asked, outline: &'a Outline<'a>) -> Option<Self> {
        let Key { index, own, setting, found } = outline.key(asked, outline.own())?;
        Some(Self { outline, index, own, setting, found })
    }

    pub fn piece(&self) -> &'a Piece<'a> {
        &self.outline.pieces[self.index]
    }

    /// How far it was ranked behind the other, in the reranker's logits.
    pub fn behind(&self, other: &Self) -> f32 {
        other.outline.passage.score - self.outline.passage.score
    }

    /// The piece after its title and headings.
    pub fn in_context(&self) -> String {
        self.outline.as_read(self.index..self.index + 1)
    }
}
