use ibid_proto::Keyword;

use crate::{Asked, Wanted, Wording};

fn missing(question: &str, text: &str) -> Vec<String> {
    let asked = Asked::new(question, &[]);
    asked.missing(&asked.find(&Wording::of(text))).map(|term| term.word.clone()).collect()
}

fn swapped(question: &str, text: &str) -> Vec<String> {
    let (asked, text) = (Asked::new(question, &[]), Wording::of(text));
    asked.swaps(&text, &asked.find(&text)).iter().map(|swap| swap.term.word.clone()).collect()
}

#[test]
fn a_question_shows_what_kind_of_answer_it_wants() {
    for (question, wanted) in [
        ("What does a day pass cost?", Wanted::Money),
        ("月票多少钱？", Wanted::Money),
        ("How long is the notice?", Wanted::Duration),
        ("多久检修一次？", Wanted::Duration),
        ("When does the shop close?", Wanted::Time),
        ("How many lockers are there?", Wanted::Amount),
        ("Who signs the order?", Wanted::Fact),
        ("Can I park here when it rains?", Wanted::YesOrNo),
        ("Can you tell me who signs?", Wanted::Fact),
        ("可以带宠物吗？", Wanted::YesOrNo),
        ("How do I order toner?", Wanted::Procedure),
        ("怎么申请门禁卡？", Wanted::Procedure),
        ("What are the exits?", Wanted::List),
        ("Why is the lift closed?", Wanted::Reason),
        ("What is a purchase order?", Wanted::Explanation),
        ("What is a day pass's maximum length?", Wanted::Amount),
        ("toner orders", Wanted::Topic),
    ] {
        assert_eq!(Asked::new(question, &[]).wanted, wanted, "{question}");
    }
}

#[test]
fn an_amount_must_be_of_the_kind_asked_for_and_not_the_questions_own() {
    let met = |question, text| Asked::new(question, &[]).is_met_by(&Wording::of(text));
    assert_eq!(met("What does a pass cost?", "A pass is €12."), 1.0);
    assert_eq!(met("What does a pass cost?", "A pass is free."), 1.0);
    assert_eq!(met("What does a pass cost?", "A pass lasts 30 days."), 0.0);
    assert_eq!(met("How many seats has room 12?", "Room 12 has a screen."), 0.0);
}

#[test]
fn a_code_is_found_whatever_joins_its_parts_and_never_in_a_longer_one() {
    assert!(missing("PO-771", "Order PO 771 is late.").is_empty());
    assert_eq!(missing("PO-771", "Order PO-7712 is late."), ["PO-771"]);
    assert_eq!(missing("v2.1", "Use v2.1.4 or later."), ["v2.1"]);
}

#[test]
fn a_glossary_synonym_counts_as_the_word() {
    let keyword = Keyword { word: "PTO".into(), rarity: 1.0, known: false, synonyms: vec!["annual leave".into()] };
    let asked = Asked::new("PTO", &[keyword]);
    assert_eq!(asked.share(&asked.find(&Wording::of("Annual leave is generous."))), 1.0);
}

#[test]
fn another_word_in_a_terms_place_is_a_swap() {
    assert_eq!(swapped("When does the north gate open?", "The south gate opens at six."), ["north"]);
    assert_eq!(swapped("Who uses room 12?", "Room 14 is used by Sales."), ["12"]);
    assert_eq!(swapped("病假有几天？", "婚假有十天。"), ["病假"]);
    assert!(swapped("小会议室在几楼？", "大会议室在三楼。")[0].starts_with('小'));
    assert!(swapped("回来后多久还车？", "返回后两天内还车。").is_empty());
    assert!(swapped("When does the north gate open?", "The gate opens at six.").is_empty());
}

fn share(question: &str, text: &str) -> f32 {
    let asked = Asked::new(question, &[]);
    asked.share(&asked.find(&Wording::of(text)))
}

#[test]
fn a_near_synonym_counts_in_part_and_a_light_word_hardly_counts() {
    assert!(missing("maximum load", "The load limit is 9 kg.").is_empty());
    assert!(share("maximum load", "The load limit is 9 kg.") < share("maximum load", "The maximum load is 9 kg."));
    assert!(share("Where do I get toner?", "Toner is in the cellar.") > 0.7);
}

#[test]
fn a_word_that_the_dictionary_lacks_is_not_found_by_one_character() {
    assert_eq!(missing("鲍黛琳在哪里？", "黛色的车在库房。"), ["鲍黛琳"]);
}

#[test]
fn an_opposite_counts_only_in_place_of_the_word() {
    let opposed = |question, text| Asked::new(question, &[]).is_opposed_by(&Wording::of(text));
    assert!(opposed("What is the minimum load?", "The maximum load is 9 kg."));
    assert!(opposed("最低载重是多少？", "最高载重为9公斤。"));
    assert!(!opposed("What is the minimum load?", "The minimum is 1 kg and the maximum 9 kg."));
}

#[test]
fn a_number_must_count_what_is_asked() {
    let counts = |question, text| Asked::new(question, &[]).is_counted_by(&Wording::of(text));
    assert!(counts("How many seats has the van?", "The van has 9 seats."));
    assert!(!counts("How many seats has the van?", "The van has 4 doors and a row of seats."));
}

#[test]
fn a_question_word_calls_for_a_name_or_a_cause() {
    let hint = |question, text| Asked::new(question, &[]).hint(&Wording::of(text));
    assert_eq!(hint("Who locks the gate?", "At night Ines locks the gate."), 1.0);
    assert_eq!(hint("Why is the gate locked?", "The gate is locked at night."), -1.0);
    assert_eq!(hint("Is the gate locked?", "The gate is locked at night."), 0.0);
}

#[test]
fn an_answer_repeats_the_words_around_the_gap() {
    let asked = Asked::new("车队的负责人是谁？", &[]);
    let (answer, other) = (Wording::of("车队的负责人是林芳。"), Wording::of("负责人不在车队。"));
    assert!(asked.frame(&answer) > asked.frame(&other) && asked.echo(&answer) > asked.echo(&other));
}
