//! A report for people: the failing cases, the strictness table, then the score.

use std::fmt::{self, Display, Formatter};

use ibid_proto::{Intent, Status};

use super::judge::Outcome;
use super::report::{Judged, Report, Tally};

/// Enough of a reply to see what went wrong; `--json` has all of it.
const SHOWN_CHARACTERS: usize = 240;

impl Display for Report {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        for (outcome, heading) in [(Outcome::Wrong, "Wrong answers"), (Outcome::NeedlessRefusal, "Needless refusals")] {
            let failing: Vec<_> = self.cases.iter().filter(|judged| judged.outcome == outcome).collect();
            if !failing.is_empty() {
                writeln!(out, "{heading}")?;
                failing.iter().try_for_each(|judged| writeln!(out, "{judged}"))?;
            }
        }
        if !self.by_strictness.is_empty() {
            writeln!(out, "Strictness  Right  Right refusals  Needless refusals  Wrong   Score")?;
            for level in &self.by_strictness {
                let Tally { right, right_refusals, needless_refusals, wrong, score, .. } = level.tally;
                let counts = format!("{right:>5}  {right_refusals:>14}  {needless_refusals:>17}  {wrong:>5}");
                writeln!(out, "{:>10.1}  {counts}  {score:>6.1}", level.strictness)?;
            }
            writeln!(out)?;
        }
        let Tally { questions, right, right_refusals, needless_refusals, wrong, score } = self.tally;
        writeln!(out, "Questions          {questions:>6}")?;
        writeln!(out, "Right              {right:>6}")?;
        writeln!(out, "Right refusals     {right_refusals:>6}")?;
        writeln!(out, "Needless refusals  {needless_refusals:>6}")?;
        writeln!(out, "Wrong              {wrong:>6}")?;
        writeln!(out, "Score              {score:>6.1}")
    }
}

impl Display for Judged {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let Self { case, reply, .. } = self;
        writeln!(out, "  line {}: {}", case.line, one_line(&case.question))?;
        let mut detail = |name: &str, text: &str| {
            if text.is_empty() { Ok(()) } else { writeln!(out, "    {name:<12}{}", one_line(text)) }
        };
        detail("after", &case.earlier.join(" | "))?;
        detail("expected", &if case.is_answerable() { case.answers.join(" | ") } else { "no answer".into() })?;
        detail("expected in", &case.documents.join(" | "))?;
        match (reply.intent(), reply.status()) {
            (Intent::Chat, _) => detail("because", "it was taken for small talk; see the setting `router.phrases`")?,
            (Intent::DocMgmt, _) => detail("because", "it was taken for an order; see the setting `router.phrases`")?,
            (_, Status::Blocked) => detail("because", "the policy blocks its topic")?,
            (_, Status::Answered) => {
                let mut cited: Vec<_> = reply.citations.iter().map(|citation| citation.document.as_str()).collect();
                cited.dedup();
                detail("got", &reply.text)?;
                detail("from", &cited.join(", "))?;
            }
            _ => {
                detail(
                    "because",
                    reply.review.as_ref().and_then(|review| review.notes.first()).map_or("", |note| note),
                )?;
                detail("closest", &reply.closest.join(", "))?;
            }
        }
        detail("confidence", &reply.confidence.map(|confidence| format!("{confidence:.2}")).unwrap_or_default())
    }
}

/// Short, and free of control characters, which a terminal would obey.
fn one_line(text: &str) -> String {
    let words = text.split(|character: char| character.is_whitespace() || character.is_control());
    let line = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
    match line.char_indices().nth(SHOWN_CHARACTERS) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line,
    }
}

#[cfg(test)]
mod tests {
    use ibid_proto::Reply;

    use super::super::cases::Case;
    use super::super::trial::Trial;
    use super::*;

    #[test]
    fn only_failing_cases_are_shown_each_with_its_line_and_cause() {
        let trial = |line, outcome, reply| {
            let case = Case { line, question: "Who?".into(), answers: vec!["me".into()], ..Case::default() };
            Trial { case, reply, outcome, by_level: Vec::new() }
        };
        let answered = Reply { status: Status::Answered.into(), text: "You\n\u{1b}do.".into(), ..Reply::default() };
        let trials = vec![
            trial(2, Outcome::Right, answered.clone()),
            trial(3, Outcome::NeedlessRefusal, Reply { intent: Intent::Chat.into(), ..Reply::default() }),
            trial(4, Outcome::Wrong, answered),
        ];
        let text = Report::new(trials, &[], None).to_string();
        assert!(
            text.starts_with("Wrong answers\n  line 4: Who?\n    expected    me\n    got         You do.\n"),
            "{text}"
        );
        assert!(
            text.contains("line 3: Who?\n    expected    me\n    because     it was taken for small talk"),
            "{text}"
        );
        assert!(!text.contains("line 2") && !text.contains("Strictness"), "{text}");
    }
}
