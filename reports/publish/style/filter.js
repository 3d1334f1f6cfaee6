// Gives the table before this script all of its rows, and controls to filter them.
// Users' text reaches the page only through textContent.
(() => {
  const [STEP, UNWRAPPED] = [50, 16];
  const root = document.currentScript.closest(".filterable");
  const { rows, headings, details, choices, note } = JSON.parse(
    root.querySelector("script[type='application/json']").textContent,
  );
  const body = root.querySelector("tbody");
  const model = body.rows[0].cloneNode(true);
  const width = headings.length - details;
  const lowered = rows.map((row) => row.join("\n").toLowerCase());
  const make = (tag, properties, ...children) => {
    const element = Object.assign(document.createElement(tag), properties);
    element.append(...children);
    return element;
  };

  const search = make("input", { type: "search", placeholder: details ? "id or text" : "id" });
  const menus = choices.map((at) => {
    const values = [...new Set(rows.map((row) => row[at]))];
    const options = values.map((value) => make("option", {}, value));
    return { at, values, menu: make("select", {}, make("option", {}, "all"), ...options) };
  });
  const status = make("span", {});
  status.setAttribute("role", "status");
  const more = make("button", { type: "button" }, "Show more");
  const controls = make(
    "div",
    { className: "filters" },
    make("label", {}, "search", search),
    ...menus.map(({ at, menu }) => make("label", {}, headings[at], menu)),
    status,
  );

  function lines(row) {
    const line = model.cloneNode(true);
    [...line.cells].forEach((cell, at) => {
      cell.dataset.heading = headings[at];
      if (row[at].length > UNWRAPPED && cell.style.textAlign !== "right") cell.className = "long";
      cell.replaceChildren(row[at] && make("bdi", {}, row[at]));
    });
    if (!details) return [line];
    const texts = row.slice(width).map((text, at) =>
      make("div", {}, make("em", {}, `${headings[width + at]}: `), make("bdi", {}, text)),
    );
    const cell = make("td", { colSpan: width, className: "long" }, ...texts);
    return [line, make("tr", { className: "details" }, cell)];
  }

  let limit = STEP;
  function show() {
    const words = search.value.toLowerCase().split(/\s+/);
    const chosen = menus.filter(({ menu }) => menu.selectedIndex > 0);
    const found = rows.filter(
      (row, number) =>
        chosen.every(({ at, values, menu }) => row[at] === values[menu.selectedIndex - 1]) &&
        words.every((word) => lowered[number].includes(word)),
    );
    body.replaceChildren(...found.slice(0, limit).flatMap(lines));
    const [matches, all] = [found, rows].map((each) => each.length.toLocaleString("en"));
    const cut = found.length > limit ? `, the first ${limit.toLocaleString("en")} shown` : "";
    status.textContent = `${matches} of ${all} rows${cut}`;
    more.hidden = !cut;
  }
  controls.addEventListener("input", () => {
    limit = STEP;
    show();
  });
  more.addEventListener("click", () => {
    limit *= 4;
    show();
  });

  body.closest("table").parentNode.before(controls, make("div", { className: "scope" }, note));
  root.querySelector(":scope > .scope").replaceChildren(more);
  show();
})();
