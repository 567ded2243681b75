// The 1,000 patients. Python draws the icons, which hold no user's text; a drag only recolours them.

function drawPatients(root, { data }) {
  const fates = Object.keys(data.keys);
  for (const key of root.querySelectorAll("[data-key]")) key.innerHTML = data.keys[key.dataset.key];
  const array = root.querySelector(".icons");
  if (!array.firstChild) array.innerHTML = data.icons;
  const icons = root.querySelectorAll(".icons .icon");
  return ({ icon_ends: ends }) =>
    icons.forEach((icon, place) => {
      const wanted = `icon ${fates[ends.findIndex((end) => place < end)]}`;
      if (icon.getAttribute("class") !== wanted) icon.setAttribute("class", wanted);
    });
}
