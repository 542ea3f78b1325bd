//! The account of its own handling that a request carries.

use std::time::Duration;

use crate::{AgentMessage, Hit, Hop, HopSearch, Lookup, Passage, Payload, Role};

/// Enough of a passage to recognise it by.
const EXCERPT_CHARACTERS: usize = 240;
/// Of searches in a hop, and of passages and keywords in a search.
const MOST_LISTED: usize = 12;

impl AgentMessage {
    /// Notes that `role` took `elapsed` to make `sent`, the payload that this envelope is about to carry.
    pub fn record_hop(&mut self, role: Role, elapsed: Duration, sent: &Payload) {
        let reviews = self.hops.iter().filter(|hop| hop.agent == Role::Reviewer.name()).count();
        let millis = u32::try_from(elapsed.as_millis()).unwrap_or(u32::MAX);
        let mut hop = Hop { agent: role.to_string(), attempt: reviews as u32 + 1, millis, ..Hop::default() };
        let earlier = || self.hops.iter().flat_map(|hop| &hop.findings);
        match sent {
            Payload::Evidence(evidence) => {
                hop.searches = evidence.lookups.iter().take(MOST_LISTED).map(search).collect();
                if let Some(first) = evidence.lookups.first().filter(|_| self.question_vector.is_empty()) {
                    self.question_vector.clone_from(&first.vector);
                }
            }
            // Each round repeats the findings of those before it.
            Payload::Question(question) => {
                let own = question.findings.iter().skip(earlier().count());
                hop.findings = own.map(|finding| finding.note.clone()).collect();
            }
            Payload::Answer(answer) => {
                let reviews = answer.reply.iter().flat_map(|reply| &reply.review);
                let notes = reviews.flat_map(|review| &review.notes);
                hop.findings = notes.clone().filter(|note| earlier().all(|known| known != *note)).cloned().collect();
                if hop.findings.is_empty() {
                    hop.findings.extend(notes.last().cloned());
                }
            }
            _ => {}
        }
        self.hops.push(hop);
    }
}

fn search(lookup: &Lookup) -> HopSearch {
    let words = lookup.keywords.iter().flat_map(|keyword| std::iter::once(&keyword.word).chain(&keyword.synonyms));
    HopSearch {
        query: lookup.searches.iter().fold(lookup.question.clone(), |query, other| format!("{query} | {other}")),
        keywords: words.take(MOST_LISTED).cloned().collect(),
        passages: lookup.passages.iter().take(MOST_LISTED).map(hit).collect(),
    }
}

fn hit(passage: &Passage) -> Hit {
    let own = passage.text.get(passage.start as usize..passage.end as usize).unwrap_or(&passage.text);
    Hit {
        document: passage.document.clone(),
        version: passage.version,
        page: passage.page,
        headings: passage.headings.clone(),
        text: own.chars().take(EXCERPT_CHARACTERS).collect(),
        score: passage.relevance,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Answer, Evidence, Finding, Question, Reply, Review};

    #[test]
    fn each_attempt_has_its_own_passages_and_findings() {
        let evidence = |text: &str, vector| {
            let passage = Passage { text: format!("before {text} after"), start: 7, end: 10, ..Passage::default() };
            let lookup = Lookup { passages: vec![passage], vector, ..Lookup::default() };
            Payload::Evidence(Evidence { lookups: vec![lookup], ..Evidence::default() })
        };
        let rejection = |notes: &[&str]| {
            let findings = notes.iter().map(|note| Finding { note: (*note).to_owned(), ..Finding::default() });
            Payload::Question(Question { findings: findings.collect(), ..Question::default() })
        };
        let review = Review { notes: ["a", "b", "c"].map(String::from).into(), ..Review::default() };
        let reply = Some(Reply { review: Some(review), ..Reply::default() });
        let mut envelope = AgentMessage::default();
        for (found, verdict) in [
            (evidence("one", vec![1.0]), rejection(&["a"])),
            (evidence("two", vec![2.0]), rejection(&["a", "b"])),
            (evidence("six", vec![3.0]), Payload::Answer(Answer { reply, ..Answer::default() })),
        ] {
            envelope.record_hop(Role::Retriever, Duration::ZERO, &found);
            envelope.record_hop(Role::Reviewer, Duration::ZERO, &verdict);
        }
        let attempts = envelope.hops.chunks(2);
        let told: Vec<_> = attempts
            .map(|hops| (hops[1].attempt, hops[0].searches[0].passages[0].text.as_str(), hops[1].findings.concat()))
            .collect();
        assert_eq!(told, [(1, "one", "a".to_owned()), (2, "two", "b".to_owned()), (3, "six", "c".to_owned())]);
        assert_eq!(envelope.question_vector, [1.0]);
    }
}
