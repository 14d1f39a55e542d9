import { quote } from '../../domain/errors.ts';
import { getCellText, isMissing } from '../cells.ts';
import type { Table } from './table.ts';

/** The non-missing sampled cells of a column, as text. */
export function listSampleValues({ sample }: Pick<Table, 'sample'>, column: number | undefined): string[] {
  return sample.map((row) => getCellText(row, column)).filter((text) => !isMissing(text));
}

/** Returns a column's quoted name, or its 1-based number if the file has no header. */
export function describeColumn({ header }: Pick<Table, 'header'>, column: number): string {
  return header ? quote(header[column]) : String(column + 1);
}

/** The first result of `find` over a column's text, searching the whole file. */
export async function searchColumn<Found>(
  table: Table,
  column: number,
  find: (cell: string) => Found | undefined,
): Promise<Found | undefined> {
  for await (const { rows } of table.chunks([column])) {
    for (const row of rows) {
      const found = typeof row[column] === 'string' ? find(row[column].trim()) : undefined;
      if (found !== undefined) return found;
    }
  }
  return undefined;
}
