// Makes elements. A child that is a string becomes a text node, so data is never read as markup.

const present = (value) => value !== false && value !== null && value !== undefined;

function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.replace(/^on/, ""), value);
    else if (present(value)) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

/** Replaces an element's children. Lists are flattened, and `false` and `null` left out. */
export function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat(Infinity)) if (present(child)) element.append(child);
  return element;
}

export function el(tag, attributes = {}, ...children) {
  return build(document.createElement(tag), attributes, children);
}

export function svg(tag, attributes = {}, ...children) {
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** Leaves equal text alone, so that a selection lasts and a screen reader does not repeat it. */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** Gives a function that calls `render` only when its argument differs from the last one. */
export function whenChanged(render) {
  let last;
  return (value) => {
    const next = JSON.stringify(value);
    if (next === last) return;
    last = next;
    render(value);
  };
}
