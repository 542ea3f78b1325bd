// What to write next.

import { get, send } from "../api.js";
import { openDocument } from "../documents/sheet.js";
import { h } from "../dom.js";
import { time } from "../format.js";
import { attempt, badge, button, card, loadInto, toast } from "../widgets.js";
import { t } from "../words/index.js";

const AT_A_TIME = 10;

/** @param {number} days @param {AbortSignal} signal */
export function gapsCard(days, signal) {
  const [words, place] = [t.insights.gaps, h("div", { tabindex: -1 })];
  let limit = AT_A_TIME;

  async function load() {
    /** @type {{gaps: Gap[], total: number}} */
    const { gaps, total } = await get("/v1/gaps", { query: { days, limit }, signal });
    if (!total) return h("p", { class: "empty" }, words.none);
    const more = () => {
      limit += 4 * AT_A_TIME;
      loadInto(place, load);
    };
    return [
      h("ol", { class: "gaps" }, gaps.map(entry)),
      total > limit && button(t.showMore, more, { "data-key": "more" }),
    ];
  }

  /** @param {Gap} gap */
  function entry({
    questions: [question, ...others],
    unanswered,
    voted_down,
    comments,
    documents,
    last_asked,
    replies,
  }) {
    const dismiss = async () => {
      await send("POST", "/v1/gaps/dismiss", { json: { replies } });
      await loadInto(place, load);
      place.focus({ preventScroll: true });
      toast(words.dismissed);
    };
    const links = documents.map((document) => button(document, () => openDocument({ document }), { class: "link" }));
    return h(
      "li",
      {},
      h(
        "div",
        { class: "heading" },
        h("h3", {}, question),
        button(t.dismiss, () => attempt(dismiss), { class: "bare" }),
      ),
      others.length > 0 && h("ul", { class: "quiet" }, ...others.map((other) => h("li", {}, other))),
      comments.map((comment) => h("blockquote", {}, comment)),
      h(
        "p",
        { class: "about" },
        unanswered > 0 && badge(words.unanswered(unanswered), "busy"),
        voted_down > 0 && badge(words.votedDown(voted_down), "bad"),
        h("span", {}, time(last_asked)),
      ),
      links.length > 0 && h("p", { class: "about" }, words.closest, links),
    );
  }

  loadInto(place, load);
  return card(words.title, h("p", { class: "quiet" }, words.about), place);
}
