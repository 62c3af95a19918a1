// Builds and updates elements. Data only ever becomes text nodes and attribute values.

export const $ = (id) => document.getElementById(id);

/** Make an element: h("p.note", {title: "…"}, "text", [more]). Absent children are skipped. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = ["svg", "path"].includes(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  if (classes.length) element.setAttribute("class", classes.join(" "));
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (value != null && value !== false) setAttribute(element, name, value);
  }
  element.append(...present(children));
  return element;
}

/** Give an element these children by changing what differs, so focus and scrolling survive. */
export function patch(element, children) {
  const wanted = present(children).map((each) => (each instanceof Node ? each : new Text(each)));
  wanted.forEach((node, index) => {
    const old = element.childNodes[index];
    if (!old) element.append(node);
    else if (old.nodeName !== node.nodeName) old.replaceWith(node);
    else if (!old.isEqualNode(node)) update(old, node);
  });
  while (element.childNodes.length > wanted.length) element.lastChild.remove();
}

function update(old, node) {
  if (old instanceof Text) {
    old.data = node.data;
    return;
  }
  for (const name of old.getAttributeNames()) {
    if (!node.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of node.attributes) setAttribute(old, name, value);
  const chosen = node.value;
  patch(old, [...node.childNodes]);
  // Once someone has chosen in a menu, it no longer follows its options' attributes.
  if (old instanceof HTMLSelectElement) old.value = chosen;
}

function setAttribute(element, name, value) {
  // The page's policy refuses style attributes, but not the object model.
  if (name === "style") element.style.cssText = value;
  else element.setAttribute(name, value);
}

function present(children) {
  return children.flat(Infinity).filter((child) => child != null && child !== false);
}
