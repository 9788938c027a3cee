// What a marker can do, and the key for it.

const undoing = [];
let lastState = null;

// A key pressed while a deck is on its way was meant for an answer that is not shown yet.
async function openDeck(request, at) {
  document.body.inert = true;
  try {
    await store.send();
    view.deck = await ask("deck", request);
  } finally {
    document.body.inert = false;
  }
  view.request = request;
  store.applyTo(view.deck);
  view.at = Math.min(at ?? Math.max(view.deck.cards.findIndex(isOpen), 0), Math.max(view.deck.cards.length - 1, 0));
  show();
  showStatus();
}

async function reveal({ question, authors }) {
  const isIt = (card) => card.question === question && card.authors.some((each) => each.ticket === authors[0].ticket);
  if (!view.deck.cards.some(isIt)) await openDeck({ deck: question });
  go(view.deck.cards.findIndex(isIt));
}

async function reload() {
  const card = current();
  await openDeck(view.request, view.at);
  if (card) await reveal(card);
}

function go(at) {
  if (at < 0 || at >= view.deck.cards.length) return;
  view.at = at;
  show();
}

function setState(card, state) {
  const authors = card.authors.map(({ ticket, answer }) => ({ ticket, answer }));
  const live = new Set(itemsOf(questionOf(card)).map((item) => item.id));
  const now = { ...state, items: state.items.filter((id) => live.has(id)).sort() };
  store.add({ type: "mark", question: card.question, authors, base: card.state, state: now });
  card.state = now;
  showMarks();
}

function mark(changes, isTyping = false) {
  const card = current(), before = card.state, request = view.request;
  // Undo takes back a whole comment, not its last letter.
  if (!(isTyping && undoing.at(-1)?.typedOn === card)) {
    // On the card as it was marked: its deck may have been loaded again, with other answers.
    const undo = async () => {
      setState(card, before);
      if (!view.deck.cards.includes(card)) await openDeck(request);
      await reveal(card);
    };
    undoing.push(Object.assign(undo, { typedOn: isTyping && card }));
  }
  setState(card, { ...before, ...changes });
  lastState = { question: card.question, state: card.state };
}

function toggle({ id }) {
  const items = current().state.items;
  const others = id === "nothing" ? [] : items.filter((each) => each !== "nothing");
  mark({ score: null, items: items.includes(id) ? items.filter((each) => each !== id) : [...others, id] });
}

function changeItem(question, item, undone = null) {
  const rubric = view.deck.questions[question]?.rubric ?? [];
  const base = undone ?? rubric.find((each) => each.id === item.id) ?? null, request = view.request;
  if (!undone) {
    undoing.push(async () => {
      if (request !== view.request) await openDeck(request);
      changeItem(question, base ?? { ...item, is_retired: true }, item);
    });
  }
  setItem(rubric, item);
  store.add({ type: "rubric", question, base, item });
  showMarks();
}

// An override waits for its reason, so the two fields are read together.
function readScore() {
  const { points, is_written } = questionOf(current()), text = $("score").value.trim().replace(",", ".");
  const score = text === "" ? null : Number(text), reason = is_written ? "" : $("reason").value;
  const isInRange = score === null || (score >= 0 && score <= points), lacksReason = score !== null && !is_written && !reason.trim();
  $("score").setCustomValidity(isInRange ? "" : `From 0 to ${points}, please.`);
  $("reason").setCustomValidity(lacksReason ? "An override needs a reason." : "");
  if (!$("score").reportValidity() || !$("reason").reportValidity()) return false;
  const now = { score, reason: score === null ? "" : reason, items: score === null ? current().state.items : [] };
  if (!same({ ...current().state, ...now }, current().state)) mark(now);
  return true;
}

function nextOpen() {
  const cards = view.deck.cards;
  const ahead = cards.findIndex((card, at) => at > view.at && isOpen(card));
  go(ahead < 0 ? cards.findIndex(isOpen) : ahead);
}

function nextDeck(step) {
  const at = view.headings.findIndex((each) => each.id === view.request.deck), count = view.headings.length;
  return openDeck({ deck: view.headings[(at + step + count) % count].id });
}

async function choose(request) {
  await ask("choose", request);
  await openDeck(view.request);
}

function download() {
  if (!store.marker) return askFor("Your name, which goes with your marks", (name) => { store.marker = name; download(); });
  store.restore(); // Another tab may have marked too.
  const file = store.file(), blob = new Blob([JSON.stringify(file)], { type: "application/json" });
  if (!file.changes.length) return tell(isShare ? "You have marked nothing yet." : "Everything is saved in the course.");
  make("a", { href: URL.createObjectURL(blob), download: `marks-${store.marker.replace(/\W+/g, "-")}.json` }).click();
  store.downloaded = JSON.stringify(file.changes);
  showStatus();
}

async function merge(file) {
  const sent = await file.text().then(JSON.parse).catch(() => { throw new Error(`${file.name} is not a file of marks.`); });
  const outcomes = await ask("save", sent);
  outcomes.forEach(({ refusal, theirs }, at) => {
    if (refusal) store.keep(`merged/${store.keyOf(sent.changes[at])}`, { change: sent.changes[at], refusal: `From ${sent.marker}: ${refusal}`, theirs });
  });
  view.headings = await ask("headings");
  await openDeck(view.request);
  tell(`Changes taken from ${sent.marker}: ${outcomes.filter((each) => !each.refusal).length} of ${outcomes.length}.`);
}

function toggleNames() {
  view.hasNames = !view.hasNames;
  $("names").firstChild.textContent = view.hasNames ? "Hide names" : "Show names";
  show();
}

const ON_A_CARD = {
  Enter: ["the next answer that has no mark; also Space", nextOpen],
  j: ["forward; also →", () => go(view.at + 1)],
  k: ["back; also ←", () => go(view.at - 1)],
  c: ["comment; Enter ends it, Shift+Enter starts a new line", () => $("comment").focus()],
  s: ["type a mark", () => $("score").select()],
  w: ["give the reason for an override", () => $("reason").focus()],
  "=": ["the same marks and comment as you gave last", () => lastState?.question === current().question && mark(lastState.state)],
  a: ["let the check's mark stand", () => current().automatic !== null && mark({ items: [], score: current().automatic, reason: "The check's mark stands." })],
  r: ["add or change a rubric item", () => questionOf(current()).is_written && editRubric()],
  v: ["the student's whole notebook", () => isShare || showNotebook({ ticket: current().authors[0].ticket, notebook: current().question.split("/")[0] })],
};
const ANYWHERE = {
  u: ["undo", () => undoing.pop()?.()],
  "]": ["the next question; also n", () => nextDeck(1)],
  "[": ["the question before; also b", () => nextDeck(-1)],
  "/": ["find a student, for a regrade request", () => isShare || askFor("A name, email address or id", (student) => openDeck({ student }, 0))],
  h: ["show or hide names", () => isShare || toggleNames()],
  d: ["download the marks that the course does not have yet", download],
  m: ["merge an assistant's file", () => isShare || $("file").click()],
  "?": ["this list", () => dialog(...Object.entries({ "0–9": ["give or take back a rubric item"], ...ON_A_CARD, ...ANYWHERE })
    .map(([key, [text]]) => make("div", {}, make("kbd", {}, key), ` ${text}`)))],
};
const ALIASES = { " ": "Enter", ArrowRight: "j", ArrowLeft: "k", n: "]", b: "[" };

function actionFor(pressed) {
  const key = ALIASES[pressed] ?? pressed, card = current();
  const item = card && key.length === 1 && itemsOf(questionOf(card))[ITEM_KEYS.indexOf(key)];
  return item ? () => toggle(item) : (ANYWHERE[key] ?? (card && ON_A_CARD[key]))?.[1];
}

document.addEventListener("keydown", (event) => {
  const field = event.target.closest("main input, main textarea");
  if (document.body.inert || $("dialog").open || event.isComposing || event.metaKey || (event.ctrlKey && !event.altKey)) return;
  if (field) {
    if (event.key === "Escape" || (event.key === "Enter" && !event.shiftKey)) {
      event.preventDefault();
      if (event.key === "Escape") for (const name of ["score", "reason"]) $(name).value = current().state[name] ?? "";
      if (event.key === "Escape" || field === $("comment") || readScore()) { field.blur(); showMarks(); }
    }
  } else if (!(event.target.closest("button, select, summary") && ["Enter", " "].includes(event.key))) {
    const action = actionFor(event.key);
    if (action) { event.preventDefault(); action(); }
  }
});
for (const control of document.querySelectorAll("[data-key]")) {
  control.append(" ", make("kbd", {}, control.dataset.key));
  control.onclick = () => { control.blur(); actionFor(control.dataset.key)?.(); };
}
$("comment").oninput = () => mark({ comment: $("comment").value }, true);
$("score").onchange = $("reason").onchange = () => ($("score").value || current().state.score !== null) && readScore();
$("decks").onchange = () => { $("decks").blur(); openDeck({ deck: $("decks").value }); };
$("file").onchange = () => merge($("file").files[0]).finally(() => { $("file").value = ""; });
addEventListener("unhandledrejection", (event) => tell(event.reason.message));
addEventListener("beforeunload", (event) => { if (hasUnsaved()) event.preventDefault(); });

(async () => {
  document.body.classList.toggle("share", isShare);
  store.restore();
  await store.send();
  view.headings = await ask("headings");
  await openDeck({ deck: (view.headings.find((each) => each.left) ?? view.headings[0]).id });
})();
