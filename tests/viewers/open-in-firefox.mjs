#!/usr/bin/env node
// Loads a profile with Firefox Profiler's own command, which has the web viewer's loader.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { main, track } from './viewer.mjs';

const COMMAND = fileURLToPath(new URL('node_modules/.bin/profiler-cli', import.meta.url));
const SESSION = 'test';
const TRIES = 100;
const PERIOD_US = 1000; // of every capture that the tests give it

const sessions = mkdtempSync(join(tmpdir(), 'firefox-'));
const env = { ...process.env, PROFILER_CLI_SESSION_DIR: sessions };
const run = (...words) => execFileSync(process.execPath, [COMMAND, ...words], { env, encoding: 'utf8', stdio: 'pipe', maxBuffer: Infinity });
const ask = (...words) => JSON.parse(run(...words, '--session', SESSION, '--json'));

// The command gives its daemon only half a second to start. A slower one goes on, and is waited for.
async function load(file) {
  try {
    return run('load', file, '--session', SESSION);
  } catch (error) {
    if (!/did not become ready|cannot be reached/.test(error.message)) throw error;
  }
  for (let tries = 1; ; tries++) {
    await sleep(500);
    try {
      return ask('profile', 'info');
    } catch (error) {
      if (tries === TRIES) throw error;
    }
  }
}

function inspect() {
  const shown = { tracks: [], spans: [], marks: [], categories: {}, counters: ask('counter', 'list').counters };
  for (const { name, threadHandle } of ask('profile', 'info', '--all').processes[0].threads) {
    const inThread = (...words) => ask('thread', ...words, '--thread', threadHandle);
    const { functions } = inThread('functions', '--include-idle', '--limit', '0');
    if (functions.length) shown.tracks.push(track(name, functions.map((fn) => [fn.nameWithLibrary, fn.selfSamples * PERIOD_US])));
    for (const category of inThread('samples', '--include-idle').categoryBreakdown?.categories ?? [])
      shown.categories[category.name] = (shown.categories[category.name] ?? 0) + category.samples * PERIOD_US;
    for (const marker of inThread('markers', '--list').flatMarkers ?? []) {
      const frames = marker.hasStack ? ask('marker', 'stack', marker.handle).stack.frames : null;
      shown[marker.duration ? 'spans' : 'marks'].push({
        name: marker.name,
        startUs: marker.start * 1000,
        lengthUs: (marker.duration ?? 0) * 1000,
        stack: frames?.map((frame) => frame.name).join(' < '),
      });
    }
  }
  return shown;
}

await main(async (file) => {
  try {
    await load(file);
    return inspect();
  } finally {
    run('stop', '--all');
    rmSync(sessions, { recursive: true });
  }
});
