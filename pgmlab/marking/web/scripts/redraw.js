// Brings a part of the page in line with new HTML. Elements that stay are never replaced, so
// they keep the focus, a click under way and typed text. Give an id to any that may come and go.
export function redraw(part, html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  for (const time of template.content.querySelectorAll("time")) {
    const style = { dateStyle: "medium", timeStyle: "short" };
    time.textContent = new Date(time.dateTime).toLocaleString(undefined, style);
  }
  matchChildren(part, template.content);
}

const kind = (node) => `${node.nodeName} ${node.id ?? ""}`;

function matchChildren(parent, wanted) {
  const spare = Map.groupBy(parent.childNodes, kind);
  const nodes = [...wanted.childNodes].map((node) => match(spare.get(kind(node))?.shift(), node));
  for (const node of [...spare.values()].flat()) node.remove();
  // Moving an element takes its focus away, so the others move around the one that has it.
  let place = parent.firstChild;
  for (const node of nodes) {
    if (node === place || node.contains(document.activeElement)) place = node.nextSibling;
    else parent.insertBefore(node, place);
  }
}

function match(old, node) {
  if (!old) return node;
  if (old.nodeType !== Node.ELEMENT_NODE) return Object.assign(old, { data: node.data });
  for (const name of new Set([...old.getAttributeNames(), ...node.getAttributeNames()])) {
    if (name === "open") continue; // the marker's own choice
    if (node.hasAttribute(name)) old.setAttribute(name, node.getAttribute(name));
    else old.removeAttribute(name);
  }
  matchChildren(old, node);
  return old;
}
