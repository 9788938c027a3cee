"use strict";
// Changes wait here, and in the browser's storage, until the course has them.
// A share has no server: its changes wait until they are downloaded.

const settings = JSON.parse(document.getElementById("settings").textContent);
const isShare = Boolean(settings.share);
const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);
const randomId = () => Math.random().toString(36).slice(2, 10);

async function ask(action, request = {}) {
  if (isShare) return structuredClone(action === "headings" ? settings.headings : settings.decks[request.deck]);
  const headers = { Authorization: new URLSearchParams(location.search).get("token") };
  const reply = await fetch(`/api/${action}`, { method: "POST", headers, body: JSON.stringify(request) })
    .catch(() => { throw new Error("`rlcourse mark` does not answer."); });
  if (!reply.ok) throw new Error(reply.status < 500 ? await reply.text() : "`rlcourse mark` has failed: see its terminal.");
  return reply.json();
}

const store = {
  prefix: `rlcourse/${settings.course}/${settings.share ?? ""}/`,
  waiting: new Map(),
  marker: settings.marker ?? "",
  failure: "",
  isStored: true,
  downloaded: "[]",
  sending: null,

  // A key for each change, so that two tabs do not overwrite each other's.
  restore() {
    try {
      for (const key of Object.keys(localStorage).filter((key) => key.startsWith(this.prefix))) {
        const name = key.slice(this.prefix.length);
        if (isShare || !this.waiting.has(name)) this.waiting.set(name, JSON.parse(localStorage[key]));
      }
    } catch { this.isStored = false; }
  },

  keep(key, entry) {
    entry ? this.waiting.set(key, entry) : this.waiting.delete(key);
    try {
      entry ? localStorage.setItem(this.prefix + key, JSON.stringify(entry)) : localStorage.removeItem(this.prefix + key);
    } catch { this.isStored = false; }
  },

  keyOf: (change) => `${change.question}/${change.item?.id ?? change.authors[0].ticket}`,
  valueOf: (change) => change.item ?? change.state,

  // A change of mind is the next revision of the same change. Its `base` stays what the course last held.
  add(change) {
    const key = this.keyOf(change), earlier = this.waiting.get(key);
    const isRevision = earlier && same(earlier.change.authors, change.authors);
    if (earlier && !isRevision) this.keep(`${key}/${Date.now()}`, earlier);
    const { base, id = randomId(), revision = 0 } = isRevision ? earlier.change : change;
    this.keep(key, { change: { ...change, base, id, revision: revision + 1 } });
    this.send();
  },

  // Show a deck as it will be once the waiting changes are in.
  applyTo(deck) {
    const answer = (question, author) => `${question}/${author.ticket}/${author.answer}`;
    const cards = new Map(deck.cards.map((card) => [answer(card.question, card.authors[0]), card]));
    for (const { change } of this.waiting.values()) {
      const rubric = deck.questions[change.question]?.rubric;
      if (rubric && change.item) setItem(rubric, change.item);
      for (const author of change.authors ?? []) {
        const card = cards.get(answer(change.question, author));
        if (card?.authors.length <= change.authors.length) card.state = change.state;
      }
    }
  },

  file(entries = [...this.waiting.values()]) {
    return { course: settings.course, marker: this.marker, changes: entries.map((entry) => entry.change) };
  },

  send() {
    if (!isShare) this.sending ??= this.sendAll().finally(() => { this.sending = null; showStatus(); });
    showStatus();
    return this.sending;
  },

  async sendAll() {
    for (;;) {
      await new Promise((done) => setTimeout(done, 100));
      const batch = [...this.waiting].filter(([, entry]) => !entry.refusal);
      if (!batch.length) return;
      let outcomes;
      try {
        outcomes = await ask("save", this.file(batch.map(([, entry]) => entry)));
      } catch (error) {
        this.failure = error.message;
        setTimeout(() => this.send(), 3000);
        return;
      }
      this.failure = "";
      batch.forEach(([key, sent], at) => this.settle(key, sent, outcomes[at]));
    }
  },

  settle(key, sent, { refusal, theirs }) {
    const now = this.waiting.get(key);
    if (now === sent) this.keep(key, refusal ? { ...sent, refusal, theirs } : null);
    else if (now && !refusal) this.keep(key, { change: { ...now.change, base: this.valueOf(sent.change) } });
  },

  overrule(key) {
    const { change, theirs } = this.waiting.get(key);
    this.keep(key, { change: { ...change, base: theirs, is_confirmed: true } });
    return this.send();
  },
};

function setItem(rubric, item) {
  const at = rubric.findIndex((each) => each.id === item.id);
  rubric[at < 0 ? rubric.length : at] = item;
}
