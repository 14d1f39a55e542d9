import { getCellText } from '../cells.ts';
import { toColumnKey } from '../mapping/columns.ts';
import { expandRows, type Row } from '../rows.ts';
import type { EventTable } from './event-schema.ts';

const LINE_FIELDS = ['item', 'quantity', 'price', 'lineTotal'] as const;

/** Gives a table with a row per order a row per line, with `LINE_FIELDS` prepended. Other tables are returned as they are. */
export function unpackOrderLines(table: EventTable): EventTable {
  const { columns, header, preset } = table;
  const format = preset?.packedLines;
  if (!format || !header || columns.lines === undefined || columns.item !== undefined) return table;
  const packed = header.flatMap((name, column) =>
    column === columns.lines || /^lineitem\d+$/.test(toColumnKey(name)) ? [column] : [],
  );
  const parseLine = (line: string): string[] =>
    LINE_FIELDS.map((field) => format[field].map((pattern) => pattern.exec(line)?.[1].trim()).find(Boolean) ?? '');
  const splitRow = (row: Row): Row[] => {
    const lines = packed.flatMap((column) => getCellText(row, column).split(format.separator)).filter(Boolean);
    return (lines.length > 0 ? lines : ['']).map((line) => [...parseLine(line), ...row]);
  };
  return {
    ...table,
    header: [...LINE_FIELDS.map(() => ''), ...header],
    columns: Object.fromEntries([
      ...Object.entries(columns).map(([field, column]) => [field, column + LINE_FIELDS.length]),
      ...LINE_FIELDS.map((field, column) => [field, column]),
    ]),
    sample: table.sample.flatMap(splitRow),
    isData: (row) => table.isData(row.slice(LINE_FIELDS.length)),
    describeField: (field) => table.describeField(LINE_FIELDS.some((name) => name === field) ? 'lines' : field),
    chunks: () => expandRows(table.chunks(), splitRow),
  };
}
