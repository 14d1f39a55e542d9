import { type Connection, toConnection } from '../../domain/connections.ts';
import { toId } from '../../domain/ids.ts';
import { getCellText } from '../cells.ts';
import { openFile } from '../formats/source.ts';
import { USER_NAMES } from '../mapping/column-names.ts';
import type { Schema } from '../mapping/columns.ts';
import { openTable, reportColumns } from '../mapping/table.ts';
import { OPTION_NAMES, type ReadOptions } from '../options.ts';
import { ReadPass } from '../read-pass.ts';
import { IdColumn } from '../values/ids.ts';
import { NumberColumn } from '../values/numbers.ts';
import { isExport, readExportList } from './export-format.ts';

/** The schema of a connections file. */
export const CONNECTION_SCHEMA: Schema<'user' | 'friend' | 'weight'> = {
  optionNames: OPTION_NAMES.connections,
  names: {
    user: `truster trustor trusterid follower followerid from source user1 userid1 usera ${USER_NAMES}`,
    friend: 'friend friendid trustee trusteeid followee followeeid follows following to target user2 userid2 userb',
    weight: 'weight trust trustvalue',
  },
  required: [['user'], ['friend']],
  positional: ['user', 'friend', 'weight'],
};

const USER_SCHEMA: Schema<'user'> = {
  optionNames: OPTION_NAMES.events,
  names: { user: `${USER_NAMES} users id` },
  required: [['user']],
  positional: ['user'],
  // Shopify's orders name the customer by address alone.
  presets: [{ name: 'Shopify customers', signature: [/^accepts(email)?marketing$/], names: { user: 'email' } }],
};

/** Reads a file of connections, omitting those with a weight of 0 or less. */
export async function readConnections(path: string, options: ReadOptions): Promise<Connection[]> {
  const opened = await openFile(path, options, CONNECTION_SCHEMA.optionNames);
  if (isExport(opened)) return readExportList(opened, 'connections');
  const table = await openTable(opened, CONNECTION_SCHEMA);
  reportColumns(table);
  const pass = new ReadPass(table, options);
  const [user, friend] = ['user', 'friend'].map((field) => new IdColumn(table, field, pass, { person: true }));
  const weight = new NumberColumn(table, 'weight');
  const connections: Connection[] = [];
  await pass.runToEnd((row) => {
    const connection = toConnection({ user: user.read(row) ?? '', friend: friend.read(row) ?? '' });
    if ((weight.read(row) ?? 1) <= 0) pass.note('with a weight of 0 or less left out');
    else connections.push(connection);
  });
  return connections;
}

/** A list of users: each id, and how the file wrote it, which differs for an e-mail address. */
export async function readUsers(path: string, options: ReadOptions): Promise<Map<string, string>> {
  const table = await openTable(await openFile(path, options, USER_SCHEMA.optionNames), USER_SCHEMA);
  reportColumns(table);
  const pass = new ReadPass(table, options);
  const column = new IdColumn(table, 'user', pass, { person: true });
  const users = new Map<string, string>();
  await pass.runToEnd((row) => {
    const read = column.read(row);
    if (read === undefined) return pass.note('with no user left out');
    const id = toId(read, 'user');
    const written = getCellText(row, table.columns.user);
    users.set(id, written.includes('@') ? written : id);
  });
  return users;
}
