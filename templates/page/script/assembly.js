// Colours a line of assembly, and marks the operands that differ from its counterpart's.
import { element } from "./dom.js";

const TOKEN = /(?<=^|\s)(?:;|\/\/).*|[\w.]+|\s+|./gu;
const REGISTER = /^(?:[re]?(?:[abcd]x|[sd]il?|[sb]pl?)|[abcd][lh]|r\d+[bwd]?|[xyz]mm\d+|[xwvqdshbzpk]\d+(?:\.\w+)?|fp|lr|pc|[xw]zr|[xw]ip[01])$/;
/** Marking takes time in the product of two lines' lengths. */
const MOST_TOKENS = 200;

/** @type {(code: string) => string[]} */
const tokenize = (code) => code.match(TOKEN) ?? [];

/**
 * The first word that is not code bytes.
 * @type {(code: string) => string | undefined}
 */
export const mnemonicOf = (code) => /^\s+(?:[0-9A-F]+\s+)*([a-z][\w.]*)/.exec(code)?.[1];

/** @type {(token: string) => string} */
function tokenClass(token) {
  if (token.startsWith(";") || token.startsWith("//")) return "comment";
  if (REGISTER.test(token)) return "register";
  if (/^\d/.test(token)) return "number";
  return /^(?:G_M\d+_)?IG\d+$|^RWD\d+$/.test(token) ? "label" : "";
}

/**
 * The places at which two lists pair, in order, so that the pairs are as alike as they can be in all.
 * @template T
 * @param {T[]} one
 * @param {T[]} other
 * @param {(a: T, b: T) => number} likeness 0 for two that cannot pair.
 * @returns {[number, number][]}
 */
export function bestPairs(one, other, likeness) {
  const best = Array.from({ length: one.length + 1 }, () => new Float64Array(other.length + 1));
  for (let i = one.length - 1; i >= 0; i--) {
    for (let j = other.length - 1; j >= 0; j--) {
      best[i][j] = Math.max(best[i + 1][j + 1] + likeness(one[i], other[j]), best[i + 1][j], best[i][j + 1]);
    }
  }
  /** @type {[number, number][]} */
  const places = [];
  for (let i = 0, j = 0; i < one.length && j < other.length; ) {
    const alike = likeness(one[i], other[j]);
    if (alike > 0 && best[i][j] === best[i + 1][j + 1] + alike) places.push([i++, j++]);
    else if (best[i + 1][j] >= best[i][j + 1]) i++;
    else j++;
  }
  return places;
}

/**
 * Whether each token is also in the counterpart. With as many tokens on both sides, they are compared place by place,
 * so that swapped operands both show.
 * @type {(tokens: string[], others: string[]) => (at: number) => boolean}
 */
function sharedWith(tokens, others) {
  if (tokens.length === others.length) return (at) => tokens[at] === others[at];
  const shared = new Set(bestPairs(tokens.slice(0, MOST_TOKENS), others.slice(0, MOST_TOKENS), (a, b) => Number(a === b)).map(([at]) => at));
  return (at) => shared.has(at);
}

/**
 * @param {string} code
 * @param {string} [counterpart] The line that this one replaces, or is replaced by.
 * @returns {(Node | string)[]}
 */
export function highlight(code, counterpart) {
  const tokens = tokenize(code);
  const isShared = counterpart === undefined ? () => true : sharedWith(tokens, tokenize(counterpart));
  const mnemonicAt = tokens.indexOf(mnemonicOf(code) ?? "");
  return tokens.map((token, at) => {
    const name = at === mnemonicAt ? "mnemonic" : tokenClass(token);
    if (!isShared(at) && token.trim() && name !== "comment" && name !== "label") return element("mark", at === mnemonicAt ? name : "", token);
    return name ? element("span", name, token) : token;
  });
}
