import { strToU8, zipSync } from 'fflate';
import { expect, test } from 'vitest';
import { readAllowlist } from '../../../src/tools/compare/allowlist.js';
import { readWorksheets } from '../../../src/tools/compare/workbook.js';
import { SAMPLE } from '../../support/feeds.js';
import { laptop } from '../verify/support.js';

const OFFICE = 'http://schemas.openxmlformats.org/officeDocument/2006/relationships';

const cell = (place, value) =>
  typeof value === 'number'
    ? `<c r="${place}"><v>${value}</v></c>`
    : `<c r="${place}" t="inlineStr"><is><t>${value}</t></is></c>`;

const rowsXml = (rows) =>
  rows
    .map(
      (cells, row) =>
        `<row r="${row + 1}">${cells.map((value, column) => cell('ABCD'[column] + (row + 1), value)).join('')}</row>`,
    )
    .join('');

/** The least that makes an .xlsx file, from each sheet's name and the XML of its rows. A sheet with none is a chart. */
function workbook(sheets: Record<string, string>, merged = '') {
  const names = Object.keys(sheets);
  const each = (tag) => names.map((name, index) => tag(index + 1, name)).join('');
  const parts = {
    'xl/workbook.xml': `<workbook xmlns:r="${OFFICE}"><sheets>${each((id, name) => `<sheet name="${name}" sheetId="${id}" r:id="s${id}"/>`)}</sheets></workbook>`,
    'xl/_rels/workbook.xml.rels': `<Relationships>${each((id, name) => `<Relationship Id="s${id}" Type="${OFFICE}/${sheets[name] ? 'worksheet' : 'chartsheet'}" Target="worksheets/sheet${id}.xml"/>`)}</Relationships>`,
  };
  names.forEach((name, index) => {
    parts[`xl/worksheets/sheet${index + 1}.xml`] =
      `<worksheet><sheetData>${sheets[name]}</sheetData>${merged}</worksheet>`;
  });
  return Buffer.from(zipSync(Object.fromEntries(Object.entries(parts).map(([path, xml]) => [path, strToU8(xml)]))));
}

test('every sheet is read, with or without a header, and a finding names its sheet and row', async () => {
  const gate = laptop();
  const table = SAMPLE['common-crawlers'].map((cidr, index) => [index + 1, cidr.split('/')[0], +cidr.split('/')[1]]);
  const file = workbook({
    구글: rowsXml([['허용 목록'], [], ['번호', 'IP 주소', '마스크'], ...table]),
    Special: rowsXml([...SAMPLE['special-crawlers'], '203.0.113.9'].toReversed().map((entry) => [entry])),
    Blocked: rowsXml([[], ['9.9.9.9']]),
  });
  const { stdout, exitCode } = await gate.run('compare', gate.save('list.xlsx', file));
  expect(stdout.split('\n').slice(1)).toEqual([
    '',
    'Allowed, but not published in google_crawlers (1)',
    '  sheet "Special", row 1: 203.0.113.9',
    '',
    'Not understood (1)',
    '  sheet "Blocked", row 2: "9.9.9.9" is in a sheet named "Blocked", so it is not counted as allowed',
  ]);
  expect(exitCode).toBe(4);
});

test('a chart sheet is passed over, and a merged cell counts for each of its rows', async () => {
  const rows = [['IP', 'Status'], ['192.0.2.1', 'Blocked'], ['192.0.2.2'], ['192.0.2.3']];
  const file = workbook({ Chart: '', List: rowsXml(rows) }, '<mergeCells><mergeCell ref="B2:B3"/></mergeCells>');
  const { entries, faults } = await readAllowlist(file, undefined, false);
  expect([entries, faults].map((found) => found.map(({ line }) => line))).toEqual([[4], [2, 3]]);
});

test.each([
  ['<strike/>', false, 1],
  ['<strike val="true"/>', false, 1],
  ['<strike val="false"/>', false, 0],
  ['<strike/>', true, 0],
])('text in the font %s, with --addresses-only %s, makes %i faults', async (font, addressesOnly, count) => {
  const struck = `<row r="1"><c r="A1" t="inlineStr"><is><r><rPr>${font}</rPr><t>192.0.2.1</t></r></is></c></row>`;
  const { faults } = await readAllowlist(workbook({ List: struck }), undefined, addressesOnly);
  expect(faults.map(({ fault }) => fault)).toEqual(Array(count).fill(expect.stringContaining('struck-out')));
});

/** The file, with the size that its directory states for the last part changed. */
function stating(size: number, file: Buffer) {
  file.writeUInt32LE(size, file.lastIndexOf('PK\x01\x02') + 24);
  return file;
}

const list = () => workbook({ a: rowsXml([['66.249.64.0/27'], ['66.249.66.0/27']]) });

test.each([
  ['unpacks to too much', workbook({ a: ' '.repeat(65 << 20) }), '64 MiB once unpacked'],
  ['understates its size', stating(120, list()), 'no readable .xlsx workbook'],
  ['has a far cell', workbook({ a: `<row r="1048576">${cell('XFD1048576', 'x')}</row>` }), 'delete far rows'],
  ['spells a far row as 1e9', workbook({ a: '<row r="1e9"/>' }), 'delete far rows'],
  ['is cut off', list().subarray(0, 300), 'no readable .xlsx workbook'],
  ['is some other zip', Buffer.from(zipSync({ 'a.txt': strToU8('66.249.64.0/27') })), 'no readable .xlsx workbook'],
])('a file that %s is refused', async (_, file, cause) => {
  await expect(readWorksheets(file)).rejects.toThrow(cause);
});
