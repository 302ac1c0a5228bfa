"use strict";

module.exports = [
  require("@eslint/js").configs.recommended,
  { languageOptions: { globals: require("globals").node } },
  { files: ["**/page/*.js"], languageOptions: { globals: require("globals").browser } },
];
