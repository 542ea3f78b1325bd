// The page's own words, in the language in force.

import { english } from "./english.js";
import { chinese } from "./chinese.js";

export let t = english;

/** @param {string} locale */
export function setLanguage(locale) {
  t = locale.startsWith("zh") ? chinese : english;
}
