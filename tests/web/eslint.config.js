// Paths are relative to the repository's root, from which `run` starts ESLint.

import js from "@eslint/js";
import globals from "globals";

const parsesHtml = ["innerHTML", "outerHTML", "insertAdjacentHTML", "setHTMLUnsafe", "srcdoc"];

export default [
  js.configs.recommended,
  { rules: { eqeqeq: ["error", "smart"], "prefer-const": ["error", { destructuring: "all" }], "no-var": "error" } },
  {
    files: ["services/gateway/web/**/*.js"],
    languageOptions: { globals: globals.browser },
    rules: {
      "no-restricted-properties": ["error", ...parsesHtml.map((property) => ({ property, message: "Use dom.js." }))],
      // These would be taken for the page's own functions of the same names if an import were forgotten.
      "no-restricted-globals": ["error", "confirm", "name", "status", "open", "close", "event"],
    },
  },
  // Tests hand functions to the browser.
  { files: ["tests/web/**/*.js"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
