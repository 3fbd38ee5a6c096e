import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["target/", "out/"] },
  js.configs.recommended,
  { rules: { eqeqeq: "error", "prefer-const": "error", "no-var": "error" } },
  { files: ["tests/**", "benches/**"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
  {
    files: ["templates/**"],
    languageOptions: { globals: globals.browser },
    rules: {
      // Names and listings must never be parsed as HTML.
      "no-restricted-properties": ["error", ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({ property }))],
      // The modules are joined into one script, in which a name can be imported only as itself.
      "no-restricted-syntax": ["error", "ImportNamespaceSpecifier", "ImportDefaultSpecifier", "ExportDefaultDeclaration"],
    },
  },
];
