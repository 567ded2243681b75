// How Streamlit starts the q control, and hands it each new table.

const controls = new WeakMap();

export default function (component) {
  const root = component.parentElement.querySelector(".board");
  if (!controls.has(root)) controls.set(root, new QControl(root));
  controls.get(root).update(component);
  return () => controls.get(root).observer.disconnect();
}
