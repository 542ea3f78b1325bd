//! What a message can be taken for.

use ibid_proto::{Action, Intent};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Label {
    Question,
    Order(Action),
    /// Small talk, with the topic by which the chat agent picks its reply.
    Chat(&'static str),
}

/// The labels that are learnt, in the order of the classifier's outputs. A yes or a no to an order is not among them:
/// nothing that destroys data rests on a probability.
pub const LABELS: [Label; 16] = [
    Label::Question,
    Label::Order(Action::List),
    Label::Order(Action::Count),
    Label::Order(Action::Delete),
    Label::Order(Action::Add),
    Label::Order(Action::Describe),
    Label::Chat("greeting"),
    Label::Chat("wellbeing"),
    Label::Chat("thanks"),
    Label::Chat("goodbye"),
    Label::Chat("identity"),
    Label::Chat("abilities"),
    Label::Chat("personal"),
    Label::ACKNOWLEDGEMENT,
    Label::Chat("complaint"),
    Label::Chat("other"),
];

/// A number for each of [`LABELS`].
pub type Scores = [f32; LABELS.len()];

impl Label {
    pub const ACKNOWLEDGEMENT: Self = Self::Chat("acknowledgement");

    pub fn intent(self) -> Intent {
        match self {
            Self::Question => Intent::KbQuery,
            Self::Order(_) => Intent::DocMgmt,
            Self::Chat(_) => Intent::Chat,
        }
    }

    /// As a phrase file spells it, such as `doc_mgmt.delete`.
    pub fn name(self) -> String {
        let intent = self.intent().name();
        match self {
            Self::Question => intent,
            Self::Order(action) => {
                format!("{intent}.{}", action.as_str_name().trim_start_matches("ACTION_").to_ascii_lowercase())
            }
            Self::Chat(topic) => format!("{intent}.{topic}"),
        }
    }
}

/// The sum of `chances` over the labels of one intent.
pub fn chance_of(intent: Intent, chances: &Scores) -> f32 {
    LABELS.iter().zip(chances).filter(|(label, _)| label.intent() == intent).map(|(_, chance)| chance).sum()
}
