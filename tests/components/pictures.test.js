import assert from "node:assert/strict";
import { test } from "node:test";
import { IMAGES_KEPT, Pictures } from "../../audit_app/components/pictures.js";
import { FakeServer, freshBrowser, range } from "./fakes.js";

function start(t) {
  const server = new FakeServer();
  const closed = new AbortController();
  return {
    tick: freshBrowser(t),
    server,
    closed,
    pictures: new Pictures(server, closed.signal, server.decode),
  };
}

test("an image is fetched once, and the least recently used is dropped", async (t) => {
  const { tick, server, pictures } = start(t);
  for (const id of [...range(IMAGES_KEPT), 0, IMAGES_KEPT]) pictures.load(id, 256);
  await tick();
  assert.deepEqual(server.imageRequests, range(IMAGES_KEPT + 1));
  assert.deepEqual([pictures.peek(0, 256), pictures.peek(1, 256)], [{ auditId: 0 }, undefined]);
});

test("a file that has gone is given up", async (t) => {
  const { tick, server, pictures } = start(t);
  server.goneImages.add(5);
  assert.equal(await pictures.load(5, 256).done, null);
  pictures.load(5, 256);
  await tick(5000);
  assert.deepEqual(server.imageRequests, [5, 5]);
});

test("a server that has gone is waited for, with one poll for all images", async (t) => {
  const { tick, server, pictures } = start(t);
  server.away = true;
  for (const id of range(20)) pictures.load(id, 256);
  await tick(1000);
  await tick(1000);
  assert.deepEqual([server.requests.length, pictures.peek(3, 256)], [3, undefined]);
  server.away = false;
  await tick(1000);
  assert.deepEqual(pictures.peek(3, 256), { auditId: 3 });
});

test("the waiting ends with the panel", async (t) => {
  const { tick, server, closed, pictures } = start(t);
  server.away = true;
  pictures.load(1, 256);
  await tick();
  closed.abort();
  await tick(1000);
  await tick(1000);
  assert.deepEqual([server.requests, server.imageRequests], [["status"], [1]]);
});
