//! Front ends also ask their model for a chat's title, tags and suggestions. These get a cheap reply and no search.

use serde_json::json;

const TITLE_CHARACTERS: usize = 50;

/// The reply, if the message is such a request.
pub(super) fn done(message: &str) -> Option<String> {
    open_webui(message).or_else(|| librechat(message))
}

/// A task, the JSON shape that it wants back, and the chat between tags.
fn open_webui(message: &str) -> Option<String> {
    let (task, chat) = message.trim_start().strip_prefix("### Task:")?.split_once("<chat_history>")?;
    let wants = |key: &str| task.contains(&format!("\"{key}\""));
    let reply = match ["follow_ups", "tags", "queries"].into_iter().find(|key| wants(key)) {
        Some(list) => json!({ list: [] }),
        None if wants("text") && !wants("title") => json!({ "text": "" }),
        None => json!({ "title": title(chat).unwrap_or_default() }),
    };
    Some(reply.to_string())
}

/// A request for a title, then the chat as `User:` and `AI:` lines.
fn librechat(message: &str) -> Option<String> {
    let (task, _) = message.split_once("User:").filter(|(_, chat)| chat.contains("\nAI:"))?;
    title(message).filter(|_| task.to_lowercase().contains("title"))
}

/// The beginning of the user's first message.
fn title(chat: &str) -> Option<String> {
    let (_, first) = chat.split_once("USER:").or_else(|| chat.split_once("User:"))?;
    Some(first.trim_start().lines().next()?.chars().take(TITLE_CHARACTERS).collect())
}

#[cfg(test)]
mod tests {
    use super::done;

    #[test]
    fn chores_are_done_in_the_shape_they_ask_for_and_questions_are_left_alone() {
        let task = |shape: &str| {
            format!("### Task:\nReply as {shape}\n<chat_history>\nUSER: 年假几天？\nASSISTANT: 25\n</chat_history>")
        };
        assert_eq!(done(&task(r#"{ "title": "..." }"#)).unwrap(), r#"{"title":"年假几天？"}"#);
        assert_eq!(done(&task(r#"{ "tags": ["..."] }"#)).unwrap(), r#"{"tags":[]}"#);
        assert_eq!(done(&task(r#"{ "follow_ups": ["..."] }"#)).unwrap(), r#"{"follow_ups":[]}"#);
        assert_eq!(done("Give this a short title.\n\nUser: When is lunch?\nAI: At noon.").unwrap(), "When is lunch?");
        for question in ["What is the title of the policy?", "### Task: find the leave policy", "User: who signs this?"]
        {
            assert_eq!(done(question), None, "{question}");
        }
    }
}
