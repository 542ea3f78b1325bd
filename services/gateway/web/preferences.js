// Language and theme. Each follows the browser until the user chooses.

import { h } from "./dom.js";
import { button, iconButton } from "./widgets.js";
import { setLanguage, t } from "./words/index.js";

const [LANGUAGE, THEME] = ["ibid.language", "ibid.theme"];

export function applyPreferences() {
  setLanguage(localStorage.getItem(LANGUAGE) ?? navigator.language);
  document.documentElement.lang = t.locale;
  document.documentElement.dataset.theme = localStorage.getItem(THEME) ?? "";
}

/** @param {() => unknown} redraw called when the language has changed */
export function preferenceButtons(redraw) {
  const switchLanguage = () => {
    localStorage.setItem(LANGUAGE, t.otherLocale);
    redraw();
  };
  const language = button(t.otherLanguage, switchLanguage, { class: "bare", lang: t.otherLocale });
  return h("div", { class: "preferences" }, language, iconButton("theme", t.switchTheme, switchTheme));
}

function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (localStorage.getItem(THEME) ?? system) === "dark" ? "light" : "dark";
  if (next === system) localStorage.removeItem(THEME);
  else localStorage.setItem(THEME, next);
  applyPreferences();
}
