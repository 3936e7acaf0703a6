// Runs queries on a served page. A click on a row with an `id` moves the focus there.

import { counted, html, replace } from "../dom.js";
import { isServed } from "../graph.js";
import { addView, ask, setFocus } from "../shell.js";

/** @typedef {string | {sizes: number[], tables: string[][][]}} Reply */

/** @param {string[][]} table @param {string} noun @param {number} size */
function resultTable([header, ...rows], noun, size) {
  const column = noun === "node" ? header.indexOf("id") : -1;
  const line = (/** @type {string[]} */ cells) => {
    const attributes = cells[column] ? { class: "node", click: () => setFocus(Number(cells[column])) } : {};
    return html("tr", attributes, ...cells.map((cell) => html("td", {}, cell)));
  };
  const title = counted(size, noun) + (rows.length < size ? `, the first ${rows.length}` : "");
  const names = html("tr", {}, ...header.map((name) => html("th", {}, name)));
  return [html("h3", {}, title), size > 0 && html("table", {}, names, ...rows.map(line))];
}

addView({
  name: "query",
  title: "Query",
  slot: "bottom",
  weight: 1,
  fits: () => isServed,
  mount(body, _, tools) {
    const [text, result] = [html("textarea", { "aria-label": "Query", spellcheck: "false" }, "trace"), html("output")];
    const run = async () => {
      replace(result, "…");
      try {
        /** @type {Reply} */
        const reply = await ask("query", text.value);
        if (typeof reply === "string") replace(result, html("pre", {}, reply));
        else
          replace(
            result,
            ...["node", "edge"].flatMap((noun, index) => resultTable(reply.tables[index], noun, reply.sizes[index])),
          );
      } catch (error) {
        replace(result, html("pre", { class: "error" }, error instanceof Error ? error.message : String(error)));
      }
    };
    text.addEventListener("keydown", (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && run());
    tools.append(html("button", { title: "Ctrl+Enter", click: run }, "Run"));
    body.append(text, result);
    return () => {};
  },
});
