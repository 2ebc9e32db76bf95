// The concordance of report.html. Only the lines on show are in the document, so that it opens at once.
const LINES_AT_ONCE = 50;
const MAX_CONTEXT_PIECES = 41;
// The value of a menu's first entry, and of the domain of a word that has none.
const ANY = "-1";
const NONE = "(none)";

const byId = (id) => document.getElementById(id);
const { columns, contexts, texts, fields } = JSON.parse(byId("data").textContent);
const everyLine = Array.from(columns.lemma.keys());
const body = byId("lines").tBodies[0];
columns.domain = columns.domain.map((domain) => domain ?? NONE);

// A context is a sentence in pieces, of which every second one is a metaphor, and so a line.
const [contextOf, pieceOf] = [[], []];
for (const [context, pieces] of contexts.entries()) {
  for (let piece = 1; piece < pieces.length; piece += 2) {
    contextOf.push(context);
    pieceOf.push(piece);
  }
}
const join = (line, from, to) =>
  contexts[contextOf[line]].slice(Math.max(pieceOf[line] + from, 0), pieceOf[line] + to).join("");
const left = (line, pieces) => join(line, -pieces, 0);
const right = (line, pieces) => join(line, 1, 1 + pieces);

const plain = (text) => text.toLowerCase().replaceAll("’", "'");
const wordsOf = (text) => plain(text).match(/[\p{L}\p{N}']+/gu) ?? [];
const SORT_KEYS = {
  text: (line) => line,
  novelty: (line) => -(columns.novelty[line] ?? -1),
  probability: (line) => -columns.probability[line],
  lemma: (line) => columns.lemma[line],
  domain: (line) => columns.domain[line].replace(NONE, "\uffff"),
  left: (line) => wordsOf(left(line, 3).slice(-30)).reverse().join(" "),
  right: (line) => wordsOf(right(line, 3).slice(0, 30)).join(" "),
};
const orders = { text: everyLine };
let searchable = null;
let matches = [];

function sorted(order) {
  if (!orders[order]) {
    const keys = everyLine.map(SORT_KEYS[order]);
    orders[order] = [...everyLine].sort((a, b) => (keys[a] < keys[b] ? -1 : Number(keys[a] > keys[b])));
  }
  return orders[order];
}

// A menu's `test` turns the number of the chosen entry into a test of a line.
function makeMenu(select, values, test) {
  select.add(new Option("all", ANY));
  for (const [number, value] of values.entries()) select.add(new Option(value || "(missing)", number));
  return { select, values, test };
}

function columnMenu(name) {
  const values = [...new Set(columns[name])].sort();
  return makeMenu(byId(name), values, (number) => (line) => columns[name][line] === values[number]);
}

function fieldMenu([, groups], index) {
  const select = document.querySelectorAll("select.field")[index];
  const values = groups.map(([value]) => value);
  return makeMenu(select, values, (number) => {
    const members = new Set(groups[number][1]);
    return (line) => members.has(columns.text[line]);
  });
}

const domainMenu = columnMenu("domain");
const fieldMenus = fields.map(fieldMenu);
const textMenu = makeMenu(byId("text"), texts, (number) => (line) => columns.text[line] === number);
const menus = [domainMenu, columnMenu("word_class"), ...fieldMenus, textMenu];

function update() {
  const chosen = menus.filter(({ select }) => select.value !== ANY);
  const tests = chosen.map(({ select, test }) => test(Number(select.value)));
  const [lemma, search] = ["lemma", "search"].map((id) => plain(byId(id).value.trim()));
  if (lemma) tests.push((line) => columns.lemma[line] === lemma);
  if (search) {
    searchable ??= contexts.map((pieces) => plain(pieces.join("")));
    const isFound = searchable.map((sentence) => sentence.includes(search));
    tests.push((line) => isFound[contextOf[line]]);
  }
  const order = byId("order").value;
  matches = sorted(order).filter((line) => tests.every((test) => test(line)));
  for (const header of byId("lines").tHead.rows[0].cells) {
    header.ariaSort = header.className === order ? "other" : null;
  }
  body.replaceChildren();
  showMore();
}

function showMore() {
  for (const line of matches.slice(body.rows.length, body.rows.length + LINES_AT_ONCE)) {
    const row = body.insertRow();
    const cells = {
      left: left(line, MAX_CONTEXT_PIECES),
      lemma: join(line, 0, 1),
      right: right(line, MAX_CONTEXT_PIECES),
      domain: columns.domain[line].replace(NONE, ""),
      novelty: columns.novelty[line]?.toFixed(2),
      probability: columns.probability[line]?.toFixed(2),
      text: texts[columns.text[line]],
    };
    for (const [className, textContent] of Object.entries(cells)) {
      const cell = Object.assign(row.insertCell(), { className });
      if (textContent) cell.append(Object.assign(document.createElement("span"), { textContent, dir: "ltr" }));
    }
  }
  const count = (lines) => lines.length.toLocaleString("en");
  byId("count").textContent = `${count(matches)} of ${count(everyLine)} metaphors`;
  byId("more").hidden = body.rows.length === matches.length;
}

// Show only the lines of a lemma, a domain, or a field's value, or of several of these at once.
function show({ lemma = "", domain, field, value }) {
  const choose = (menu, wanted) => {
    menu.select.value = menu.values.indexOf(wanted);
  };
  for (const menu of menus) menu.select.value = ANY;
  byId("search").value = "";
  byId("lemma").value = lemma;
  choose(domainMenu, domain);
  if (field !== undefined) choose(fieldMenus[fields.findIndex(([name]) => name === field)], value);
  update();
}

document.addEventListener("click", ({ target }) => {
  const link = target.closest("[data-filter]");
  if (link) show(JSON.parse(link.dataset.filter));
  target.closest("#lines tbody tr")?.classList.toggle("whole");
  if (target.matches("#lines th button")) {
    byId("order").value = target.value;
    update();
  }
});
byId("filters").addEventListener("input", update);
byId("filters").addEventListener("submit", (event) => event.preventDefault());
byId("clear").addEventListener("click", () => show({}));
byId("more").addEventListener("click", showMore);
update();
