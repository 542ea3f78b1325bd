//! Comparing a clause of a claim with the clause of a source that it restates.

use std::ops::Range;

use ibid_language::QuantityKind;

use crate::fault::Fault;
use crate::lexicon::{Force, PARTIES, SYMMETRIC, TITLES};
use crate::sentence::{Sentence, Token, share, weight};
use crate::sources::Sources;

/// A clause restates another when this share of its content is there. The shares in this file were chosen on the
/// minimal pairs, as high as still catches them.
const RESTATES: f32 = 0.74;
/// The same for a clause in which something was replaced, not counting that.
const SAME_FRAME: f32 = 0.6;

pub(crate) struct Pairing<'a> {
    pub claim: &'a Sentence,
    pub ours: &'a [Token],
    pub source: &'a Sentence,
    pub theirs: &'a [Token],
    /// They are in different languages, so the embedder paired them and their words cannot be compared.
    pub translated: bool,
}

impl Pairing<'_> {
    /// How well the two match. Words elsewhere in either sentence count in part: a clause often leaves out its subject.
    pub fn closeness(&self) -> f32 {
        let near = share(self.ours, |token| token.is_in(self.theirs));
        let returned = share(self.theirs, |token| token.is_in(self.ours));
        let context = share(&self.claim.tokens, |token| token.is_in(&self.source.tokens));
        0.4 * near + 0.6 * self.restated() + 0.35 * returned + 0.5 * context
    }

    fn restated(&self) -> f32 {
        share(self.ours, |token| token.is_in(&self.source.tokens))
    }

    /// Whether our clause, but for some tokens, is found in their sentence.
    fn has_frame(&self, least: f32, except: impl Fn(&Token) -> bool) -> bool {
        let rest: Vec<Token> = self.ours.iter().filter(|token| !except(token)).cloned().collect();
        let shared = rest.iter().any(|token| token.content && token.is_in(self.theirs));
        self.translated || shared && share(&rest, |token| token.is_in(&self.source.tokens)) >= least
    }

    fn quote(&self) -> String {
        self.source.wording(self.theirs).to_owned()
    }

    fn changed(&self, ours: &[Token], theirs: &[Token]) -> Fault {
        Fault::Changed(self.claim.wording(ours).to_owned(), self.source.wording(theirs).to_owned())
    }

    pub fn fault(&self, sources: &Sources) -> Option<Fault> {
        let meaning = self.other_quantity().or_else(|| self.reversal()).or_else(|| self.other_force());
        if self.translated { meaning } else { meaning.or_else(|| self.other_name(sources)).or_else(|| self.swap()) }
    }

    fn other_quantity(&self) -> Option<Fault> {
        let kind = |token: &Token| token.quantity.as_ref().map(|quantity| quantity.kind);
        self.ours.iter().filter(|token| kind(token).is_some() && !token.is_in(self.theirs)).find_map(|ours| {
            let is_rival = |theirs: &&Token| {
                kind(theirs) == kind(ours) && !self.claim.tokens.iter().any(|token| token.follows_from(theirs))
            };
            let theirs = self.theirs.iter().find(is_rival)?;
            let least = if kind(ours) == Some(QuantityKind::Number) { RESTATES } else { SAME_FRAME };
            self.has_frame(least, |token| token.quantity.is_some())
                .then(|| self.changed(std::slice::from_ref(ours), std::slice::from_ref(theirs)))
        })
    }

    /// A negation, a bound or a word turned into its opposite. Two turns cancel: "not over 5" is "up to 5".
    fn reversal(&self) -> Option<Fault> {
        let bound = self.ours.iter().any(|ours| {
            let mut bounds =
                self.theirs.iter().filter(|theirs| ours.follows_from(theirs)).map(|theirs| theirs.bound).peekable();
            ours.bound.is_some()
                && bounds.peek().is_some()
                && bounds.all(|bound| bound.is_some() && bound != ours.bound)
        });
        let is_odd = |clause: &[Token]| clause.iter().filter(|token| token.negates).count() % 2 == 1;
        let negated = is_odd(self.ours) != is_odd(self.theirs);
        match (bound, self.opposite(), negated) {
            (true, _, false) => self.has_frame(0.5, |_| false).then(|| Fault::Bound(self.quote())),
            (false, Some(fault), false) => Some(fault),
            (false, None, true) if self.negates_shared() => {
                self.has_frame(RESTATES, |_| false).then(|| Fault::Negation(self.quote()))
            }
            _ => None,
        }
    }

    /// Whether what only one side negates is something that both speak of.
    fn negates_shared(&self) -> bool {
        let is_odd = |clause: &[Token], other: &[Token]| {
            let shared = (0..clause.len()).filter(|&at| clause[at].negates).filter(|&at| {
                let after = clause[at..].iter().filter(|token| token.content);
                let before = clause[..at].iter().rev().filter(|token| token.content);
                let mut head = after.chain(before).take(if clause[at].han { 2 } else { 1 });
                self.translated || head.all(|token| token.is_in(other))
            });
            shared.count() % 2 == 1
        };
        // "Optional" and "may" agree.
        let moods = [mood(self.ours), mood(self.theirs)];
        let is_leave = moods.contains(&Some((true, Force::Must))) && moods.contains(&Some((false, Force::May)));
        !is_leave && weight(self.ours) >= 1.5 && is_odd(self.ours, self.theirs) != is_odd(self.theirs, self.ours)
    }

    fn opposite(&self) -> Option<Fault> {
        let has = |tokens: &[Token], wanted: &Token| tokens.iter().any(|token| token.sense == wanted.sense);
        self.ours.iter().filter(|ours| !has(self.theirs, ours)).find_map(|ours| {
            let line = ours.sense?.line;
            let theirs = self
                .theirs
                .iter()
                .find(|theirs| theirs.sense.is_some_and(|sense| sense.line == line) && !has(self.ours, theirs))?;
            self.has_frame(RESTATES, |token| token.sense == ours.sense)
                .then(|| self.changed(std::slice::from_ref(ours), std::slice::from_ref(theirs)))
        })
    }

    fn other_force(&self) -> Option<Fault> {
        let ((our_negation, ours), (their_negation, theirs)) = (mood(self.ours)?, mood(self.theirs)?);
        // "Should" for "must" is how advice is passed on; the reverse invents a duty.
        let differs = matches!((ours, theirs), (Force::Must, Force::May | Force::Should) | (Force::May, Force::Must));
        let is_whole = self.translated || share(self.theirs, |token| token.is_in(&self.claim.tokens)) >= 0.5;
        (differs && our_negation == their_negation && is_whole && self.has_frame(RESTATES, |_| false))
            .then(|| Fault::Force(self.quote()))
    }

    /// A name, or a word from elsewhere in the sources, in the place of another.
    fn other_name(&self, sources: &Sources) -> Option<Fault> {
        let is_name = |token: &Token| token.content && token.quantity.is_none() && (token.name || sources.name(token));
        let lone = |clause: &'_ [Token], other: &[Token]| {
            clause.iter().position(|token| is_name(token) && !token.is_in(other))
        };
        if let Some((ours, theirs)) = lone(self.ours, &self.source.tokens).zip(lone(self.theirs, &self.claim.tokens))
            && self.has_frame(0.99, is_name)
        {
            return Some(self.changed(&self.ours[ours..=ours], &self.theirs[theirs..=theirs]));
        }
        let (ours, theirs) = self.replacement()?;
        let is_party = self.ours[..ours.start].last().is_some_and(|token| PARTIES.contains(&token.term));
        let is_titled = self.ours.get(ours.end).is_some_and(|token| TITLES.contains(&token.term));
        let (ours, theirs) = (&self.ours[ours], &self.theirs[theirs]);
        let is_moved = ours.iter().all(|token| sources.hold(token))
            && ours.windows(2).all(|pair| sources.hold_pair(&pair[0], &pair[1]));
        let is_moved = is_moved && weight(ours) >= 1.0 && self.is_parallel(ours, sources);
        (is_party || is_titled || is_moved || ours.iter().chain(theirs).all(is_name))
            .then(|| self.changed(ours, theirs))
    }

    /// Whether the sources have these words in another clause that is built like ours, as rows of a table are.
    fn is_parallel(&self, words: &[Token], sources: &Sources) -> bool {
        let is_word = |token: &Token| token.is_in(words);
        sources.nearest(self.claim).into_iter().flat_map(|index| sources.sentences[index].clauses()).any(|clause| {
            let echoes = |token: &Token| {
                token.is_in(self.ours)
                    || token.quantity.is_some() && self.ours.iter().any(|ours| ours.quantity.is_some())
            };
            words.iter().all(|word| word.is_in(clause))
                && clause.iter().any(|token| !is_word(token) && token.content && echoes(token))
        })
    }

    /// The one short run of words in which the clauses differ, if they are otherwise alike: ours, then theirs.
    pub fn replacement(&self) -> Option<(Range<usize>, Range<usize>)> {
        let same = |ours: Option<&Token>, theirs: Option<&Token>| match (ours, theirs) {
            (Some(ours), Some(theirs)) => ours.follows_from(theirs) || ours.marker && theirs.marker,
            (ours, theirs) => ours.is_none() && theirs.is_none(),
        };
        let [ours] = &runs(self.ours, self.theirs)[..] else { return None };
        let theirs = runs(self.theirs, self.ours).into_iter().find(|theirs| {
            let left = same(self.ours[..ours.start].last(), self.theirs[..theirs.start].last());
            let right = same(self.ours.get(ours.end), self.theirs.get(theirs.end));
            left && right
                || (left && ours.start > 0 && ours.end == self.ours.len())
                || (right && ours.start == 0 && ours.end < self.ours.len())
        })?;
        let is_short = |run: &[Token]| weight(run) <= 2.0 && run.iter().all(|token| token.quantity.is_none());
        let has_rest = weight(self.ours) - weight(&self.ours[ours.clone()]) >= 1.5;
        (has_rest && is_short(&self.ours[ours.clone()]) && is_short(&self.theirs[theirs.clone()]))
            .then(|| (ours.clone(), theirs))
    }

    /// "A pays B" for "B pays A": around words that both have, each has on its left what the other has on its right.
    fn swap(&self) -> Option<Fault> {
        const REACH: usize = 5;
        let plain = |clause: &[Token]| {
            clause.iter().filter(|token| !token.marker && token.term != "a").cloned().collect::<Vec<_>>()
        };
        let (ours, theirs) = (plain(self.ours), plain(self.theirs));
        let crosses = |token: &Token, same_side: &[Token], other_side: &[Token]| {
            token.content && token.is_in(other_side) && !token.is_in(same_side)
        };
        for (start, their_start) in
            (1..ours.len()).flat_map(|start| (1..theirs.len()).map(move |their_start| (start, their_start)))
        {
            let length = ours[start..]
                .iter()
                .zip(&theirs[their_start..])
                .take_while(|(ours, theirs)| ours.follows_from(theirs))
                .count();
            if ours[start..start + length].iter().all(|token| SYMMETRIC.contains(&token.term)) {
                continue;
            }
            let sides = |clause: &[Token], start: usize| {
                (
                    clause[start.saturating_sub(REACH)..start].to_vec(),
                    clause[start + length..].iter().take(REACH).cloned().collect::<Vec<_>>(),
                )
            };
            let ((our_left, our_right), (their_left, their_right)) = (sides(&ours, start), sides(&theirs, their_start));
            let swapped = our_left.last().is_some_and(|token| crosses(token, &their_left, &their_right))
                && their_left.last().is_some_and(|token| crosses(token, &our_left, &our_right))
                && our_right.first().is_some_and(|token| crosses(token, &their_right, &their_left))
                && their_right.first().is_some_and(|token| crosses(token, &our_right, &our_left));
            if swapped && self.has_frame(RESTATES, |_| false) {
                return Some(Fault::Swapped(self.quote()));
            }
        }
        None
    }
}

/// Whether a clause is negated, and its one force; None if it has none or several.
fn mood(clause: &[Token]) -> Option<(bool, Force)> {
    let mut forces = clause.iter().filter_map(|token| token.force);
    let force = forces.next()?;
    forces.all(|other| other == force).then(|| (clause.iter().any(|token| token.negates), force))
}

/// The runs of a clause's content that another lacks.
fn runs(clause: &[Token], other: &[Token]) -> Vec<Range<usize>> {
    let mut runs: Vec<Range<usize>> = Vec::new();
    for (at, _) in clause.iter().enumerate().filter(|(_, token)| token.content && !token.is_in(other)) {
        match runs.last_mut() {
            Some(run) if run.end == at => run.end += 1,
            _ => runs.push(at..at + 1),
        }
    }
    runs
}
