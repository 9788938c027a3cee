// What is on the screen. Students' text goes in as text, or as HTML that the course has made safe.

const ITEM_KEYS = "0123456789qetyiop";
const $ = (id) => document.getElementById(id);
const view = { headings: [], request: {}, deck: { cards: [], questions: {}, choices: [] }, at: 0, hasNames: false, message: "" };

function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

const button = (text, onclick) => make("button", { onclick, type: "button" }, text);
const current = () => view.deck.cards[view.at];
const questionOf = (card) => view.deck.questions[card.question];
const itemsOf = (question) => question.rubric.filter((item) => !item.is_retired);
const signed = (points) => (points > 0 ? "+" : "") + String(+points.toFixed(2)).replace("-", "−");

function scoreOf(card) {
  const question = questionOf(card), items = itemsOf(question).filter((item) => card.state.items.includes(item.id));
  if (!items.length) return card.state.score;
  return Math.min(Math.max(+items.reduce((sum, item) => sum + item.points, 0).toFixed(2), 0), question.points);
}

function isOpen(card) {
  const score = scoreOf(card);
  return score === null ? card.needs_a_mark : score < 0 || score > questionOf(card).points;
}

function show() {
  const card = current();
  $("card").hidden = !card;
  $("empty").hidden = Boolean(card) || view.deck.choices.length > 0;
  $("empty").textContent = "Nothing is here to mark.";
  showChoices();
  if (card) {
    const question = questionOf(card);
    if ($("context").dataset.question !== card.question) {
      $("context").dataset.question = card.question;
      $("context").innerHTML = question.prompt + (question.model_answer && `<hr>${question.model_answer}`);
    }
    if (question.is_written) $("answer").innerHTML = card.answer;
    else $("answer").replaceChildren(make("pre", {}, card.answer || "(no code)"));
    const isRoutine = question.is_written && card.finding === "Not marked yet.";
    $("finding").className = card.needs_a_mark ? "" : "plain";
    $("finding").innerHTML = card.evidence;
    if (card.earlier_comment) $("finding").prepend(make("p", {}, `Comment on an earlier answer: ${card.earlier_comment}`));
    if (!isRoutine) $("finding").prepend(make("p", {}, card.finding.replaceAll("`", "")));
    $("answer").parentElement.scrollTop = 0;
    $("place").textContent = `${question.title} · ${view.at + 1} of ${view.deck.cards.length}`;
    const count = card.authors.length, names = card.authors.map((author) => author.name).join(", ");
    $("authors").textContent = view.hasNames ? names : count > 1 ? `${count} students gave this answer` : "";
  }
  showMarks();
}

function showMarks() {
  const card = current(), open = view.deck.cards.filter(isOpen);
  const left = open.reduce((sum, each) => sum + each.authors.length, 0) + view.deck.choices.filter((each) => each.text && each.ticket).length;
  $("left").textContent = `${left} left` + (open.length && open.length < left && !view.deck.choices.length ? `, ${open.length} different` : "");
  const heading = view.headings.find((each) => each.id === view.request.deck);
  if (heading) heading.left = left;
  const student = view.request.student ? [make("option", { selected: true, value: "" }, "One student")] : [];
  $("decks").replaceChildren(...student, ...view.headings.map((each) =>
    make("option", { value: each.id, selected: each === heading }, `${each.title} (${each.left})`)));
  if (!card) return;
  const question = questionOf(card), score = scoreOf(card) ?? (card.needs_a_mark && question.is_written ? null : card.automatic);
  $("total").textContent = `${score ?? "–"} / ${question.points}`;
  $("rubric").replaceChildren(...itemsOf(question).map((item, at) => {
    const row = make("button", { onclick: () => { toggle(item); row.blur(); }, title: item.comment },
      make("kbd", {}, ITEM_KEYS[at] ?? ""), make("b", {}, signed(item.points)), make("span", {}, item.label));
    row.setAttribute("aria-pressed", card.state.items.includes(item.id));
    return row;
  }));
  $("edit").hidden = !question.is_written;
  $("why").hidden = question.is_written;
  $("accept").hidden = card.automatic === null;
  $("score-label").textContent = question.is_written ? "Or a mark without the rubric" : "Override the check's mark";
  for (const name of ["score", "comment", "reason"]) {
    if (document.activeElement !== $(name)) { $(name).value = card.state[name] ?? ""; $(name).setCustomValidity(""); }
  }
}

function showChoices() {
  $("choices").replaceChildren(...view.deck.choices.map((choice) => {
    const { ticket, notebook } = choice;
    const versions = choice.versions.map((text, at) => make("p", {},
      button("Read", () => showNotebook({ ticket, notebook, version: at + 1 })),
      button(at + 1 === choice.counts ? "Keep this one" : "Count this one", () => choose({ ticket, notebook, version: at + 1 })),
      text));
    // File names give the student away, so these stay folded while names are hidden.
    const title = [view.hasNames && choice.name, notebook, ticket ? "Which version counts?" : "A file could not be graded"];
    return make("div", {}, make("details", { open: view.hasNames },
      make("summary", {}, title.filter(Boolean).join(" · ")), make("p", {}, choice.text), ...versions));
  }));
}

function showStatus() {
  const entries = [...store.waiting], alerts = [];
  const alert = (...parts) => alerts.push(make("div", {}, ...parts));
  const kept = store.isStored ? "They are kept in this browser" : "This browser cannot keep them, so download them before you close it";
  if (store.failure && entries.length) {
    alert(make("b", {}, `Changes not saved: ${entries.length}. `), `${store.failure.replaceAll("`", "")} ${kept}. Saving is tried again.`, button("Download marks", download));
  } else if (isShare && !store.isStored) alert(`Your marks are only in this tab. ${kept}.`);
  for (const [key, { change, refusal, theirs }] of entries.filter(([, entry]) => entry.refusal)) {
    const mine = change.item ? change.item.label : describe(change);
    alert(make("b", {}, "Not saved. "), `${refusal} Yours: ${mine}.`,
      ...(change.authors ? [button("Show", () => reveal(change))] : []),
      button(theirs ? "Keep theirs" : "Dismiss", () => { store.keep(key, null); reload(); }),
      ...(theirs ? [button("Use mine", () => store.overrule(key))] : []));
  }
  if (view.message) alert(view.message, button("Close", () => tell("")));
  $("alerts").replaceChildren(...alerts);
  const inShare = hasUnsaved() ? "Download your marks when you are done" : "";
  $("saved").textContent = isShare ? inShare : !entries.length ? "Saved" : store.sending ? "Saving…" : "Not saved";
}

const hasUnsaved = () => JSON.stringify(store.file().changes) !== (isShare ? store.downloaded : "[]");

function describe({ question, state }) {
  const rubric = view.deck.questions[question]?.rubric ?? [];
  const labels = state.items.map((id) => rubric.find((item) => item.id === id)?.label ?? id);
  return [...labels, state.score, state.comment].filter((part) => part !== null && part !== "").join("; ") || "no mark";
}

function tell(message) {
  view.message = message.replaceAll("`", "");
  showStatus();
}

function dialog(...children) {
  $("dialog").replaceChildren(...children);
  if (!$("dialog").open) $("dialog").showModal();
  $("dialog").scrollTop = 0;
}

function form(onsubmit, label, ...children) {
  const submit = (event) => { event.preventDefault(); $("dialog").close(); onsubmit(); };
  const buttons = make("p", { className: "buttons" }, make("button", { className: "main" }, label), button("Cancel", () => $("dialog").close()));
  const element = make("form", { onsubmit: submit }, ...children, buttons);
  element.onkeydown = (event) => { if (event.key === "Enter" && event.target.tagName === "TEXTAREA") { event.preventDefault(); element.requestSubmit(); } };
  dialog(element);
}

function askFor(text, then) {
  const input = make("input", { required: true, maxLength: 200 });
  form(() => then(input.value.trim()), "OK", make("label", {}, text, input));
}

async function showNotebook(request) {
  dialog(button("Close", () => $("dialog").close()), make("div", { innerHTML: await ask("notebook", request) }));
}

function editRubric() {
  const key = current().question, question = questionOf(current());
  const fresh = { id: `added_${randomId()}`, points: 0, label: "", comment: "", is_retired: false };
  const rows = [...question.rubric.filter((item) => item.id !== "nothing"), fresh].map((item) => ({
    item,
    points: make("input", { type: "number", step: "any", min: -question.points, max: question.points, required: true, value: item.points, ariaLabel: "Points", autofocus: item === fresh }),
    label: make("textarea", { value: item.label, required: item !== fresh, rows: 3, placeholder: "A new item: what you look for" }),
    comment: make("textarea", { value: item.comment, rows: 3, placeholder: "What the student reads" }),
    retired: make("input", { type: "checkbox", checked: item.is_retired }),
  }));
  const save = () => rows.filter((row) => row.label.value.trim()).forEach(({ item, points, label, comment, retired }) => {
    const now = { id: item.id, points: +points.value, label: label.value, comment: comment.value, is_retired: retired.checked };
    if (!same(now, item)) changeItem(key, now);
  });
  form(save, "Save", make("p", {}, "A change applies to every answer that carries the item."),
    ...rows.map((row) => make("div", { className: "item" }, row.points, row.label, row.comment, make("label", {}, row.retired, " Remove"))));
  rows.at(-1).points.select();
}
