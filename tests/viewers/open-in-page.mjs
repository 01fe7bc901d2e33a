#!/usr/bin/env node
// Opens the HTML page in Chromium, uses it with the mouse and the keyboard, and tells what it showed
// at each step. The graph is a canvas, so it is read by its tooltips and its pixels.
import { pathToFileURL } from 'node:url';
import { main, newPage, track } from './viewer.mjs';

const ROW = 19;
const PERIOD_US = 1000; // of every capture that the tests give it

// Runs in the page.
function readTable() {
  return [...document.querySelectorAll('#functions tr')].map(({ cells }) =>
    [cells[2].textContent, Number(cells[0].title.match(/([\d,]+) sample/)[1].replaceAll(',', ''))]);
}

// Runs in the page. How wide the boxes in the colour of a match are, in all.
function matchedPixels() {
  const canvas = document.querySelector('canvas');
  const probe = document.createElement('canvas').getContext('2d');
  probe.fillStyle = getComputedStyle(canvas).getPropertyValue('--box-match');
  probe.fillRect(0, 0, 1, 1);
  const [match] = new Uint32Array(probe.getImageData(0, 0, 1, 1).data.buffer);
  const { buffer } = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height).data;
  return new Uint32Array(buffer).filter((pixel) => pixel === match).length;
}

await main(async (file, screenshot) => {
  const page = await newPage({ reducedMotion: 'reduce', colorScheme: 'light' });
  const url = pathToFileURL(file).href;
  const shown = { requests: [], errors: [] };
  page.on('request', (request) => request.url() !== url && shown.requests.push(request.url()));
  page.on('pageerror', (error) => shown.errors.push(error.message));
  page.on('console', (log) => log.type() === 'error' && shown.errors.push(log.text()));
  await page.goto(url);
  if (shown.errors.length) throw new Error(shown.errors[0]);
  if (screenshot) await page.screenshot({ path: screenshot });

  const pointAt = async (row, share) => {
    const { x, y, width } = await page.locator('canvas').boundingBox();
    await page.mouse.move(x + share * width, y + (row + 0.5) * ROW);
    return (await page.isVisible('#tooltip')) ? page.textContent('#tooltip b') : '';
  };
  const readRow = async (row) => [await pointAt(row, 0.01), await pointAt(row, 0.9)].join(' | ');
  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);

  const rows = await page.evaluate(readTable);
  shown.tracks = [track('all', rows.map(([name, samples]) => [name, samples * PERIOD_US]))];
  shown.text = await page.innerText('body');
  shown.boldInTable = await page.locator('table b').count();
  shown.topDown = await readRow(2);

  await page.click('#inverted');
  shown.inverted = await readRow(1);
  await pointAt(1, 0.01);
  await page.mouse.down();
  await page.mouse.up();
  shown.zoomed = await readRow(1);
  await page.keyboard.press('Escape');
  shown.unzoomed = await readRow(1);

  shown.pixelsBeforeSearch = await page.evaluate(matchedPixels);
  await page.keyboard.press('/');
  await page.keyboard.type(rows[0][0].toUpperCase());
  shown.pixelsAfterSearch = await page.evaluate(matchedPixels);
  shown.matches = await page.textContent('#matches');
  shown.found = (await page.evaluate(readTable)).map(([name]) => name).join(' | ');
  await page.keyboard.press('Escape');

  await page.click('#functions tr');
  shown.callers = await readRow(2);
  await page.click('#focus');

  if (await page.isVisible('#labels')) {
    await page.click('#top-down');
    await page.click('#labels');
    shown.labels = await readRow(1);
    await page.click('#labels');
  }
  for (const tag of await page.locator('#split option:not([value=""])').allTextContents()) {
    await page.selectOption('#split', tag);
    shown[`by ${tag}`] = await readRow(1);
  }
  if (await page.isVisible('#show')) {
    await page.selectOption('#show', { index: 2 });
    shown.secondChoice = `${await page.textContent('#hot h2')}: ${(await page.evaluate(readTable))[0]}`;
  }

  const light = await background();
  await page.emulateMedia({ colorScheme: 'dark' });
  shown.hasDarkTheme = light !== (await background());
  return shown;
});
