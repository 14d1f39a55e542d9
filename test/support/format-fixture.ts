import type { Client, RouteName } from '../../shared/client/index.ts';
import type { SettingsInput } from '../../shared/domain/settings.ts';
import { type Key, Table } from '../../shared/storage/table.ts';
import type { LocalAws } from './aws/deployment.ts';

/** Binary data is base64 in a fixture. */
type Row<Bytes> = Key & { d?: Bytes };

/** What a release stored, and its responses from that data. */
export interface FormatFixture {
  settings: SettingsInput;
  /** A user who was erased. */
  erased: string;
  tables: Record<string, Row<string>[]>;
  calls: [route: RouteName, input: object][];
  answers: object[];
}

export async function dumpTables({ database, tables }: LocalAws): Promise<FormatFixture['tables']> {
  const dump: FormatFixture['tables'] = {};
  for (const [role, name] of Object.entries(tables)) {
    const rows = await new Table<Row<Uint8Array>>(database, name).all({});
    dump[role] = rows.map(({ d, ...row }) => ({ ...row, ...(d && { d: Buffer.from(d).toString('base64') }) }));
  }
  return dump;
}

export async function loadTables({ database, tables }: LocalAws, dump: FormatFixture['tables']): Promise<void> {
  for (const [role, name] of Object.entries(tables)) {
    const rows = dump[role].map(({ d, ...row }) => ({ ...row, ...(d && { d: Buffer.from(d, 'base64') }) }));
    await new Table(database, name).putAll(rows);
  }
}

export async function replayCalls(client: Client, calls: FormatFixture['calls']): Promise<object[]> {
  const responses: object[] = [];
  for (const [route, input] of calls)
    responses.push(await (client[route] as (input: object) => Promise<object>)(input));
  return responses;
}
