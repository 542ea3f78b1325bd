//! Checks of a written sentence's clauses, for faults that hide in a sentence which is mostly true.

use std::collections::HashSet;

use ibid_evidence::claims::is_framing;
use ibid_inference::{Error, Models, Priority};
use ibid_language::{Language, Quantity, clauses, fold, quantities, sentences, terms, words};

use super::wording::WORDINGS;

/// An English clause of this many content words, of which the sources have under a quarter, is the writer's own.
/// Shorter ones are left to the entailment model. Chinese has none behind it, so there one word is enough.
const OWN_CLAUSE: usize = 4;
/// The most source clauses that a translated one is compared with.
const MOST_RIVALS: usize = 24;

fn content(text: &str) -> Vec<String> {
    words(text).into_iter().filter(|word| !word.stop).map(|word| word.term).collect()
}

/// The clauses of a sentence that has several, but for those that only lead in.
pub(super) fn claiming(text: &str) -> Vec<&str> {
    let all = clauses(text);
    let is_english = Language::of(text) == Language::English;
    let claims = |clause: &&str| {
        let leads_in = WORDINGS.connective.is_match(&fold(clause)) || is_framing(&fold(clause));
        content(clause).len() > if is_english { 2 } else { 0 } && !leads_in
    };
    if all.len() < 2 { Vec::new() } else { all.into_iter().filter(claims).collect() }
}

/// A last clause such as "so you can", which draws a conclusion in words that no check reads.
pub(super) fn bare_verdict(text: &str) -> Option<&str> {
    clauses(text).into_iter().skip(1).last().filter(|last| content(last).is_empty())
}

/// What rides along with a true sentence, such as a remark that the other checks pass over as no claim.
pub(super) fn own_clause<'a>(text: &'a str, sources: &str) -> Option<&'a str> {
    let known: HashSet<String> = words(sources).into_iter().map(|word| word.term).collect();
    let least = if Language::of(text) == Language::English { OWN_CLAUSE } else { 1 };
    claiming(text).into_iter().find(|clause| {
        let content = content(clause);
        content.len() >= least && 4 * content.iter().filter(|term| known.contains(*term)).count() < content.len()
    })
}

/// A figure that the sources give for something else: of their clauses with such a figure, the one most like the
/// sentence's own has another. Likeness is by words or, given `models`, by meaning.
pub(super) async fn misplaced_figure<'a>(
    text: &'a str,
    sources: &str,
    models: Option<&Models>,
) -> Result<Option<&'a str>, Error> {
    let theirs: Vec<Figured> = sentences(sources).into_iter().flat_map(|range| figured(&sources[range])).collect();
    for clause in clauses(text) {
        for figure in quantities(clause) {
            let has = |rival: &Figured| rival.figures.iter().any(|other| figure.follows_from(other));
            let is_alike = |rival: &Figured| rival.figures.iter().any(|other| other.kind == figure.kind);
            let mut rivals: Vec<_> = theirs.iter().filter(|rival| has(rival) || is_alike(rival)).collect();
            rivals.sort_by_key(|rival| !has(rival));
            rivals.truncate(MOST_RIVALS);
            let (holders, others) = rivals.split_at(rivals.partition_point(|rival| has(rival)));
            if holders.is_empty() || others.is_empty() {
                continue;
            }
            let other = best_likeness(clause, others.iter().map(|other| other.clause), models).await?;
            if other > best_likeness(clause, holders.iter().map(|holder| holder.clause), models).await?
                && other
                    >= best_likeness(clause, holders.iter().map(|holder| holder.with_lead.as_str()), models).await?
            {
                return Ok(clause.get(figure.range));
            }
        }
    }
    Ok(None)
}

/// A source's clause that has figures.
struct Figured<'a> {
    clause: &'a str,
    /// With the clauses since the last figure, where its subject may be: "Annual leave, for all staff, is 25 days".
    with_lead: String,
    figures: Vec<Quantity>,
}

fn figured(sentence: &str) -> Vec<Figured<'_>> {
    let (mut found, mut lead) = (Vec::new(), String::new());
    for clause in clauses(sentence) {
        lead.extend([clause, " "]);
        let figures = quantities(clause);
        if !figures.is_empty() {
            found.push(Figured { clause, with_lead: std::mem::take(&mut lead), figures });
        }
    }
    found
}

/// Without the figures, which would vouch for themselves.
async fn best_likeness(
    clause: &str,
    others: impl Iterator<Item = &str>,
    models: Option<&Models>,
) -> Result<f32, Error> {
    let others: Vec<String> = others.map(without_figures).collect();
    let Some(models) = models else {
        let own: HashSet<String> = terms(&without_figures(clause)).into_iter().collect();
        let shared = |other: &String| own.intersection(&terms(other).into_iter().collect()).count() as f32;
        return Ok(others.iter().map(shared).fold(f32::MIN, f32::max));
    };
    let texts = [vec![without_figures(clause)], others].concat();
    let vectors = models.embedder().await?.embed(texts, Priority::Question).await?;
    let Some((own, others)) = vectors.split_first() else { return Ok(f32::MIN) };
    Ok(others.iter().map(|other| own.iter().zip(other).map(|(a, b)| a * b).sum()).fold(f32::MIN, f32::max))
}

fn without_figures(text: &str) -> String {
    let mut text = text.to_owned();
    for figure in quantities(&text).into_iter().rev() {
        text.replace_range(figure.range, " ");
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_clause_of_the_writers_own_is_found() {
        let source = "Employees get 25 days of leave. 出差住宿费每晚上限为500元。";
        for text in ["In short, staff get 25 days of leave.", "根据公司规定，出差时，住宿费每晚最多500元。"]
        {
            assert_eq!(own_clause(text, source).or(bare_verdict(text)), None);
        }
        let text = "Staff get 25 days, but the sources do not mention that managers read your mail.";
        assert!(own_clause(text, source).unwrap().contains("mail"));
        assert_eq!(own_clause("住宿费每晚上限为500元，无需发票。", source), Some("无需发票。"));
        assert_eq!(bare_verdict("Staff get 25 days, so you can."), Some("so you can."));
    }

    #[test]
    fn a_lead_in_is_no_clause_of_the_writers_own() {
        for text in ["一般来说，年假为15天。", "需要注意的是，年假为15天。", "资料显示，年假为15天。"]
        {
            assert_eq!(own_clause(text, "年假为15天。"), None, "{text}");
        }
    }

    #[tokio::test]
    async fn an_aside_does_not_part_a_figure_from_its_subject() {
        let aside = "Annual leave, for all staff, is 25 days and sick leave is 10 days.";
        let contrast = "Unlike annual leave, sick leave is 10 days. Annual leave is 25 days.";
        for (text, sources, misplaced) in [
            ("Annual leave is 25 days.", aside, None),
            ("Sick leave is 25 days.", aside, Some("25 days")),
            ("Annual leave is 10 days.", contrast, Some("10 days")),
        ] {
            assert_eq!(misplaced_figure(text, sources, None).await.unwrap(), misplaced, "{text}");
        }
    }

    #[tokio::test]
    async fn exchanged_figures_are_found() {
        let sources = "Employees get 25 days of leave. Contractors get 10 days of leave.\n\
                       住宿费每晚上限为1,500元，餐费每天上限为100元。";
        for (text, misplaced) in [
            ("Contractors get 10 days of leave, while employees get 25 days.", None),
            ("餐费每天最多100元，住宿费每晚最多1,500元。", None),
            ("Employees get 10 days of leave and contractors get 25 days.", Some("10 days")),
            ("住宿费每晚上限为100元，餐费每天上限为1,500元。", Some("100元")),
        ] {
            assert_eq!(misplaced_figure(text, sources, None).await.unwrap(), misplaced, "{text}");
        }
    }
}
