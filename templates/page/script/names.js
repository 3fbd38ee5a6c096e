// The parts of a method's name, the words by which it is searched, and the command that prints it.

/** Such as `System.` `Int32:` `System.IComparable.` `CompareTo` `(int)`. */
const MANAGED_NAME = /^(?<namespace>[^:[+<]*\.)?(?<owner>[^:]*(?<!\[abi):(?!:))(?<qualifier>[^([]+\.(?=\w))?(?<member>[^(]*)(?<signature>.*)$/su;
/** Such as `void std::` `vector<int>::` `emplace_back` `<int>(int)`, once all that is in brackets is blanked out. */
const NATIVE_NAME = /^(?<namespace>.*?)(?<owner>[^ :]*::)?(?<member>[^ :<([]+)(?<signature>(?:[<([ ](?:[#>)\]<([ &.]|const|volatile|\.\w+)*)?)$/dsu;
const OPERATOR = /operator(?:\(\)|\[\]|<=>|<<=?|>>=?|->\*?|[-+*/%^&|~!=<>,][-+=&|]?)/gu;

/**
 * The name at the same length, with `#` for all that brackets hold and `_` for what only looks like a bracket or a space.
 * @type {(name: string) => string}
 */
function outlineOf(name) {
  const blank = (/** @type {string} */ text) => "_".repeat(text.length);
  let depth = 0;
  return name.replace(OPERATOR, blank).replace(/operator [^(]*|\(anonymous namespace\)|->/g, blank).replace(/[^]/g, (letter) => {
    depth -= Number(">)]}".includes(letter));
    const shown = depth > 0 ? "#" : letter;
    depth += Number("<([{".includes(letter));
    return shown;
  });
}

/** @type {(name: string) => [part: string, text: string][]} */
export function partsOfName(name) {
  const places = NATIVE_NAME.exec(outlineOf(name))?.indices?.groups;
  const native = places && Object.fromEntries(Object.entries(places).map(([part, place]) => [part, place && name.slice(...place)]));
  return Object.entries(MANAGED_NAME.exec(name)?.groups ?? native ?? { member: name }).filter(([, text]) => text);
}

/**
 * The identifiers of a mangled name, each of which follows its length. Rust's hashes are left out.
 * @type {(symbol: string) => string}
 */
function identifiersOf(symbol) {
  // What else holds digits is passed over: back-references, a crate's hash, constructors and literals.
  const pieces = /[ST][\dA-Z]*_|Cs\w*?_|B[\da-zA-Z]*_|[CD]\d|L[a-z]n?\d+E|(\d+)|[^]/y;
  const found = [];
  for (let piece = pieces.exec(symbol); piece; piece = pieces.exec(symbol)) {
    const length = Number(piece[1] ?? 0);
    found.push(symbol.slice(pieces.lastIndex, (pieces.lastIndex += length)));
  }
  return found.join(" ").replace(/\$\w*\$|\bh[\da-f]{16}\b|\b_?GLOBAL__N\w*|\b_(?=\$)/g, " ");
}

/**
 * Source code, listings and objdump spell a name in different ways. A listing's header adds the tier in brackets, and
 * objdump an address, an offset and a clone's number.
 * @type {(query: string) => string[]}
 */
export function wordsOf(query) {
  const symbol = query.trim().replace(/^(?:[\da-f]+ )?<(.*?)(?:\+0x[\da-f]+)?>:?$/i, "$1").replace(/@[@\w.]+$|\[clone |(?<=\.\d+|\.cold)\]/g, "").replace(/\.(?:llvm|cold|\d+)\b/g, "");
  const spelled = /^_?_[ZR]\S+$/.test(symbol) ? identifiersOf(symbol) : symbol.replace(/(?<=\S)\s+\([\w -]*\)?$/, "");
  const words = spelled.toLowerCase().match(new RegExp(`${OPERATOR.source}|[^\\s.:+]+`, "gu")) ?? [];
  // The longest word rules out most names.
  return [...words].sort((a, b) => b.length - a.length);
}

/**
 * src/render/content/account.rs writes the same command.
 * @type {(name: string) => string}
 */
export function commandFor(name) {
  const start = /^.(?:[^('‘’‚‛]|\((?=anonymous))*/su.exec(name)?.[0] ?? "";
  return `jit-report diff BASE DIFF --method ${/^[\w.:]+$/.test(start) ? start : `'${start.replace(/['‘’‚‛]/gu, "")}'`}`;
}
