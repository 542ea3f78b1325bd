//! What can be told about a claim from its words alone.

use ibid_language::QuantityKind;

use crate::compare::Pairing;
use crate::fault::Fault;
use crate::score::Signals;
use crate::sentence::{Sentence, Token, share, weight};
use crate::sources::Sources;

/// A clause is cleared by any source clause that agrees with it and is this near to the best match in closeness.
const NEAR_TIE: f32 = 0.04;

/// A claim beside its sources.
pub(crate) struct Alignment {
    pub fault: Option<Fault>,
    /// It is a source's sentence, or whole clauses from the start of one.
    pub verbatim: bool,
    /// What the models are to read.
    pub premise: String,
    /// Its only difference from a source: our words, then theirs. A model must say whether they mean the same.
    pub replacement: Option<(String, String)>,
    /// The sources that could bear on it are in the other language.
    pub translated: bool,
    pub signals: Signals,
}

pub(crate) fn is_verbatim(claim: &Sentence, source: &Sentence) -> bool {
    let bare =
        |text: &str| ibid_language::fold(text.trim_end_matches(['.', '。', '!', '！'])).replace([' ', '*', '`'], "");
    claim.tokens.len() == source.tokens.len() && bare(&claim.text) == bare(&source.text)
}

pub(crate) fn align(claim: &Sentence, sources: &Sources, question: &Sentence) -> Alignment {
    let nearest = sources.nearest(claim);
    let near = || nearest.iter().map(|&index| &sources.sentences[index]);
    let premise = sources.premise(claim, &nearest);
    let is_known = |token: &Token| sources.hold(token) || token.is_in(&question.tokens);
    let known = share(&claim.tokens, is_known);
    let held = share(&claim.tokens, |token| sources.hold(token));
    let is_foreign =
        |sentence: &Sentence| sentence.is_chinese() != claim.is_chinese() && weight(&sentence.tokens) >= 2.0;
    let foreign = sources.sentences.iter().filter(|sentence| is_foreign(sentence)).count();
    let translated =
        2 * foreign > sources.sentences.len() && held < 0.9 || 4 * foreign > sources.sentences.len() && held < 0.4;

    let (mut fault, mut replacement) = (None, None);
    for ours in claim.clauses().filter(|_| !translated) {
        let pairings = near()
            .flat_map(|source| source.clauses().map(move |theirs| Pairing { claim, ours, source, theirs, translated }));
        let mut pairings: Vec<(f32, Pairing)> = pairings.map(|pairing| (pairing.closeness(), pairing)).collect();
        pairings.sort_by(|left, right| right.0.total_cmp(&left.0));
        let Some((closest, best)) = pairings.first() else { break };
        let mut ties = pairings.iter().take(4).take_while(|(closeness, _)| closest - closeness <= NEAR_TIE);
        if fault.is_none() && ties.all(|(_, pairing)| pairing.fault(sources).is_some()) {
            fault = best.fault(sources);
        }
        if let Some((run, theirs)) = best.replacement()
            && claim
                .tokens
                .iter()
                .all(|token| !token.content || token.is_in(&ours[run.clone()]) || token.is_in(&best.source.tokens))
        {
            replacement =
                Some((claim.wording(&ours[run]).to_owned(), best.source.wording(&best.theirs[theirs]).to_owned()));
        }
    }

    let pairs =
        || claim.clauses().flat_map(|clause| clause.windows(2)).filter(|pair| pair[0].content || pair[1].content);
    let held_pairs = pairs().filter(|pair| sources.hold_pair(&pair[0], &pair[1])).count();
    let in_premise = |token: &Token| premise.iter().any(|&index| token.is_in(&sources.sentences[index].tokens));
    let weakest = claim
        .clauses()
        .filter(|clause| weight(clause) >= 3.0)
        .map(|clause| share(clause, is_known))
        .fold(known, f32::min);
    let signals = Signals::from([
        ("known", known),
        ("held", held),
        ("pairs", (held_pairs as f32 + 0.5) / (pairs().count() as f32 + 1.0)),
        ("local", share(&claim.tokens, in_premise)),
        ("single", near().map(|source| share(&claim.tokens, |token| token.is_in(&source.tokens))).fold(0.0, f32::max)),
        ("weakest", weakest),
        ("novel", (weight(&claim.tokens) * (1.0 - known)).max(0.0).ln_1p()),
        ("length", weight(&claim.tokens).ln_1p()),
        ("haystack", (sources.sentences.len() as f32).ln_1p()),
    ]);
    Alignment {
        fault: fault.or_else(|| absent(claim, sources, question, translated)),
        verbatim: near().any(|source| is_verbatim(claim, source)),
        premise: sources.text(&premise),
        replacement,
        translated,
        signals,
    }
}

/// A number or a name that is in no source.
fn absent(claim: &Sentence, sources: &Sources, question: &Sentence, translated: bool) -> Option<Fault> {
    let is_missing = |token: &&Token| token.content && !sources.hold(token);
    let is_prose = 2 * claim.tokens.iter().filter(|token| token.name).count() <= claim.tokens.len();
    let heading = claim.text.find([':', '：']).unwrap_or(0);
    let token = claim.tokens.iter().filter(is_missing).find(|token| match &token.quantity {
        // A writer counts and orders for himself: "two reasons", "the first step".
        Some(quantity) => {
            let is_tally =
                matches!(quantity.kind, QuantityKind::Number | QuantityKind::Ordinal) && quantity.value <= 10.0;
            let is_spelled = !claim.text[token.range.clone()].contains(|character: char| character.is_ascii_digit());
            !(is_tally && is_spelled || quantity.value == 1.0 && is_spelled || token.is_in(&question.tokens))
        }
        None => {
            let is_code = token.term.contains(|character: char| character.is_ascii_digit() || character == '_');
            token.name
                && !token.is_in(&question.tokens)
                && (is_code || !translated && is_prose && token.range.start >= heading)
        }
    })?;
    Some(Fault::Absent(claim.text[token.range.clone()].to_owned()))
}

/// What a translated claim gets wrong about the sentence that it translates. Their clauses cannot be paired by
/// words, so the sentences are compared whole.
pub(crate) fn mistranslation(claim: &Sentence, source: &Sentence, sources: &Sources) -> Option<Fault> {
    let pairing = |theirs| Pairing { claim, ours: &claim.tokens, source, theirs, translated: true };
    let fault = pairing(&source.tokens).fault(sources)?;
    // The claim may translate one clause only.
    let is_partial = claim.clauses().count() < source.clauses().count() && matches!(fault, Fault::Negation(_));
    (!is_partial || source.clauses().all(|theirs| pairing(theirs).fault(sources).is_some())).then_some(fault)
}
