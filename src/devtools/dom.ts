export type Child = Node | string | false;

/**
 * Makes an element. A string becomes text, never markup. A `style` is set through the CSSOM, which a strict
 * Content-Security-Policy allows, though it blocks the attribute.
 */
export function element(tag: string, attributes: Record<string, string>, ...children: Child[]): HTMLElement {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) setAttribute(node, name, value);
  node.append(...children.filter((child) => child !== false));
  return node;
}

export function button(
  label: string,
  onClick: () => void,
  attributes: Record<string, string> = {},
): HTMLElement {
  const node = element('button', { type: 'button', ...attributes }, label);
  node.addEventListener('click', onClick);
  return node;
}

function setAttribute(node: HTMLElement, name: string, value: string): void {
  if (name === 'style') node.style.cssText = value;
  else node.setAttribute(name, value);
}

/** Makes a node's children like `wanted`, changing only what differs, so that a selection or a tooltip lasts. */
export function update(parent: Node, wanted: Node[]): void {
  for (const extra of [...parent.childNodes].slice(wanted.length)) extra.remove();
  wanted.forEach((next, index) => {
    const node = parent.childNodes[index];
    if (!node) parent.appendChild(next);
    else if (node.nodeName !== next.nodeName) node.replaceWith(next);
    else if (!node.isEqualNode(next)) {
      if (node.nodeType === Node.TEXT_NODE) node.nodeValue = next.nodeValue;
      else updateElement(node as HTMLElement, next as HTMLElement);
    }
  });
}

function updateElement(node: HTMLElement, next: HTMLElement): void {
  for (const name of node.getAttributeNames()) if (!next.hasAttribute(name)) node.removeAttribute(name);
  for (const { name, value } of next.attributes)
    if (node.getAttribute(name) !== value) setAttribute(node, name, value);
  update(node, [...next.childNodes]);
}
