// Rules that find faults. Undefined names are tsc's to find.
const rules = `
  array-callback-return constructor-super eqeqeq for-direction getter-return no-async-promise-executor
  no-case-declarations no-class-assign no-compare-neg-zero no-const-assign no-constant-binary-expression
  no-constant-condition no-debugger no-dupe-args no-dupe-class-members no-dupe-else-if no-dupe-keys
  no-duplicate-case no-duplicate-imports no-empty no-empty-pattern no-eval no-ex-assign no-fallthrough
  no-func-assign no-import-assign no-invalid-regexp no-loss-of-precision no-misleading-character-class
  no-prototype-builtins no-redeclare no-self-assign no-self-compare no-sparse-arrays no-this-before-super
  no-unreachable no-unsafe-finally no-unsafe-negation no-unsafe-optional-chaining
  no-unused-private-class-members no-unused-vars no-useless-assignment no-useless-catch no-useless-escape
  no-var prefer-const use-isnan valid-typeof`;

export default [
  { ignores: ["build/"] },
  { rules: Object.fromEntries(rules.trim().split(/\s+/).map((rule) => [rule, "error"])) },
];
