// Thumbs up or down, with a comment.

import { get, send } from "../api.js";
import { fill, h } from "../dom.js";
import { attempt, button, field, form, iconButton, toast } from "../widgets.js";
import { t } from "../words/index.js";

const MOST_READ_BACK = 200;

/** The user's votes, by reply. A conversation is still worth showing without them. @param {string[]} ids */
export async function votesOn(ids) {
  const query = { replies: ids.slice(-MOST_READ_BACK).join() };
  /** @type {{feedback: Feedback[]} | null} */
  const list = ids.length ? await get("/v1/feedback", { query }).catch(() => null) : null;
  return new Map(list?.feedback.map((given) => [given.reply, given]));
}

/** The two buttons, and the place where the comment is written. @param {string} reply @param {Feedback} [given] */
export function feedback(reply, given = { reply, vote: "none", comment: null }) {
  if (!reply) return {};
  const comment = h("div", { class: "comment" });
  const [up, down] = /** @type {const} */ (["up", "down"]).map((vote) =>
    iconButton(vote, t.ask.vote[vote], () => attempt(() => toggle(vote))),
  );
  const show = () => {
    up.ariaPressed = String(given.vote === "up");
    down.ariaPressed = String(given.vote === "down");
    fill(comment, given.comment ? h("p", { class: "quiet" }, t.ask.vote.yours(given.comment)) : null);
  };
  const store = async (/** @type {Feedback} */ json) => {
    await send("POST", "/v1/feedback", { json });
    given = json;
    show();
  };

  /** @param {"up" | "down"} vote */
  async function toggle(vote) {
    await store({ reply, vote: given.vote === vote ? "none" : vote, comment: null });
    if (given.vote === "none") return;
    const [box, failure] = [h("textarea", { rows: 2, maxlength: 1000 }), h("div")];
    const finish = () => {
      show();
      (vote === "up" ? up : down).focus();
    };
    const submit = async () => {
      await store({ ...given, comment: box.value.trim() || null });
      finish();
      toast(t.ask.vote.thanks);
    };
    const submitter = h("button", { class: "primary" }, t.ask.vote.send);
    const actions = h("div", { class: "actions" }, button(t.close, finish), submitter);
    fill(comment, form(failure, submit, field(t.ask.vote.prompt[vote], box, t.ask.vote.hint), failure, actions));
    box.focus();
    comment.scrollIntoView({ block: "nearest" });
  }

  show();
  return { votes: [up, down], comment };
}
