// Builds elements from strings as text only. Nothing in this script parses HTML.

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {string} className
 * @param {...(Node | string)} children
 * @returns {HTMLElementTagNameMap[K]}
 */
export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} type
 * @returns {T}
 */
export function byId(id, type) {
  const found = document.getElementById(id);
  if (!(found instanceof type)) throw new Error(`The page has no #${id}`);
  return found;
}

/**
 * @param {string} id
 * @param {() => unknown} action
 * @returns {HTMLButtonElement}
 */
export function onClick(id, action) {
  const button = byId(id, HTMLButtonElement);
  button.addEventListener("click", action);
  return button;
}

/** @type {(href: string, ...children: (Node | string)[]) => HTMLAnchorElement} */
export const linkTo = (href, ...children) => Object.assign(element("a", "", ...children), { href });

/** @type {(className: string, action: () => unknown, ...children: (Node | string)[]) => HTMLButtonElement} */
export function buttonFor(className, action, ...children) {
  const button = element("button", className, ...children);
  button.addEventListener("click", action);
  return button;
}
