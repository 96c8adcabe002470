import assert from "node:assert/strict";
import { test } from "node:test";
import { outboxFor } from "../../audit_app/components/outbox.js";
import { FakeServer, fakeCard, freshBrowser, range, reloadPage } from "./fakes.js";

test("a decision names what was on screen, and a blind one no suggestion", async (t) => {
  const tick = freshBrowser(t);
  const server = new FakeServer();
  outboxFor(server).decide(fakeCard(1), "accept");
  outboxFor(server).decide({ ...fakeCard(2), blind: true }, "set", "40");
  await tick();
  assert.deepEqual(
    server.log.map(({ value, shown, given, seenRevision }) => [value, shown, given, seenRevision]),
    [
      ["25", "25", "62", 7],
      ["40", null, "62", 7],
    ],
  );
  assert.deepEqual(Object.keys(globalThis.localStorage), []);
});

test("decisions outlast an outage and a reload, and arrive in order", async (t) => {
  const tick = freshBrowser(t);
  const gone = Object.assign(new FakeServer(), { away: true });
  const ids = range(450).map((id) => outboxFor(gone).decide(fakeCard(id), "reject"));
  outboxFor(gone).undo(449, { target: ids[449] });
  await tick();
  assert.equal(outboxFor(gone).problem, "Not answering.");

  reloadPage();
  const server = Object.assign(new FakeServer(), { away: true });
  const outbox = outboxFor(server);
  await tick();
  server.away = false;
  await tick(1000);
  assert.deepEqual(
    server.log.map(({ auditId }) => auditId),
    [...range(450), 449],
  );
  assert.equal(server.log.at(-1).action, "undo");
  assert.deepEqual([outbox.operations, outbox.problem], [[], ""]);
});

test("only what the server acknowledges is dropped", async (t) => {
  const tick = freshBrowser(t);
  const server = Object.assign(new FakeServer(), { away: true });
  const outbox = outboxFor(server);
  const [first, second] = [1, 2].map((id) => outbox.decide(fakeCard(id), "unsure"));
  await tick();
  server.away = false;
  server.save = () => ({ done: [first], refused: [], overwritten: [], problem: "The disk is full." });
  await tick(1000);
  assert.deepEqual(
    outbox.operations.map(({ id }) => id),
    [second],
  );
  assert.equal(outbox.problem, "The disk is full.");
});

test("one workspace's decisions never go to another", async (t) => {
  const tick = freshBrowser(t);
  outboxFor(Object.assign(new FakeServer(), { away: true })).decide(fakeCard(1), "exclude");
  const other = Object.assign(new FakeServer(), { scope: "work" });
  outboxFor(other);
  await tick(1000);
  assert.deepEqual(other.log, []);
});
