#!/usr/bin/env node
// Loads a trace into speedscope, and reads what it made of it through its Export button.
import { createRequire } from 'node:module';
import { json } from 'node:stream/consumers';
import { pathToFileURL } from 'node:url';
import { main, newPage, track } from './viewer.mjs';

// An export opens (O) and closes (C) frames. Between two events, the time is the top frame's.
function* selfTimes(events, frames) {
  const stack = [];
  let last = 0;
  for (const { type, frame, at } of events) {
    if (stack.length) yield [frames[stack.at(-1)].name, at - last];
    if (type === 'O') stack.push(frame);
    else stack.pop();
    last = at;
  }
}

await main(async (file) => {
  const page = await newPage();
  await page.goto(pathToFileURL(createRequire(import.meta.url).resolve('speedscope/dist/release/index.html')).href);
  const refusal = new Promise((_, reject) => {
    page.on('dialog', (dialog) => reject(new Error(dialog.message())));
    page.on('console', (log) => log.text().startsWith('Failed to load') && reject(new Error(log.text())));
  });
  await page.locator('input[type=file]').setInputFiles(file);
  const [download] = await Promise.race([
    Promise.all([page.waitForEvent('download'), page.getByText(/Export$/).click()]), refusal]);
  const { profiles, shared } = await json(await download.createReadStream());
  return { tracks: profiles.map(({ name, events }) => track(name, selfTimes(events, shared.frames))) };
});
