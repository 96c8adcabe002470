import assert from "node:assert/strict";
import { test } from "node:test";
import { outboxFor } from "../../audit_app/components/outbox.js";
import { Pictures } from "../../audit_app/components/pictures.js";
import { CardQueue } from "../../audit_app/components/review/card_queue.js";
import { FakeServer, freshBrowser, range } from "./fakes.js";

async function start(t, server, options = {}) {
  const tick = freshBrowser(t);
  const { signal } = new AbortController();
  const pictures = new Pictures(server, signal, server.decode);
  const cards = new CardQueue({ transport: server, outbox: outboxFor(server), pictures, signal, ...options });
  cards.refresh();
  await tick();
  async function keep(count = 1) {
    const ids = [];
    while (ids.length < count && cards.current) {
      ids.push(cards.current.id);
      cards.decide(cards.current, { action: "reject" });
      await tick();
    }
    return ids;
  }
  return { tick, cards, keep };
}

test("every card comes once, through an outage", async (t) => {
  const server = new FakeServer(range(200));
  const { tick, cards, keep } = await start(t, server);
  server.away = true;
  const offline = await keep(200);
  assert.ok(offline.length >= 80 && !cards.finished);
  server.away = false;
  await tick(3000);
  assert.deepEqual([...offline, ...(await keep(200))], range(200));
  assert.ok(cards.finished);
  assert.equal(server.log.length, 200);
});

test("a chosen list is gone through to its end", async (t) => {
  const auditIds = range(187).reverse();
  const { cards, keep } = await start(t, new FakeServer(), { auditIds });
  assert.deepEqual(await keep(200), auditIds);
  assert.ok(cards.finished);
});

test("new findings change neither the card on screen nor the next three", async (t) => {
  const server = new FakeServer(range(20));
  const { tick, cards, keep } = await start(t, server);
  const shown = cards.current;
  server.order.reverse();
  await tick(3000);
  assert.equal(cards.current, shown);
  assert.deepEqual(await keep(6), [0, 1, 2, 3, 19, 18]);
});

test("a card waits for its image, but not for a file that has gone", async (t) => {
  const server = new FakeServer(range(3));
  server.goneImages.add(1);
  const { decode } = server;
  let arrive;
  server.decode = (id) => (id === 2 ? new Promise((resolve) => (arrive = resolve)) : decode(id));
  const { tick, cards, keep } = await start(t, server);
  await keep();
  assert.deepEqual([cards.current.id, cards.current.missing], [1, true]);
  await keep();
  assert.equal(cards.current, null);
  arrive({});
  await tick();
  assert.deepEqual([cards.current.id, cards.current.missing], [2, false]);
});

test("undo brings cards back in order, even across a refresh", async (t) => {
  const server = new FakeServer(range(10));
  const { tick, cards, keep } = await start(t, server);
  await keep(3);
  cards.undo();
  cards.undo();
  await tick(3000);
  assert.deepEqual(server.standing, { 0: "reject" });
  assert.deepEqual(await keep(4), [1, 2, 3, 4]);
});

test("a decision that was undone elsewhere leaves the history, and an unsaved one stays", async (t) => {
  const server = new FakeServer(range(10));
  const { tick, cards, keep } = await start(t, server);
  await keep(2);
  server.log.push({ id: "elsewhere", action: "undo", target: cards.history[1].id });
  server.save = () => ({ done: [], refused: [], overwritten: [], problem: "The disk is full." });
  await keep();
  await tick(3000);
  assert.deepEqual(
    cards.history.map(({ card }) => card.id),
    [0, 2],
  );
});

test("a tab that is closing does not take its card again as a hidden one", async (t) => {
  const server = new FakeServer(range(10));
  await start(t, server);
  const { document } = globalThis;
  const holds = [];
  server.call = async (_, { tab }) => holds.push(tab);
  document.defaultView.dispatchEvent(new Event("pagehide"));
  document.hidden = true;
  document.dispatchEvent(new Event("visibilitychange"));
  document.defaultView.dispatchEvent(Object.assign(new Event("pageshow"), { persisted: true }));
  document.dispatchEvent(new Event("visibilitychange"));
  assert.deepEqual(
    holds.map((tab) => tab === holds[0]),
    [true, true, false],
  );
});
