#!/usr/bin/env node
// Asks `go tool pprof` about a profile.
import { execFileSync } from 'node:child_process';
import { main, track } from './viewer.mjs';

await main(async (file) => {
  const pprof = (...options) =>
    execFileSync('go', ['tool', 'pprof', '-unit=us', '-nodefraction=0', ...options, file], { encoding: 'utf8', maxBuffer: Infinity });
  // A row has five figures and a name, which may span lines.
  const rows = pprof('-top').trimEnd().split(/\n *(?=[\d.]+(?:us)? +\S+% +\S+% )/).slice(1).map((row) => {
    const [, flat, name] = row.match(/^([\d.]+)(?:\S* +){5}(.*?)(?: \((?:partial-)?inline\))?$/s);
    return [name, Number(flat)];
  });
  return { tracks: [track('all', rows)], tags: pprof('-tags'), lines: pprof('-top', '-lines'), raw: pprof('-raw') };
});
