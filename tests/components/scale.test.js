import assert from "node:assert/strict";
import { test } from "node:test";
import { Scale } from "../../audit_app/components/scale.js";

const ofWords = (...words) => new Scale({ words, bars: words.map((_, place) => place) });

test("no command keeps a letter that begins a word", () => {
  const usual = { accept: "a", reject: "k", exclude: "x", unsure: "u", undo: "z", blind: "b" };
  assert.deepEqual(ofWords("None", "Mild", "Severe").keys, usual);
  const moved = { ...usual, accept: "j", unsure: "i", blind: "v" };
  assert.deepEqual(ofWords("Unripe", "absent", "yellow", "Brown").keys, moved);
});

test("a whole word beats a longer one, and digits that begin words pick no place", () => {
  const scale = ofWords("Very bad indeed", "Very bad", "18-25");
  assert.deepEqual(
    ["v", "VERY BAD", "1", "x"].map((typed) => scale.wordBegun(typed)),
    [0, 1, 2, null],
  );
  assert.equal(scale.numbered, false);
});

test("a tolerance grows with the smaller value", () => {
  const scale = new Scale({ words: [], tolerance: 2, growth: 0.15 });
  assert.deepEqual([scale.differs(2, 6), scale.differs(70, 80), scale.differs(60, 71)], [true, false, true]);
});

test("steps and clicks on a long tail keep two figures", () => {
  const scale = new Scale({
    words: [],
    bars: [1, 10, 100, 1000, 10000],
    low: 1,
    high: 10000,
    nudge: 1,
    tailed: true,
  });
  assert.deepEqual([scale.step(5, 1), scale.step(100, -1), scale.step(100, 1)], [6, 99, 110]);
  assert.deepEqual([scale.valueAt(0.5), scale.valueAt(0.6), scale.position(1000)], [100, 550, 0.7]);
});
